//! What every view has around its panels, and the drawing of the whole screen.

mod footer;
mod header;
mod help;
mod prompt;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use crate::widgets::pane::{Pane, write};
use crate::{Dashboard, layout, theme};

impl Widget for &Dashboard {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let (above, below) = (header::lines(self, area.width), footer::lines(self, area.width));
        let height = |lines: &[Line]| Constraint::Length(lines.len() as u16);
        let [header, body, footer] =
            area.layout(&Layout::vertical([height(&above), Constraint::Fill(1), height(&below)]));
        for (row, line) in header.rows().zip(&above).chain(footer.rows().zip(&below)) {
            buffer.set_style(row, line.style);
            write(buffer, row, line);
        }
        layout::of(self, body).draw(self, body, buffer);
        if let Some(prompt) = &self.prompt {
            prompt::menu(prompt, body, buffer);
        }
        if let Some(scroll) = &self.help {
            help::draw(scroll, &mut Pane { area: help::place(area), buffer });
        }
        if self.is_monochrome {
            theme::strip_colour(buffer);
        }
    }
}
