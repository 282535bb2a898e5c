//! Draws the boxes and the arrows.

use ipcscope_trace::{Activity, State};
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

use super::label::Columns;
use super::link::{Ends, Link};
use super::trouble::Trouble;
use crate::flow::lanes::{Arrow, Lanes, Tip, inscribe};
use crate::panels::{channels, cores};
use crate::widgets::pane::{Pane, write};
use crate::widgets::table::window;
use crate::{Dashboard, theme, words};

/// More arrows than this are bundled, unless all fit.
const MOST_UNBUNDLED: usize = 20;
/// The least gap between boxes that has room for labels. With less, those go on the right.
const LABELLED_GAP: u16 = 34;
/// A box's top edge, and what it says of its core.
const HEAD: u16 = 3;

const UNUSED: &str = "No channel has been used by now. An arrow appears with its first put or get.";

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, place, area) = (dashboard.state(), &dashboard.flow.topology, pane.inner());
    // With two cores, no arrow has a box to cross.
    let head = if state.cores.len() <= 2 { 1 } else { HEAD.min(area.height / 3) };
    let room = area.height.saturating_sub(head + 1);
    let links = links(dashboard, pane, room.into());
    match place.opened {
        Some(ends) => pane.title(format!("Topology: {}", route(state, ends))),
        None => pane.title("Topology"),
    };
    if links.is_empty() {
        place.shown.take();
        return pane.explain(if state.channels.is_empty() {
            channels::NO_CHANNELS
        } else {
            UNUSED
        });
    }
    let (lanes, graph, margin) = divide(area, state.cores.len());
    (0..state.cores.len()).for_each(|core| draw_core(state, pane, core, lanes.of(core, graph)));
    let columns = Columns::new(
        state,
        &links,
        margin.map_or(lanes.gap.saturating_sub(4), |it| it.width),
        margin.is_some(),
    );
    let selected = place.row(&links);
    let visible = window(links.len(), room.into(), selected);
    let pitch = (room / visible.len().max(1) as u16).clamp(1, 4);
    let top = area.y + head + room.saturating_sub(pitch * visible.len() as u16 + 1 - pitch) / 2;
    let busiest = links.iter().map(|link| link.rate(state)).fold(0.0, f64::max);
    for (index, y) in visible.clone().zip((top..).step_by(pitch.into())) {
        let (link, row) = (&links[index], Rect { y, height: 1, ..area });
        let arrow = arrow(link, link.rate(state) / busiest, index == selected);
        let label =
            columns.label(state, link, Span::styled(arrow.stroke, arrow.style), index == selected);
        let on_arrow =
            lanes.draw(pane.buffer, row.intersection(graph), arrow, label.width() as u16);
        inscribe(pane.buffer, margin.map_or(on_arrow, |it| it.intersection(row)), &label);
        if index == selected {
            let marker = Rect { x: row.x - 1, width: 1, ..row };
            write(pane.buffer, marker, &Line::styled("▸", theme::TITLE));
        }
        pane.row(row, index);
    }
    annotate(dashboard, pane, &links, selected, visible.len());
    place.shown.replace(links);
}

fn links(dashboard: &Dashboard, pane: &Pane, room: usize) -> Vec<Link> {
    let (state, opened) = (dashboard.state(), dashboard.flow.topology.opened);
    let links = Link::all(state, |channel, ends| {
        opened.is_none_or(|opened| opened == ends)
            && pane.scope.has_channel(state, channel)
            && ends.from.into_iter().chain(ends.to).any(|core| pane.scope.has_core(state, core))
    });
    let is_crowded = opened.is_none() && links.len() > MOST_UNBUNDLED.max(room);
    if is_crowded { Link::bundled(state, links) } else { links }
}

/// The lanes, the area that they span, and that of the labels if they are not on the arrows.
fn divide(area: Rect, cores: usize) -> (Lanes, Rect, Option<Rect>) {
    let count = cores.max(2) as u16;
    let lanes = Lanes::new(area, cores, (area.width / count * 2 / 5).clamp(7, 28));
    if cores <= 2 && lanes.gap < LABELLED_GAP {
        return (Lanes::new(area, cores, 3), area, None);
    }
    if lanes.gap >= LABELLED_GAP + 6 * (count - 2) {
        return (lanes, area, None);
    }
    let graph = Rect { width: area.width - (area.width / 2).min(84), ..area };
    let margin = Rect { x: graph.right(), ..area }.intersection(area);
    let width = ((graph.width + 3) / count).saturating_sub(3).clamp(3, 18);
    (Lanes::new(graph, cores, width), graph, Some(margin))
}

