//! Every style. Panels name colours as a terminal's own palette does, and a [`Theme`] then colours
//! the finished screen. What must stand out is bold or reversed too, so that it does with no colour.

mod ascii;
mod palette;

use ipcscope_model::log::Level;
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};

pub use palette::Theme;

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

/// The colour that goes with a core's name everywhere. An indexed colour is a core's, in any theme.
pub fn core(index: usize) -> Style {
    Style::new().fg(Color::Indexed((index % palette::CORES) as u8))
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

/// Makes a screen that has been drawn fit for the user's terminal.
pub fn finish(screen: &mut Buffer, theme: Theme, is_ascii: bool) {
    mend_wide_characters(screen);
    if is_ascii {
        ascii::transcribe(screen);
    }
    theme.paint(screen);
}

/// Removes each that something has been drawn over the second half of, as it would hide that.
fn mend_wide_characters(screen: &mut Buffer) {
    for at in 1..screen.content.len() {
        let [cell, next] = [at - 1, at].map(|at| screen.content[at].symbol());
        // The narrow characters that fill most of a screen need no look-up.
        let may_be_wide = cell.len() > 2 && !cell.starts_with(|it| ('─'..='▟').contains(&it));
        if may_be_wide && next != " " && crate::words::width(cell) > 1 {
            screen.content[at - 1].set_char(' ');
        }
    }
}
