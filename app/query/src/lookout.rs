//! Notices when a trace may have hidden matches of a filter.

use ipcscope_trace::{BlindSpot, Blindness, State};

use crate::Filter;

/// Watches the trace's blind spots from the moment that it is made.
#[derive(Clone, Debug, Default)]
pub struct Lookout {
    ended: u64,
    first: Option<BlindSpot>,
}

impl Lookout {
    /// One that ignores the spots that have ended by now.
    pub fn new(state: &State) -> Self {
        Self { ended: state.blind_spots.ended(), first: None }
    }

    /// Must be called at every event, whether it matches or not.
    #[inline]
    pub fn look(&mut self, filter: &Filter, state: &State) {
        if self.ended != state.blind_spots.ended() {
            self.first = self.first.or_else(|| self.first_ended(filter, state));
            self.ended = state.blind_spots.ended();
        }
    }

    /// The first spot so far that may hide a match. What came before a late attach is none, and nor
    /// is a debugger's halt, which only makes events late.
    pub fn blind_spot(&self, filter: &Filter, state: &State) -> Option<BlindSpot> {
        let open = || state.blind_spots.open().find(|spot| hides(filter, state, spot)).copied();
        self.first.or_else(|| self.first_ended(filter, state)).or_else(open)
    }

    fn first_ended(&self, filter: &Filter, state: &State) -> Option<BlindSpot> {
        let ended = state.blind_spots.ended_since(self.ended);
        ended.iter().find(|spot| hides(filter, state, spot)).copied()
    }
}

fn hides(filter: &Filter, state: &State, spot: &BlindSpot) -> bool {
    !matches!(spot.cause, Blindness::Unattached | Blindness::Unwatched)
        && filter.may_hide(state, spot)
}
