//! A place in text that is longer than its panel.

use std::cell::Cell;
use std::rc::Rc;

use ratatui::text::Line;

use super::pane::Pane;
use crate::{Step, theme};

const LINES_A_NOTCH: isize = 3;

/// How many lines the user has scrolled by. Only drawing knows where the text ends, so that is what
/// keeps it in bounds.
#[derive(Default)]
pub struct Scroll(Rc<Cell<isize>>);

impl Scroll {
    pub fn step(&mut self, step: Step) {
        let end = if step == Step::First { isize::MIN } else { isize::MAX };
        self.0.set(step.rows().map_or(end, |rows| self.0.get().saturating_add(rows)));
    }

    /// Draws `lines`, from `home` unless it has moved. If some do not fit, it says that `keys` scroll.
    pub fn draw(&self, pane: &mut Pane, lines: Vec<Line>, home: usize, keys: &str) {
        let (len, height) = (lines.len(), usize::from(pane.inner().height));
        let last = len.saturating_sub(height);
        let start = home.min(last).saturating_add_signed(self.0.get()).min(last);
        self.0.set(start as isize - home.min(last) as isize);
        pane.lines(lines.into_iter().skip(start));
        let lines = Rc::clone(&self.0);
        pane.on_wheel(pane.area, move |_, _, notches| {
            lines.set(lines.get().saturating_add(notches * LINES_A_NOTCH));
            None
        });
        if last != 0 {
            let more =
                if start == last { String::new() } else { format!("{} more; ", last - start) };
            pane.legend(Line::styled(format!("{more}{keys} scroll"), theme::MUTED).right_aligned());
        }
    }
}
