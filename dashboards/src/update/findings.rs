//! Going from a finding to its evidence.

use std::rc::Rc;

use ipcscope_model::Nanos;

use crate::exhibit::{Whereabouts, clues};
use crate::moment::Moment;
use crate::widgets::scroll::Scroll;
use crate::{Dashboard, Notice, View};

impl Dashboard {
    pub(super) fn step_clue(&mut self, places: isize) {
        let Some((finding, (row, _))) = self.finding().zip(self.clue()) else { return };
        let row = (row as isize + places).rem_euclid(clues(finding).len() as isize);
        (self.selection.clue, self.selection.detail) = (Some(row as usize), Scroll::default());
    }

    pub(super) fn show_evidence(&mut self) {
        let Some((_, clue)) = self.clue() else { return };
        let moment = Rc::clone(self.moment());
        let (kept, number, remark) = match moment.exhibits.find(&moment.kept, &clue) {
            Whereabouts::At(kept, number) => (kept, number, ""),
            Whereabouts::After(kept, number) => {
                (kept, number, " It has no event of its own, so this is the last before it.")
            }
            Whereabouts::BeforeTheTrace => {
                let cause = "That was before the trace's first event";
                return self
                    .complain(format!("{cause}, and is known only from the agent's tables."));
            }
            Whereabouts::NoLongerKept => {
                return self.complain(format!(
                    "The events at {} are no longer kept. In a recording, `ipcscope replay FILE --at {}ns` opens them.",
                    Nanos(clue.time_ns as u64),
                    clue.time_ns
                ));
            }
        };
        self.show(View::Events);
        self.log.hold(Rc::new(Moment { kept: kept.clone(), ..(*moment).clone() }), number);
        let text = format!("{}.{remark} F goes back to the finding.", clue.words(&moment.state));
        self.notice = Some(Notice { text, is_error: false });
    }
}
