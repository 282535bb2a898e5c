//! A list with no heading, whose entries may each take several lines.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::pane::{Pane, write};
use super::table::window;
use crate::{theme, words};

/// Draws those of `len` entries that are near the `selected` one, which is marked.
pub fn draw<'a>(
    pane: &mut Pane,
    len: usize,
    selected: Option<usize>,
    entry: impl Fn(usize) -> Vec<Line<'a>>,
) {
    let (area, focus) = (pane.inner(), selected.unwrap_or(0));
    let height = usize::from(area.height);
    let near = window(len, height, focus);
    let lines_of = |index| entry(index).into_iter().map(move |line| (index, line));
    let lines: Vec<_> = near.clone().flat_map(lines_of).collect();
    let [first, end] = [focus, focus + 1].map(|at| lines.partition_point(|it| it.0 < at));
    let start = window(lines.len(), height, (first + end) / 2).start.min(first);
    for (place, ((index, line), row)) in (start..).zip(lines[start..].iter().zip(area.rows())) {
        write(pane.buffer, row, line);
        if selected == Some(*index) && place == first {
            pane.buffer.set_style(row, theme::STRONG.not_dim());
            let margin = Rect { x: row.x - 1, width: 1, ..row };
            write(pane.buffer, margin, &Line::styled("▸", theme::TITLE));
        }
    }
    if near.len() < len || lines.len() > height {
        let place = format!("{} of {}", focus + 1, words::grouped(len as u64));
        pane.legend(Line::styled(place, theme::MUTED).right_aligned());
    }
}
