//! Going from a finding to its evidence.

use crate::clue::clues;
use crate::travel::Goal;
use crate::widgets::scroll::Scroll;
use crate::{Dashboard, View};

impl Dashboard {
    pub(super) fn step_clue(&mut self, places: isize) {
        let Some((finding, (row, _))) = self.finding().zip(self.clue()) else { return };
        let row = (row as isize + places).rem_euclid(clues(finding).len() as isize);
        (self.selection.clue, self.selection.detail) = (Some(row as usize), Scroll::default());
    }

    pub(super) fn show_evidence(&mut self) {
        let Some((_, clue)) = self.clue() else { return };
        if clue.time_ns < 0 {
            let cause = "That was before the trace's first event";
            return self.complain(format!("{cause}, and is known only from the agent's tables."));
        }
        self.show(View::Events);
        let words = clue.words(&self.latest.state);
        self.say(format!("{words}. {} goes back to the finding.", self.key("show-findings")));
        self.log.search = None;
        self.go_to_named(Goal::Clue(clue));
    }
}
