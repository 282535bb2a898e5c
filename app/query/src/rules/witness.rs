//! Events as rules see them, and as they keep the few that they may have to show.

use ipcscope_model::{Event, Payload};
use ipcscope_trace::State;
use ipcscope_verdict::Evidence;

use crate::node::Case;

/// How many offending events a rule shows.
pub const SHOWN: usize = 3;

/// More of a payload than any evidence shows.
const KEPT_BYTES: usize = 64;

/// An event as it goes by.
pub struct Sighting<'a> {
    pub case: Case<'a>,
    pub number: u64,
    /// The index of the finding that it stands in for.
    pub finding: Option<usize>,
}

/// An event that is kept.
#[derive(Clone, Debug)]
pub struct Witness {
    pub event: Event,
    number: u64,
    finding: Option<u32>,
}

impl Sighting<'_> {
    #[inline]
    pub fn time_ns(&self) -> u64 {
        self.case.event.time_ns
    }

    #[inline]
    pub fn witness(&self) -> Witness {
        let event = self.case.event;
        let first = |bytes: &[u8]| Payload::from_slice(&bytes[..bytes.len().min(KEPT_BYTES)]);
        Witness {
            event: Event { payload: event.payload.as_deref().map(first), ..*event },
            number: self.number,
            finding: self.finding.map(|index| index as u32),
        }
    }
}

impl Witness {
    pub fn evidence(&self, state: &State) -> Evidence {
        match self.finding {
            Some(index) => Evidence::of_finding(state, &state.findings[index as usize]),
            None => Evidence::of_event(state, self.number, &self.event),
        }
    }
}
