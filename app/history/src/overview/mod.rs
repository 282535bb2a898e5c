//! What a stretch looks like from afar.

use ipcscope_model::Event;
use ipcscope_trace::State;
use serde::{Deserialize, Serialize};

/// One stretch, in brief.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    /// When it starts.
    pub since_ns: u64,
    /// When it ends.
    pub until_ns: u64,
    /// How many events it has.
    pub events: u64,
}

/// Makes the summary of one stretch.
pub struct Summariser(Summary);

impl Summariser {
    /// For the stretch that starts with `state`.
    pub fn new(state: &State) -> Self {
        Self(Summary { since_ns: state.now_ns, until_ns: state.now_ns, events: 0 })
    }

    /// Follows each event.
    #[inline]
    pub fn observe(&mut self, _: &State, _: &Event) {
        self.0.events += 1;
    }

    /// Of the stretch up to `state`.
    pub fn summary(&self, state: &State) -> Summary {
        Summary { until_ns: state.now_ns, ..self.0.clone() }
    }
}
