//! Following the rules, and going to the events that they blame.

use std::rc::Rc;

use ipcscope_model::control::{Cause, Halted};

use crate::judge::blamed;
use crate::moment::Moment;
use crate::{Dashboard, View, words};

/// Each holds a whole log, so only this many are kept.
const WITNESSES: usize = 16;

impl Dashboard {
    /// Keeps the blamed events, which a busy target would push out of the log before the user came
    /// to look. A rule that has halted the cores since `before` takes the screen.
    pub(crate) fn attend_to_rules(&mut self, before: &Moment) {
        let latest = Rc::clone(&self.latest);
        let numbers = || latest.standings.iter().filter_map(blamed);
        // Each event needs only the first that has it.
        let needed = Vec::from_iter(numbers().filter_map(|number| self.witness(number).cloned()));
        self.witnesses.clear();
        for moment in needed {
            if self.witnesses.len() < WITNESSES
                && !self.witnesses.iter().any(|it| Rc::ptr_eq(it, &moment))
            {
                self.witnesses.push(moment);
            }
        }

        let halting = |moment: &Moment| {
            moment.sight.halted.iter().find_map(|Halted { stop, .. }| match &stop.cause {
                Cause::Rule(name) => {
                    moment.standings.iter().position(|it| it.outcome.rule == *name)
                }
                _ => None,
            })
        };
        if let (None, Some(row), None) = (halting(before), halting(&latest), &self.prompt) {
            self.show(View::Rules);
            (self.selection.rule, self.help, self.frozen) = (row, None, None);
        }
    }

    pub(super) fn show_blamed(&mut self) {
        let Some(number) = self.blamed() else {
            return self.complain("Select a rule that names an event, in the Rules view, first.");
        };
        let Some(moment) = self.witness(number).cloned() else {
            return self.complain(format!(
                "Event {} is no longer kept. In a recording, `ipcscope replay FILE --at {number}` opens it.",
                words::grouped(number)
            ));
        };
        self.show(View::Events);
        self.log.hold(moment, number);
    }

    /// The number of the event that the selected rule blames.
    pub(crate) fn blamed(&self) -> Option<u64> {
        self.standing().filter(|_| self.view == View::Rules).and_then(blamed)
    }

    /// A moment whose log has the event with this number.
    pub(crate) fn witness(&self, number: u64) -> Option<&Rc<Moment>> {
        let mut moments = self.witnesses.iter().chain([&self.latest]).chain(&self.frozen);
        moments.find(|moment| moment.kept.get(number).is_some())
    }
}
