//! What every view has around its panels, and the drawing of the whole screen.

mod footer;
mod header;
mod help;
mod links;
mod picker;
mod prompt;
mod tabs;
mod transport;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use self::links::Links;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme};

impl Widget for &Dashboard {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        self.mouse.clear();
        let (above, below) = (header::lines(self, area.width), footer::lines(self, area.width));
        let height = |lines: &[Links]| Constraint::Length(lines.len() as u16);
        let time = Constraint::Length(self.browser.is_none().into());
        let rows = [height(&above), Constraint::Fill(1), time, height(&below)];
        let [header, body, transport, footer] = area.layout(&Layout::vertical(rows));
        self.frame.drawn.set(Some((area.as_size(), body)));
        let screen = &mut Pane::of(self, area, buffer);
        for (row, line) in header.rows().zip(above).chain(footer.rows().zip(below)) {
            line.draw(screen, row);
        }
        if self.browser.is_none() {
            transport::draw(self, &mut screen.part(transport));
        }
        self.tiles(body).draw(self, body, screen.buffer);
        if self.frame.is_zoomed {
            say_which_panel(self, &mut screen.part(body));
        }
        if let Some(prompt) = &self.prompt {
            prompt::menu(prompt, body, screen.buffer);
        }
        if let Some(scroll) = &self.help {
            help::draw(self, scroll, screen);
        }
        if let Some(open) = &self.picker {
            picker::draw(self, open, screen);
        }
        theme::finish(buffer, self.preferences.theme, self.preferences.is_ascii);
    }
}

fn say_which_panel(dashboard: &Dashboard, body: &mut Pane) {
    let (leaves, focused) = (dashboard.leaves(), dashboard.focused_leaf());
    let place = leaves.iter().position(|&leaf| Some(leaf) == focused);
    let text = place.map(|place| format!("full screen, {} of {}", place + 1, leaves.len()));
    body.caption(Line::styled(text.unwrap_or("full screen".into()), theme::ACCENT));
}

/// Clears `area` for something that lies over the screen, and that a click beside it closes.
fn overlay<'a>(screen: &'a mut Pane, area: Rect) -> Pane<'a> {
    // A sliver of the panels on each side would be only clutter.
    let is_wide = area.width + 8 > screen.area.width;
    let area = if is_wide { Rect { y: area.y, height: area.height, ..screen.area } } else { area };
    screen.forget_mouse();
    screen.on_click(screen.area, move |dashboard, at| {
        if !area.contains(at) {
            (dashboard.help, dashboard.picker) = (None, None);
        }
        None
    });
    Clear.render(area, screen.buffer);
    screen.part(area)
}
