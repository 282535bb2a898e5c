//! The frame around a panel, and text that stays inside it.

use std::rc::Rc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Alignment, Constraint, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Widget, Wrap};

use crate::mouse::{Gesture, Mouse};
use crate::scope::{EVERYTHING, Scope};
use crate::{Action, Dashboard, Effect, Step, theme};

/// The place of one panel on the screen.
pub struct Pane<'a> {
    pub area: Rect,
    pub buffer: &'a mut Buffer,
    /// What its layout has narrowed it to.
    pub scope: &'a Scope,
    /// The title that its layout gives it, in place of its own.
    pub name: Option<&'a str>,
    /// Follows its title.
    pub note: Option<String>,
    /// Whether its frame shows that it has the focus.
    pub is_marked: bool,
    mouse: Option<&'a Mouse>,
}

impl<'a> Pane<'a> {
    /// One that takes no clicks.
    pub fn new(area: Rect, buffer: &'a mut Buffer) -> Self {
        let (name, note, mouse) = (None, None, None);
        Self { area, buffer, scope: &EVERYTHING, name, note, is_marked: false, mouse }
    }

    pub fn of(dashboard: &'a Dashboard, area: Rect, buffer: &'a mut Buffer) -> Self {
        Self { mouse: Some(&dashboard.mouse), ..Self::new(area, buffer) }
    }
}

/// What the mouse does. Of two places that overlap, the later one wins.
impl Pane<'_> {
    pub fn on_click(
        &self,
        area: Rect,
        then: impl Fn(&mut Dashboard, Position) -> Option<Effect> + 'static,
    ) {
        self.on(area, Gesture::Click, move |dashboard, at, _| then(dashboard, at));
    }

    /// Also while the button is held, with the nearest place in `area`.
    pub fn on_drag(
        &self,
        area: Rect,
        then: impl Fn(&mut Dashboard, Position) -> Option<Effect> + 'static,
    ) {
        self.on(area, Gesture::Drag, move |dashboard, at, _| then(dashboard, at));
    }

    /// `then` is also given the notches down.
    pub fn on_wheel(
        &self,
        area: Rect,
        then: impl Fn(&mut Dashboard, Position, isize) -> Option<Effect> + 'static,
    ) {
        self.on(area, Gesture::Wheel, then);
    }

    /// Says that `area` is the row at `index`, which a click selects and a double click opens.
    pub fn row(&self, area: Rect, index: usize) {
        let select = Action::Move(Step::To(index));
        self.on(area, Gesture::Row, move |dashboard, _, _| dashboard.update(select));
    }

    pub fn on(
        &self,
        area: Rect,
        gesture: Gesture,
        then: impl Fn(&mut Dashboard, Position, isize) -> Option<Effect> + 'static,
    ) {
        self.mouse.inspect(|mouse| mouse.note(area, gesture, Rc::new(then)));
    }

    /// Makes all that was drawn so far deaf to the mouse.
    pub fn forget_mouse(&self) {
        self.mouse.inspect(|mouse| mouse.clear());
    }
}

impl Pane<'_> {
    /// Some of it, with the same scope and no title of its layout's.
    pub fn part(&mut self, area: Rect) -> Pane<'_> {
        Pane { scope: self.scope, mouse: self.mouse, ..Pane::new(area, self.buffer) }
    }

    /// What is inside the frame.
    pub fn inner(&self) -> Rect {
        block().inner(self.area)
    }

    /// Draws the frame.
    pub fn title(&mut self, title: impl AsRef<str>) -> &mut Self {
        let style = if self.is_marked { theme::SELECTED } else { theme::TITLE.not_dim() };
        self.heading(Span::styled(format!(" {} ", title.as_ref()), style).into())
    }

    /// The same, with a title that has its own styles.
    pub fn heading(&mut self, title: Line) -> &mut Self {
        block().border_style(self.border()).render(self.area, self.buffer);
        self.retitle(title)
    }

    /// Writes over the title.
    pub fn retitle(&mut self, mut title: Line) -> &mut Self {
        if let Some(name) = self.name {
            let style = if self.is_marked { theme::SELECTED } else { theme::TITLE.not_dim() };
            title = Span::styled(format!(" {name} "), style).into();
        }
        let note =
            self.note.as_ref().filter(|note| !title.to_string().contains(&format!(" {note} ")));
        title.extend(note.map(|note| Span::styled(format!("({note}) "), theme::MUTED)));
        let edge = self.edge(self.area.top());
        self.buffer.set_style(edge, Style::reset().patch(self.border()));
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

    /// Writes in the middle of the top edge, unless something is there.
    pub fn caption(&mut self, caption: Line) {
        let edge = self.edge(self.area.top());
        let place = edge.centered_horizontally(Constraint::Length(caption.width() as u16 + 4));
        if place.positions().all(|at| self.buffer[at].symbol() == "─") {
            self.part(place).inscribe(place.y, caption);
        }
    }

    /// Says why there is nothing to show, and what to do about it.
    pub fn explain(&mut self, text: &str) {
        let mut area = self.inner();
        let above = area.height.saturating_sub(2) / 2;
        (area.y, area.height) = (area.y + above, area.height - above);
        let text = Paragraph::new(text).style(theme::MUTED).centered().wrap(Wrap { trim: true });
        text.render(area, self.buffer);
    }

    /// Gives it a frame if its panel drew none, as a detail does when there is no row for it.
    pub fn or_say_that_nothing_is_selected(&mut self, title: &str) {
        if self.buffer.cell(self.area.as_position()).is_some_and(|cell| cell.symbol() == " ") {
            self.title(title).explain("This is the detail of a selected row, and there is none.");
        }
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

    fn border(&self) -> Style {
        if self.is_marked { theme::ACCENT } else { theme::MUTED }
    }

    fn edge(&self, y: u16) -> Rect {
        Rect::new(self.area.x + 1, y, self.area.width.saturating_sub(2), 1).intersection(self.area)
    }
}

fn block() -> Block<'static> {
    Block::bordered().border_type(BorderType::Rounded).padding(Padding::horizontal(1))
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
        // A later span must not fill the column that a wide character leaves over.
        let mut room = Some(usize::from(area.width - 1));
        let begun = line.iter().take_while(|span| {
            let before = room;
            room = room.and_then(|room| room.checked_sub(span.width()));
            before.is_some()
        });
        let begun = Line::from_iter(begun.cloned()).style(line.style);
        let (end, _) = buffer.set_line(area.x, area.y, &begun, area.width - 1);
        buffer.set_string(end, area.y, "…", line.style);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_are_cut_whole() {
        let mut buffer = Buffer::with_lines(["......|"]);
        write(&mut buffer, Rect::new(0, 0, 6, 1), &Line::from_iter(["音声データ", ","]));
        assert_eq!(buffer, Buffer::with_lines(["音声….|"]));
    }
}