fn draw_core(state: &State, pane: &mut Pane, index: usize, area: Rect) {
    let (core, trouble) = (&state.cores[index], Trouble::of_core(state, index));
    let mut activity = cores::activity(state, core);
    let (border, style) = match core.activity() {
        Activity::Trapped(_) | Activity::LockedUp | Activity::Halted => {
            (BorderType::Double, activity.style)
        }
        Activity::NotStarted | Activity::Exited(_) => (BorderType::Rounded, theme::MUTED),
        _ => (BorderType::Rounded, theme::core(index)),
    };
    Block::bordered().border_type(border).border_style(style).render(area, pane.buffer);
    let mut mark = trouble.as_ref().map(Trouble::span);
    let mut name = words::core(state, index).patch_style(theme::STRONG);
    let inner = area.inner(Margin::new(if area.width >= 18 { 2 } else { 1 }, 0));
    // A figure that is cut short would read as another.
    let load = core.load(state.now_ns).map(words::percent).map(|figure| {
        let whole = format!("load {figure}");
        if whole.len() <= inner.width.into() { whole } else { figure }
    });
    let mut load = load.map(|load| Span::styled(load, theme::MUTED));
    if matches!(core.activity(), Activity::Waiting(..)) && activity.width() > inner.width.into() {
        activity.content = "◌ waiting".into();
    }
    if inner.width < 5 {
        // Only its id has room, and the first sign of each line.
        mark.iter_mut().chain([&mut activity]).for_each(|span| {
            span.content = String::from_iter(span.content.chars().take(1)).into();
        });
        (name.content, load) = (core.id.to_string().into(), None);
    }
    let lines = [Some(name), Some(activity), mark, load].into_iter().flatten();
    let most = if state.cores.len() <= 2 { 4 } else { HEAD };
    for (row, line) in inner.rows().take(most.min(area.height.saturating_sub(1)).into()).zip(lines)
    {
        inscribe(pane.buffer, row, &line.into());
    }
}

/// `share` is its rate beside the busiest.
fn arrow(link: &Link, share: f64, is_selected: bool) -> Arrow {
    let (stroke, style) = match share {
        0.5.. => ("━", theme::PLAIN),
        _ if share > 0.0 => ("─", theme::PLAIN),
        _ => ("╌", theme::MUTED),
    };
    let style = match &link.trouble {
        Some(trouble) => trouble.style(),
        None if is_selected => theme::TITLE,
        None => style,
    };
    let Ends { from, to, is_both_ways } = link.ends;
    Arrow { from, to, stroke, tip: if is_both_ways { Tip::BothWays } else { Tip::Arrived }, style }
}

/// Writes the totals and the selected arrow's place on the frame.
fn annotate(dashboard: &Dashboard, pane: &mut Pane, links: &[Link], selected: usize, shown: usize) {
    let (state, link) = (dashboard.state(), &links[selected]);
    let troubled = links.iter().filter(|link| link.trouble.is_some()).count();
    let arrows = words::counted(links.len() as u64, "arrow");
    let status = match troubled {
        _ if pane.area.width < 50 => Line::styled(format!("{troubled} in trouble"), theme::MUTED),
        0 => Line::styled(format!("{arrows}, none in trouble"), theme::MUTED),
        _ => Line::styled(format!("{troubled} of {arrows} in trouble"), theme::WARNING),
    };
    pane.status(status);
    let goal = if link.channels.len() > 1 { "opens the bundle" } else { "goes to the channel" };
    let shared = if link.is_shared(state) { ", figures shared with other cores" } else { "" };
    let legend = format!("{}{shared}: {} {goal}", route(state, link.ends), dashboard.key("detail"));
    let room =
        usize::from(pane.inner().width).saturating_sub(if shown < links.len() { 12 } else { 0 });
    pane.legend(Line::styled(words::start_of(&legend, room), theme::MUTED));
    if shown < links.len() {
        let place = format!("{} of {}", selected + 1, links.len());
        pane.legend(Line::styled(place, theme::MUTED).right_aligned());
    }
}

/// `app → dsp`.
pub(super) fn route(state: &State, ends: Ends) -> String {
    let name = |core: Option<usize>, none| core.map_or(none, |core| &*state.cores[core].name);
    let arrow = if ends.is_both_ways { "↔" } else { "→" };
    format!("{} {arrow} {}", name(ends.from, "no writer yet"), name(ends.to, "no reader yet"))
}
