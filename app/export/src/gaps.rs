//! When gaps end, which no event says.

use std::mem;

use ipcscope_trace::{BlindSpot, Blindness, State};

/// How many of the trace's blind spots had ended at the last look.
#[derive(Default)]
pub struct GapEnds(u64);

impl GapEnds {
    /// The gaps that have ended since the last call. Call it at every event, and at the end.
    #[inline]
    pub fn take<'a>(&mut self, state: &'a State) -> impl Iterator<Item = &'a BlindSpot> + use<'a> {
        let spots = &state.blind_spots;
        let ended = spots.ended_since(mem::replace(&mut self.0, spots.ended()));
        ended.iter().filter(|spot| matches!(spot.cause, Blindness::Gap(_) | Blindness::Unattached))
    }
}
