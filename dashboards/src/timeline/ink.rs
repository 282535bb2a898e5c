//! Every sign that the rows are drawn with. Each has its own shape, so none needs colour.

use std::collections::BTreeSet;

use ipcscope_history::overview::Sign;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::theme;

/// In the order of the legend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ink {
    Gap,
    Unknown,
    Trapped,
    Halted,
    Refused,
    Put,
    Get,
    PutAndGet,
    Runs,
    Interrupt,
    Share,
    Brief,
    Preempted,
    Waits,
    WaitsPartly,
    Idle,
    Boot,
    Error,
    Warning,
    Note,
    /// A bar of a count, a depth or a latency, which its row's name explains.
    Amount,
    /// The floor of such bars.
    Nothing,
    Blank,
}

impl Ink {
    /// Its glyph, its meaning, and its style where its row has none to give it.
    pub fn look(self) -> (&'static str, &'static str, Style) {
        match self {
            Self::Gap => ("╱", "gap", theme::ERROR.not_bold()),
            Self::Unknown => ("?", "unknown", theme::MUTED),
            Self::Trapped => ("×", "trapped", theme::ERROR),
            Self::Halted => ("═", "halted", theme::WARNING),
            Self::Runs => ("█", "runs", theme::ACCENT),
            Self::Interrupt => ("▒", "interrupt", theme::BACKLOG),
            Self::Share => ("▃", "share of time", theme::ACCENT),
            Self::Brief => ("▪", "briefly", theme::ACCENT),
            Self::Preempted => ("░", "preempted", theme::MUTED),
            Self::Waits => ("─", "waits", theme::MUTED),
            Self::WaitsPartly => ("╌", "waits at times", theme::MUTED),
            Self::Idle => ("·", "idle", theme::MUTED),
            Self::Put => ("▲", "put", theme::TRAFFIC),
            Self::Get => ("▼", "get", theme::LATENCY),
            Self::PutAndGet => ("◆", "put and get", theme::PLAIN),
            Self::Refused => ("!", "refused", theme::WARNING),
            Self::Boot => ("○", "boot", theme::STRONG),
            Self::Error => ("✖", "error", theme::ERROR),
            Self::Warning => ("⚠", "warning", theme::WARNING),
            Self::Note => ("•", "note", theme::PLAIN),
            Self::Amount => ("█", "", theme::PLAIN),
            Self::Nothing => ("_", "", theme::MUTED),
            Self::Blank => (" ", "", theme::PLAIN),
        }
    }

    pub fn of(sign: Sign) -> Self {
        match sign {
            Sign::Trap => Self::Trapped,
            Sign::Error => Self::Error,
            Sign::Warning => Self::Warning,
            Sign::Note => Self::Note,
            Sign::Gap => Self::Gap,
            Sign::Halt => Self::Halted,
            Sign::Boot => Self::Boot,
        }
    }

    /// Whether it is as high as its row, and not only on the row's last line.
    pub fn is_tall(self) -> bool {
        matches!(self, Self::Gap | Self::Runs | Self::Interrupt | Self::Preempted)
    }

    /// Whether words on it are cut out of it.
    pub fn is_solid(self) -> bool {
        matches!(self, Self::Runs | Self::Interrupt | Self::Amount)
    }

    /// Whether `glyph` says so little that a line may be drawn over it.
    pub fn is_background(glyph: &str) -> bool {
        let quiet = [Self::Blank, Self::Idle, Self::Waits, Self::WaitsPartly, Self::Nothing];
        quiet.iter().any(|ink| ink.look().0 == glyph)
    }
}

/// The signs that are on the screen.
#[derive(Default)]
pub struct Legend(pub BTreeSet<Ink>);

impl Legend {
    /// As many as fit `width`.
    pub fn line(&self, width: usize) -> Line<'static> {
        let mut line = Line::default();
        for (glyph, meaning, style) in self.0.iter().map(|ink| ink.look()) {
            let space = if line.spans.is_empty() { "" } else { "  " };
            if !meaning.is_empty() && line.width() + space.len() + 2 + meaning.len() <= width {
                let meaning = Span::styled(format!(" {meaning}"), theme::MUTED);
                line.extend([Span::raw(space), Span::styled(glyph, style), meaning]);
            }
        }
        line
    }
}
