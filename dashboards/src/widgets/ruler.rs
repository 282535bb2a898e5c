//! Labels along a row, of which none covers another.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::pane::{Pane, write};

pub struct Ruler {
    row: Rect,
    taken: Vec<Range<usize>>,
}

impl Ruler {
    pub fn new(row: Rect) -> Self {
        Self { row, taken: Vec::new() }
    }

    /// Writes `text` as nearly centred on `cell` as fits, if it has room there.
    pub fn label(&mut self, pane: &mut Pane, cell: usize, text: Line) -> bool {
        let last = usize::from(self.row.width).saturating_sub(text.width());
        self.write(pane, cell.saturating_sub(text.width() / 2).min(last), text)
    }

    /// Writes a pointer at `cell` with `text` on either side of it, if it has room there.
    pub fn point(&mut self, pane: &mut Pane, cell: usize, text: Line) -> bool {
        let (mut after, mut before) = (text.clone(), text);
        after.spans.insert(0, "▼".into());
        before.push_span("▼");
        let start = (cell + 1).checked_sub(before.width());
        self.write(pane, cell, after) || start.is_some_and(|start| self.write(pane, start, before))
    }

    fn write(&mut self, pane: &mut Pane, start: usize, text: Line) -> bool {
        let end = start + text.width();
        let is_clear = self.taken.iter().all(|other| end < other.start || other.end < start);
        let fits = is_clear && end <= self.row.width.into();
        if fits {
            let area = Rect { x: self.row.x + start as u16, ..self.row };
            write(pane.buffer, area.intersection(self.row), &text);
            self.taken.push(start..end);
        }
        fits
    }
}
