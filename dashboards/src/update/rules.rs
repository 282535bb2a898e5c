//! Following the rules, and going to the events that they blame.

use ipcscope_model::control::{Cause, Halted};

use crate::judge::blamed;
use crate::moment::Moment;
use crate::travel::Goal;
use crate::{Dashboard, View};

impl Dashboard {
    /// A rule that has halted the cores since `before` takes the screen.
    pub(crate) fn attend_to_rules(&mut self, before: &Moment) {
        let halting = |moment: &Moment| {
            moment.sight.halted.iter().find_map(|Halted { stop, .. }| match &stop.cause {
                Cause::Rule(name) => {
                    moment.standings.iter().position(|it| it.outcome.rule == *name)
                }
                _ => None,
            })
        };
        if let (None, Some(row), None) = (halting(before), halting(&self.latest), &self.prompt) {
            self.show(View::Rules);
            self.follow();
            (self.selection.rule, self.help) = (row, None);
        }
    }

    pub(super) fn show_blamed(&mut self) {
        let Some(number) = self.blamed() else {
            return self.complain("Select a rule that names an event, in the Rules view, first.");
        };
        self.show(View::Events);
        self.log.search = None;
        self.go_to_named(Goal::Event(number));
    }

    /// The number of the event that the selected rule blames.
    pub(crate) fn blamed(&self) -> Option<u64> {
        self.standing().filter(|_| self.view == View::Rules).and_then(blamed)
    }
}
