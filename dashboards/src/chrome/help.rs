//! The overlay that lists every key.

use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use crate::widgets::pane::Pane;
use crate::widgets::scroll::Scroll;
use crate::{BINDINGS, theme};

const WIDTH: u16 = 78;

/// The marks that say what the trace does not know.
const MARKS: [(&str, &str); 3] = [
    ("*", "Partial: some of its events are missing"),
    ("±", "How far off a latency between two clocks may be"),
    ("? unknown", "Not known since a gap, not seen yet, or not captured"),
];

pub fn place(screen: Rect) -> Rect {
    let height = (BINDINGS.len() + MARKS.len() + 3) as u16;
    screen.centered(Constraint::Length(WIDTH), Constraint::Length(height))
}

pub fn draw(scroll: &Scroll, pane: &mut Pane) {
    let entry = |(label, help): (&str, &'static str)| {
        Line::from(vec![Span::styled(format!("{label:<15}"), theme::TITLE), Span::raw(help)])
    };
    let keys = BINDINGS.iter().map(|binding| (binding.label, binding.help));
    Clear.render(pane.area, pane.buffer);
    let lines = keys.chain([("", "")]).chain(MARKS).map(entry);
    scroll.draw(pane.title("Help"), lines.collect(), 0, "↑↓");
}
