//! The frame around a panel, and text that stays inside it.

use ratatui::buffer::Buffer;
use ratatui::layout::{Alignment, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Widget, Wrap};

use crate::theme;

/// The place of one panel on the screen.
pub struct Pane<'a> {
    pub area: Rect,
    pub buffer: &'a mut Buffer,
}

impl Pane<'_> {
    /// What is inside the frame.
    pub fn inner(&self) -> Rect {
        block().inner(self.area)
    }

    /// Draws the frame.
    pub fn title(&mut self, title: impl AsRef<str>) -> &mut Self {
        self.heading(Line::styled(format!(" {} ", title.as_ref()), theme::TITLE.not_dim()))
    }

    /// The same, with a title that has its own styles.
    pub fn heading(&mut self, title: Line) -> &mut Self {
        block().render(self.area, self.buffer);
        self.retitle(title)
    }

    /// Writes over the title.
    pub fn retitle(&mut self, title: Line) -> &mut Self {
        let edge = self.edge(self.area.top());
        self.buffer.set_style(edge, Style::reset().patch(theme::MUTED));
        write(self.buffer, edge, &title);
        self
    }

    /// Writes on the right of the top edge.
    pub fn status<'a>(&mut self, status: impl Into<Line<'a>>) -> &mut Self {
        self.inscribe(self.area.top(), status.into().right_aligned())
    }

    /// Writes on the left of the bottom edge.
    pub fn legend<'a>(&mut self, legend: impl Into<Line<'a>>) -> &mut Self {
        self.inscribe(self.area.bottom().saturating_sub(1), legend.into())
    }

    /// Says why there is nothing to show, and what to do about it.
    pub fn explain(&mut self, text: &str) {
        let mut area = self.inner();
        let above = area.height.saturating_sub(2) / 2;
        (area.y, area.height) = (area.y + above, area.height - above);
        let text = Paragraph::new(text).style(theme::MUTED).centered().wrap(Wrap { trim: true });
        text.render(area, self.buffer);
    }

    /// Writes as many of `lines` as fit.
    pub fn lines<'a>(&mut self, lines: impl IntoIterator<Item = Line<'a>>) {
        for (row, line) in self.inner().rows().zip(lines) {
            write(self.buffer, row, &line);
        }
    }

    fn inscribe(&mut self, y: u16, mut line: Line) -> &mut Self {
        line.style = theme::PLAIN.not_dim().patch(line.style);
        line.spans.insert(0, Span::raw(" "));
        line.spans.push(Span::raw(" "));
        write(self.buffer, self.edge(y), &line);
        self
    }

    fn edge(&self, y: u16) -> Rect {
        Rect::new(self.area.x + 1, y, self.area.width.saturating_sub(2), 1).intersection(self.area)
    }
}

fn block() -> Block<'static> {
    let block = Block::bordered().border_type(BorderType::Rounded).border_style(theme::MUTED);
    block.padding(Padding::horizontal(1))
}

/// Writes `line` on the first row of `area`, ending in an ellipsis if it does not fit.
pub fn write(buffer: &mut Buffer, area: Rect, line: &Line) {
    let area = area.intersection(buffer.area);
    if area.is_empty() {
        return;
    }
    if let Some(spare) = usize::from(area.width).checked_sub(line.width()) {
        let indent = if line.alignment == Some(Alignment::Right) { spare as u16 } else { 0 };
        buffer.set_line(area.x + indent, area.y, line, area.width - indent);
    } else {
        let (end, _) = buffer.set_line(area.x, area.y, line, area.width - 1);
        buffer.set_string(end, area.y, "…", line.style);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_are_cut_whole() {
        let mut buffer = Buffer::with_lines(["......|"]);
        write(&mut buffer, Rect::new(0, 0, 6, 1), &Line::raw("音声データ"));
        assert_eq!(buffer, Buffer::with_lines(["音声….|"]));
    }
}
