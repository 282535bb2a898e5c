//! What a caller chooses about a history.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use ipcscope_model::Event;
use ipcscope_trace::{Config, State};

use crate::Key;

/// How a history is made.
#[derive(Default)]
pub struct Options {
    /// What the project tells the lints.
    pub config: Arc<Config>,
    /// After how much of the target's time a recording counts as ended.
    pub limit: Option<Duration>,
    /// As it is before the first round. With one, a recording's own checkpoints are of no use.
    pub passenger: Option<Box<dyn Passenger>>,
    /// What seals the checkpoints in recordings.
    pub key: Key,
    /// How far apart checkpoints are.
    pub spacing: Spacing,
}

/// Something that follows every event, and is wanted as it was at any of them. It is copied at each
/// checkpoint and stays in memory, so it should be small.
pub trait Passenger: Any + Send + Sync {
    /// Follows each event.
    fn observe(&mut self, state: &State, event: &Event);
    /// Follows each round, and the end of the trace.
    fn end_round(&mut self, state: &State);
    /// A copy.
    fn fork(&self) -> Box<dyn Passenger>;
}

/// How much work there is between two checkpoints, which is the most that a seek has to do.
#[derive(Clone, Copy, Debug)]
pub struct Spacing(u64);

impl Spacing {
    /// What a round costs to play even if it is empty, in events.
    const ROUND_COST: u64 = 16;
    /// How many bytes cost as much as one event. This also bounds a stretch's size.
    const BYTES_PER_EVENT: u64 = 8;

    /// As much as playing this many events.
    pub fn events(events: u64) -> Self {
        Self(events)
    }

    pub(crate) fn is_reached(self, events: u64, rounds: u64, bytes: u64) -> bool {
        events.max(bytes / Self::BYTES_PER_EVENT) + rounds * Self::ROUND_COST >= self.0
    }
}

impl Default for Spacing {
    fn default() -> Self {
        Self(400_000)
    }
}
