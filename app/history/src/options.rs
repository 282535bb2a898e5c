//! What a caller chooses about a history.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use ipcscope_model::Event;
use ipcscope_trace::{Config, State};

use crate::{Key, Spacing};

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
