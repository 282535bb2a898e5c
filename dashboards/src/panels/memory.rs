//! The memory window, in hex and as text.

use ipcscope_model::control::MemoryWindow;
use ratatui::text::{Line, Span};

use crate::part::Part;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme, words};

pub const BYTES_A_LINE: usize = 16;
/// Of the panel that has room for those.
pub const WIDTH: u16 = 80;

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let latest = &dashboard.latest;
    Part::Memory.frame(dashboard, pane);
    let Some(window) = &latest.sight.memory else {
        return pane.explain("Write `:memory` and an address or a static, to see the bytes there.");
    };
    let unread = if window.bytes.contains(&None) { "; ?? cannot be read" } else { "" };
    let legend = format!("as {} sees it{unread}", latest.state.core_label(window.core));
    pane.legend(Line::styled(legend, theme::MUTED));
    // Once it has been scrolled, the address that was last asked for means nothing to the user.
    let focus = dashboard.selection.address.is_none().then_some(window.focus);
    pane.lines(lines(window, focus));
}

pub fn lines(window: &MemoryWindow, focus: Option<u32>) -> impl Iterator<Item = Line<'static>> {
    (0..window.bytes.len()).step_by(BYTES_A_LINE).map(move |at| line(window, at, focus))
}

fn line(window: &MemoryWindow, offset: usize, focus: Option<u32>) -> Line<'static> {
    let start = window.address.wrapping_add(offset as u32);
    let bytes = &window.bytes[offset..window.bytes.len().min(offset + BYTES_A_LINE)];
    let mut line = Line::from(Span::styled(format!("{start:08x}"), theme::ACCENT));
    for (index, byte) in (0..).zip(bytes) {
        let style = match byte {
            _ if focus == Some(start.wrapping_add(index)) => theme::SELECTED,
            None | Some(0) => theme::MUTED,
            Some(_) => theme::PLAIN,
        };
        line.push_span(if index % 8 == 0 { "  " } else { " " });
        line.push_span(Span::styled(byte.map_or("??".into(), |it| format!("{it:02x}")), style));
    }
    let text: String = bytes.iter().map(|byte| byte.map_or(' ', words::ascii)).collect();
    line.push_span(format!(" {text}"));
    line
}
