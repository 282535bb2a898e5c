//! Every style. They use the terminal's own palette and background, to suit dark and light alike,
//! and what must stand out is bold or reversed too, so that it still does with no colour.

use ipcscope_model::log::Level;
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};

pub const PLAIN: Style = Style::new();
pub const MUTED: Style = Style::new().dim();
pub const STRONG: Style = Style::new().bold();
pub const ACCENT: Style = Style::new().cyan();
pub const TITLE: Style = ACCENT.bold();
pub const SELECTED: Style = TITLE.reversed().not_dim();
pub const GOOD: Style = Style::new().green();
pub const WARNING: Style = Style::new().yellow().bold();
pub const ERROR: Style = Style::new().red().bold();
pub const ALARM: Style = ERROR.reversed();
pub const MISTAKE: Style = ERROR.underlined();
pub const MATCH: Style = WARNING.reversed();
pub const INJECTED: Style = Style::new().magenta().bold();

/// Messages sent, and their rates.
pub const TRAFFIC: Style = Style::new().green();
/// Messages that wait.
pub const BACKLOG: Style = Style::new().yellow();
/// Messages received, and how long they took.
pub const LATENCY: Style = Style::new().blue();

/// The colour that goes with a core's name everywhere.
pub fn core(index: usize) -> Style {
    const COLOURS: [Color; 4] = [Color::Cyan, Color::Magenta, Color::Blue, Color::Green];
    Style::new().fg(COLOURS[index % COLOURS.len()])
}

pub fn level(level: Option<Level>) -> Style {
    match level {
        Some(Level::Error) => ERROR,
        Some(Level::Warn) => WARNING,
        Some(Level::Info) | None => PLAIN,
        Some(Level::Debug | Level::Trace) => MUTED,
    }
}

/// How alarming it is for something to be this full, from 0 to 1.
pub fn fullness(share: f64) -> Style {
    match share {
        1.0.. => ERROR,
        0.75.. => WARNING,
        _ => GOOD,
    }
}

pub fn strip_colour(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        cell.set_fg(Color::Reset).set_bg(Color::Reset);
    }
}
