//! Places in a trace.

use std::time::Duration;

use ipcscope_trace::State;
use serde::{Deserialize, Serialize};

/// A moment of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// The event with this number, from 1.
    Event(u64),
    /// The first event at or after this time, in nanoseconds.
    Time(u64),
}

impl At {
    pub(crate) fn is_after(self, mark: Mark) -> bool {
        match self {
            Self::Event(number) => number > mark.events,
            Self::Time(ns) => ns > mark.now_ns,
        }
    }

    /// How much of the way here lies before `mark`.
    pub(crate) fn share(self, mark: Mark) -> f64 {
        match self {
            Self::Event(number) => mark.events as f64 / number as f64,
            Self::Time(ns) => mark.now_ns as f64 / ns as f64,
        }
    }
}

/// A place between two rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mark {
    /// How many events came before it.
    pub events: u64,
    /// How many rounds did.
    pub rounds: u64,
    /// The target's time there.
    pub now_ns: u64,
    /// The host's.
    pub host_time: Duration,
}

impl Mark {
    pub(crate) fn new(state: &State, rounds: u64) -> Self {
        Self {
            events: state.events(),
            rounds,
            now_ns: state.now_ns,
            host_time: state.link.host_time,
        }
    }
}
