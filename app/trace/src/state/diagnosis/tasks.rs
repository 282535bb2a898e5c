//! Passes events on to the lints on tasks, asks and tells.

use ipcscope_model::{Event, Kind};

use crate::state::{State, Subject};
use crate::stream::Slot;

impl State {
    /// Follows an event of a point that is not plain, once that is in the state.
    pub(in crate::state) fn follow_tasks(
        &mut self,
        slot: Slot,
        b: u32,
        happened: (Kind, Subject),
        event: &Event,
    ) {
        let point = &self.points[usize::from(event.core)][usize::from(slot)];
        let (route, lane) = (point.record, point.binding.lane);
        match happened {
            (Kind::Call(stage, _), _) => self.follow_ask(route, b as u8, stage, event),
            (kind @ (Kind::Put | Kind::Get), Subject::Channel(id)) => {
                self.follow_port(id, kind == Kind::Put, event);
                self.follow_tell(id, lane, kind == Kind::Put, event);
            }
            _ => {}
        }
        self.follow_races(happened, lane, event);
    }

    pub(super) fn review_tasks(&mut self) {
        self.review_holds();
        self.review_asks();
        self.review_tells();
    }
}
