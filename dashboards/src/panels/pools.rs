//! A map of each pool, with a tile for each descriptor.

use std::cmp::Reverse;

use ipcscope_model::PoolId;
use ipcscope_trace::{Custody, Pool, State};
use ratatui::text::{Line, Span};

use crate::scope::Scope;
use crate::slot::{self, Slot};
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::window;
use crate::{Armed, Dashboard, View, theme, words};

pub(super) const NO_POOLS: &str = "No pools yet. Each appears once the firmware creates it through the agent. To see some, run: ipcscope demo";
const LEGEND: &str = "A1/R1 core 1 allocated/received  Q queued";
/// A tile, and the space before it, where a bracket marks the selection.
const TILE_WIDTH: usize = 3;
/// The index that begins each row of tiles, and the frame and padding around them.
const INDEX_WIDTH: usize = 5;
const FRAME_WIDTH: usize = 4;

/// The lines that show every pool of `scope` in a pane of this width.
pub fn lines(dashboard: &Dashboard, scope: &Scope, width: u16) -> usize {
    let pools = slot::pools(dashboard.state()).filter(|it| scope.has_pool(dashboard.state(), it.0));
    pools.map(|(_, pool)| 1 + pool.capacity().div_ceil(tiles_a_row(width))).sum()
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    pane.title("Pools");
    if slot::pools(state).next().is_none() {
        return pane.explain(NO_POOLS);
    }
    let per_row = tiles_a_row(pane.area.width);
    let selected = dashboard.slot().filter(|_| dashboard.view == View::Descriptors);
    let selected = selected.map(|slot| (slot.pool, usize::from(slot.index)));
    // Each row is a pool's heading, or its tiles from some index on.
    let mut rows: Vec<_> = slot::pools(state)
        .filter(|(id, _)| pane.scope.has_pool(state, *id))
        .flat_map(|(id, pool)| {
            let firsts = (0..pool.capacity()).step_by(per_row).map(Some);
            [None].into_iter().chain(firsts).map(move |first| (id, first))
        })
        .collect();
    let height = usize::from(pane.inner().height);
    if rows.len() > height {
        // No pool gives way to another's map. Only the selected one keeps that, or the fullest.
        let in_use = |id: PoolId| Reverse(state.pools[id.index()].in_use());
        if selected.is_none() {
            rows.sort_by_key(|&(id, _)| in_use(id));
        }
        let has_room = rows.iter().filter(|(_, first)| first.is_none()).count() < height;
        let open = selected.map(|(pool, _)| pool).or(has_room.then(|| rows[0].0));
        rows.retain(|&(id, first)| first.is_none() || Some(id) == open);
    }
    let indent = slot::pools(state).map(|(_, pool)| words::width(&pool.name)).max().unwrap_or(0);
    let focus = selected.map(|(pool, index)| (pool, Some(index - index % per_row)));
    let focus = rows.iter().position(|&row| Some(row) == focus).unwrap_or(0);
    let line = |&(id, first): &(PoolId, Option<usize>)| {
        let pool = &state.pools[id.index()];
        let Some(first) = first else { return heading(pool, indent, &dashboard.moment().armed) };
        let mut line = Line::from(Span::styled(format!("{first:>4}"), theme::MUTED));
        let mut edge = " ";
        for (index, slot) in slot::of_pool(state, id).enumerate().skip(first).take(per_row) {
            let (before, after) =
                if selected == Some((id, index)) { ("[", "]") } else { (edge, " ") };
            line.extend([Span::styled(before, theme::STRONG), tile(state, slot)]);
            edge = after;
        }
        line.push_span(Span::styled(edge, theme::STRONG));
        line
    };
    let visible = window(rows.len(), height, focus);
    if visible.len() < rows.len() {
        pane.status(Line::styled(
            format!("{} of {} rows", visible.len(), rows.len()),
            theme::MUTED,
        ));
    }
    pane.legend(Line::styled(LEGEND, theme::MUTED)).lines(rows[visible].iter().map(line));
}

/// A multiple of four, so that an index is easy to count to.
fn tiles_a_row(width: u16) -> usize {
    let room = usize::from(width).saturating_sub(FRAME_WIDTH + INDEX_WIDTH) / TILE_WIDTH;
    (room - room % 4).max(4)
}

fn heading(pool: &Pool, indent: usize, armed: &Armed) -> Line<'static> {
    let mut line = Line::from(Span::styled(words::padded(&pool.name, indent + 2), theme::STRONG));
    if let Some(in_use) = pool.in_use() {
        let share = in_use as f64 / pool.capacity().max(1) as f64;
        line.extend(chart::gauge(share, 8, theme::fullness(share)));
        line.push_span(format!("  {in_use}/{} in use", pool.capacity()));
    } else {
        line.push_span(format!("?/{} in use", pool.capacity()));
    }
    if pool.refused != 0 {
        line.push_span(Span::styled(
            format!("  {} refused", words::total(pool.refused)),
            theme::ERROR,
        ));
    }
    line.extend(armed.of(&pool.name).map(|it| Span::styled(format!("  {it}"), theme::WARNING)));
    if pool.buffer_size != 0 {
        line.push_span(Span::styled(format!("  {} B each", pool.buffer_size), theme::MUTED));
    }
    line
}

fn tile(state: &State, slot: Slot) -> Span<'static> {
    let owned = |letter, core: u8| {
        let core = usize::from(core);
        (format!("{letter}{}", state.cores[core].id), theme::core(core).reversed())
    };
    let (mark, style) = match slot.known.custody {
        Custody::Unknown => ("??".into(), theme::MUTED),
        Custody::Free => ("··".into(), theme::MUTED),
        Custody::Allocated(core) => owned('A', core),
        Custody::Queued(_) => ("Q ".into(), theme::BACKLOG.reversed()),
        Custody::Received(core, _) => owned('R', core),
    };
    Span::styled(mark, style)
}
