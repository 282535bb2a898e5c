//! A line whose parts can be clicked.

use std::ops::Range;
use std::rc::Rc;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::widgets::pane::{Pane, write};
use crate::{Dashboard, Effect};

type Click = Rc<dyn Fn(&mut Dashboard) -> Option<Effect>>;

#[derive(Default)]
pub struct Links {
    line: Line<'static>,
    /// By column.
    clicks: Vec<(Range<usize>, Click)>,
}

impl From<Line<'static>> for Links {
    fn from(line: Line<'static>) -> Self {
        Self { line, clicks: Vec::new() }
    }
}

impl Links {
    pub fn width(&self) -> usize {
        self.line.width()
    }

    pub fn push(&mut self, span: impl Into<Span<'static>>) {
        self.line.push_span(span);
    }

    pub fn link(
        &mut self,
        spans: impl IntoIterator<Item = Span<'static>>,
        click: impl Fn(&mut Dashboard) -> Option<Effect> + 'static,
    ) {
        let start = self.width();
        self.line.extend(spans);
        self.clicks.push((start..self.width(), Rc::new(click)));
    }

    pub fn append(&mut self, other: Self) {
        let start = self.width();
        let moved = |(at, click): (Range<usize>, Click)| (start + at.start..start + at.end, click);
        self.clicks.extend(other.clicks.into_iter().map(moved));
        self.line.extend(other.line);
    }

    pub fn draw(self, pane: &mut Pane, row: Rect) {
        pane.buffer.set_style(row, self.line.style);
        write(pane.buffer, row, &self.line);
        for (columns, click) in self.clicks {
            let x = row.x.saturating_add(columns.start as u16);
            let area = Rect::new(x, row.y, columns.len() as u16, 1).intersection(row);
            pane.on_click(area, move |dashboard, _| click(dashboard));
        }
    }
}
