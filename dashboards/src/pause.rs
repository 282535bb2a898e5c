//! Holds a replay at one event, while the trace runs on to the end of that event's round.

use std::sync::Arc;

use ipcscope_query::Standing;
use ipcscope_trace::State;

use crate::judge::Judge;
use crate::kept::Kept;

/// A moment of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// The event with this number, from 1.
    Event(u64),
    /// The first event at or after this time, in nanoseconds.
    Time(u64),
}

pub(crate) struct Pause {
    at: At,
    pub still: Option<Still>,
    /// No later event can replace `still`.
    pub is_final: bool,
}

/// What a scene showed just after an event.
pub(crate) struct Still {
    pub state: State,
    pub kept: Kept,
    pub standings: Arc<[Standing]>,
}

impl Pause {
    pub fn new(at: At) -> Self {
        Self { at, still: None, is_final: false }
    }

    /// Follows each event, and the end of the trace.
    pub fn consider(&mut self, state: &State, kept: &Kept, judge: Option<&Judge>) {
        let is_wanted = match (self.at, &self.still) {
            _ if self.is_final => false,
            (At::Event(number), _) => {
                self.is_final = kept.count == number;
                self.is_final
            }
            (At::Time(ns), still) => {
                self.is_final = state.now_ns > ns;
                // A finding may be made after the first event of its time, and be what is sought.
                let lacks_finding = |still: &Still| {
                    state.findings[still.state.findings.len()..].iter().any(|it| it.time_ns <= ns)
                };
                state.now_ns >= ns && still.as_ref().is_none_or(lacks_finding)
            }
        };
        if is_wanted {
            let standings = judge.map(|judge| judge.rules.standings(state)).unwrap_or_default();
            let (state, kept) = (state.clone(), kept.clone());
            self.still = Some(Still { state, kept, standings: standings.into() });
        }
    }
}
