//! One row's cells, and the words on them.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::ink::{Ink, Legend};
use crate::widgets::chart::EIGHTHS;
use crate::widgets::pane::write;

/// A word is cut short to no fewer columns than this.
pub const SHORTEST: usize = 5;

#[derive(Default)]
pub struct Strip {
    pub cells: Vec<Cell>,
    pub labels: Vec<Label>,
    /// What the row comes to over the whole window.
    pub figure: String,
    /// What the top of a tall row stands for, if that is less than all the time.
    pub scale: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Cell {
    pub ink: Ink,
    pub style: Style,
    /// For a bar, from 0 to 1.
    level: Option<f64>,
}

/// Words for some columns.
pub struct Label {
    pub columns: Range<usize>,
    /// The longest first. The first that fits is written.
    pub wordings: Vec<String>,
    /// The cell that they are written on, or about.
    pub on: Cell,
}

impl From<Ink> for Cell {
    fn from(ink: Ink) -> Self {
        Self::new(ink, ink.look().2)
    }
}

impl Cell {
    pub fn new(ink: Ink, style: Style) -> Self {
        Self { ink, style, level: None }
    }

    pub fn bar(ink: Ink, level: f64, style: Style) -> Self {
        Self { ink, style, level: Some(level) }
    }

    /// Of a column's time. The lowest bar would seem to lie between two rows, so a dot stands for it.
    pub fn share(share: f64, style: Style) -> Self {
        if share < 3.0 / 16.0 {
            Self::new(Ink::Brief, style)
        } else {
            Self::bar(Ink::Share, share, style)
        }
    }

    /// What it has on the `line` above the floor, in a row of `height`.
    fn glyph(self, line: u16, height: u16) -> &'static str {
        let Some(level) = self.level else {
            return if line == 0 || self.ink.is_tall() { self.ink.look().0 } else { " " };
        };
        // Only nothing looks like nothing, and only the whole like the whole.
        let whole = 8 * usize::from(height);
        let eighths =
            ((level * whole as f64).round() as usize).clamp(1, whole - usize::from(level < 1.0));
        EIGHTHS[eighths.saturating_sub(8 * usize::from(line)).min(8)]
    }
}

impl Strip {
    pub fn paint(&self, buffer: &mut Buffer, area: Rect, legend: &mut Legend) {
        let count = |ink| self.cells.iter().filter(|cell| cell.ink == ink).count();
        let (bars, dots) = (count(Ink::Share), count(Ink::Brief));
        // Dots float above low bars, so in a graph of both the busier columns would look like dips.
        let is_graph = bars > 2 && bars + dots > self.cells.len() * 3 / 4;
        for (x, &cell) in (area.left()..area.right()).zip(&self.cells) {
            let is_lowered = is_graph && cell.ink == Ink::Brief;
            let cell = if is_lowered { Cell::bar(Ink::Share, 0.0, cell.style) } else { cell };
            legend.0.insert(cell.ink);
            for (line, y) in (0..).zip((area.top()..area.bottom()).rev()) {
                buffer[(x, y)].set_symbol(cell.glyph(line, area.height)).set_style(cell.style);
            }
        }
    }

    /// Writes the labels, which go over the cursors.
    pub fn inscribe(&self, buffer: &mut Buffer, area: Rect) {
        for Label { columns, wordings, on } in &self.labels {
            let fits = wordings.iter().find(|it| Span::raw(*it).width() <= columns.len());
            let Some(words) = fits.or(wordings.last().filter(|_| columns.len() >= SHORTEST)) else {
                continue;
            };
            let style = Style::reset().patch(match on.ink {
                Ink::Interrupt => on.style.reversed().dim(),
                Ink::Runs | Ink::Amount => on.style.reversed(),
                _ => on.style,
            });
            let (x, width) = (area.x + columns.start as u16, columns.len() as u16);
            let place = Rect::new(x, area.bottom() - 1, width, 1).intersection(area);
            write(buffer, place, &Line::styled(words.as_str(), style));
        }
    }
}

/// The unbroken runs of equal keys.
pub fn runs<K: Copy + PartialEq>(keys: &[K]) -> impl Iterator<Item = (Range<usize>, K)> {
    keys.chunk_by(K::eq).scan(0, |start, run| {
        let columns = *start..*start + run.len();
        *start = columns.end;
        Some((columns, run[0]))
    })
}
