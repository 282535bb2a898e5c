//! Labelled values, one under another.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::pane::{Pane, write};
use crate::theme;

/// The narrowest that a column of facts may be made, to put another beside it.
const COLUMN_WIDTH: u16 = 34;

#[derive(Default)]
pub struct Facts<'a>(Vec<(&'a str, Line<'a>)>);

impl<'a> Facts<'a> {
    /// Adds a fact, unless its value is empty.
    pub fn add(&mut self, label: &'a str, value: impl Into<Line<'a>>) -> &mut Self {
        let value = value.into();
        if value.width() > 0 {
            self.0.push((label, value));
        }
        self
    }

    /// Draws them, in several columns if one is too short.
    pub fn draw(&self, pane: &mut Pane) {
        let area = pane.inner();
        let height = usize::from(area.height.max(1));
        let count = self.0.len().div_ceil(height).min((area.width / COLUMN_WIDTH).into()).max(1);
        let columns = Layout::horizontal(vec![Constraint::Fill(1); count]).spacing(2).split(area);
        for (column, facts) in columns.iter().zip(self.0.chunks(height)) {
            let indent = facts.iter().map(|(label, _)| label.len() as u16 + 2).max().unwrap_or(0);
            for (row, (label, value)) in column.rows().zip(facts) {
                write(pane.buffer, row, &Line::styled(*label, theme::MUTED));
                write(pane.buffer, Rect { x: row.x + indent, ..row }.intersection(row), value);
            }
        }
    }
}
