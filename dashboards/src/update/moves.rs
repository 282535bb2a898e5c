//! Moving the selection.

use std::rc::Rc;

use crate::part::Part;
use crate::widgets::scroll::Scroll;
use crate::{Dashboard, Effect, Step, View, transcript};

impl Dashboard {
    pub(super) fn step(&mut self, step: Step) -> Option<Effect> {
        self.selection.detail = Scroll::default();
        match (self.view, self.part()) {
            (_, Some(Part::Memory)) => return self.scroll_memory(step),
            (_, Some(Part::Registers)) => self.selection.registers.step(step),
            (_, Some(part)) => {
                self.selection.rows[part as usize] = step.from(self.row(part), part.len(self));
                if part == Part::Cores {
                    self.select_own_frame();
                }
            }
            (View::Events, _) => self.step_log(step),
            (View::Findings, _) => self.step_finding(step),
            (View::Console, _) => self.scroll_console(step),
            (View::Overview | View::Channels, _) => self.step_channel(step),
            (View::Queues, _) if !self.is_expanded => self.step_channel(step),
            _ => self.step_row(step),
        }
        None
    }

    /// Gives the focus to the part, or else the panel, `places` after the one that has it.
    pub(super) fn focus_along(&mut self, places: isize) {
        let parts = self.view.parts();
        let Some(place) = parts.iter().position(|&part| Some(part) == self.part()) else {
            return self.choose_along(places);
        };
        self.unchoose();
        let place = (place as isize + places).rem_euclid(parts.len() as isize);
        self.selection.parts[self.view as usize] = Some(parts[place as usize]);
    }

    fn step_row(&mut self, step: Step) {
        let moment = Rc::clone(self.moment());
        let (row, len) = match self.view {
            View::Queues => return self.step_waiting(step),
            View::Descriptors => return self.step_slot(step),
            View::Cores => (&mut self.selection.core, moment.state.cores.len()),
            View::Traps => (&mut self.selection.trap, moment.state.traps.len()),
            View::Rules => (&mut self.selection.rule, moment.standings.len()),
            _ if self.focus().is_some() => {
                self.unchoose();
                return self.step_lists(step);
            }
            _ => return,
        };
        *row = step.from(*row, len);
    }

    fn step_channel(&mut self, step: Step) {
        let order = self.state().channel_order();
        let row = order.iter().position(|id| id.index() == self.selection.channel);
        let next = order.get(step.from(row.unwrap_or(0), order.len()));
        self.selection.channel = next.map_or(0, |id| id.index());
    }

    fn step_finding(&mut self, step: Step) {
        let order = self.latest.state.findings_by_cause();
        let next = order.get(step.from(self.finding_row(&order), order.len()));
        (self.selection.finding, self.selection.clue) = (next.map(|&(place, _)| place), None);
    }

    /// Reaching the last line follows the newest again.
    fn scroll_console(&mut self, step: Step) {
        let held = self.selection.console.take();
        let (moment, row) = held.unwrap_or_else(|| (Rc::clone(self.moment()), usize::MAX));
        let len = transcript::kept(&moment.state.console);
        let row = step.from(row, len);
        self.selection.console = (row + 1 < len).then_some((moment, row));
    }
}
