//! The time axis, and the two cursors, which run down from it through every row.

use std::iter::successors;

use ipcscope_model::grouped;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::RULER;
use super::ink::Ink;
use super::sheet::Sheet;
use crate::round::{self, UNITS};
use crate::theme;
use crate::widgets::pane::write;

/// The fewest columns from tick to tick.
const TICK_COLUMNS: u64 = 10;

pub fn draw(sheet: &Sheet, buffer: &mut Buffer, gutter: Rect, plot: Rect) {
    let (window, dashboard) = (sheet.window, sheet.dashboard);
    let x_of = |time_ns| Some(plot.x + window.column_of(time_ns)? as u16);
    let axis = Rect { y: plot.y + 1, height: 1, ..plot };
    write(buffer, axis, &Line::styled("─".repeat(axis.width.into()), theme::MUTED));

    let step_ns = round::up(window.column_ns.saturating_mul(TICK_COLUMNS));
    // Where whole times are too long, the ticks count from one in the gutter.
    let is_long = seconds(window.until_ns(), step_ns).len() >= TICK_COLUMNS as usize - 1;
    let unit = UNITS[1..].iter().find(|(ns, _)| is_long && (*ns..1000 * ns).contains(&step_ns));
    let first_ns = window.since_ns().div_ceil(step_ns).saturating_mul(step_ns);
    let base_ns = unit.map_or(0, |(ns, _)| first_ns - first_ns % (1000 * ns));
    if let Some((ns, _)) = unit.filter(|_| base_ns != 0) {
        let base = Line::styled(format!("{} + ", seconds(base_ns, 1000 * ns)), theme::MUTED);
        write(buffer, gutter, &base.right_aligned());
    }
    let ticks = successors(Some(first_ns), |time_ns| time_ns.checked_add(step_ns));
    for (x, time_ns) in ticks.map_while(|time_ns| Some((x_of(time_ns)?, time_ns))) {
        buffer[(x, axis.y)].set_symbol("┴");
        let label = Line::raw(match unit {
            Some((ns, name)) => format!("{} {name}", grouped((time_ns - base_ns) / ns)),
            None => seconds(time_ns, step_ns),
        });
        if label.width() <= usize::from(plot.right() - x) {
            write(buffer, Rect { x, width: plot.right() - x, ..plot }, &label);
        }
    }

    let anchor_ns = dashboard.anchor.map(|anchor| anchor.time_ns);
    if let Some(anchor_ns) = anchor_ns {
        let (since_ns, until_ns) =
            (anchor_ns.min(sheet.cursor_ns()), anchor_ns.max(sheet.cursor_ns()));
        for column in window.columns_of(since_ns..until_ns) {
            restyle(buffer, (plot.x + column as u16, axis.y), Some("━"), theme::WARNING);
        }
    }
    for x in dashboard.bookmarks.iter().filter_map(|it| x_of(it.position.time_ns)) {
        restyle(buffer, (x, axis.y), Some("⚑"), theme::ACCENT);
    }
    let cursors =
        [(anchor_ns, "▽", "┆", theme::WARNING), (Some(sheet.cursor_ns()), "▼", "│", theme::STRONG)];
    for (time_ns, head, line, style) in cursors {
        let Some(x) = time_ns.and_then(x_of) else { continue };
        restyle(buffer, (x, axis.y), Some(head), style);
        for y in plot.y + RULER..plot.bottom() {
            // What is under a cursor must still show.
            let glyph = Ink::is_background(buffer[(x, y)].symbol()).then_some(line);
            restyle(buffer, (x, y), glyph, style);
        }
    }
}

/// Gives a cell `style` alone, and perhaps another glyph.
pub fn restyle(buffer: &mut Buffer, at: (u16, u16), glyph: Option<&str>, style: Style) {
    let cell = buffer[at].set_style(Style::reset().patch(style));
    if let Some(glyph) = glyph {
        cell.set_symbol(glyph);
    }
}

/// A time in the trace, with the decimals that tell it from one `step_ns` later.
pub fn seconds(time_ns: u64, step_ns: u64) -> String {
    let decimals = 9_usize.saturating_sub(step_ns.max(1).ilog10() as usize);
    let fraction = format!(".{:09}", time_ns % 1_000_000_000);
    format!("{}{} s", time_ns / 1_000_000_000, &fraction[..decimals + usize::from(decimals > 0)])
}
