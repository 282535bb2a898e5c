//! An event that may become evidence.

use ipcscope_model::{Event, MessageId, SourceId};
use serde::{Deserialize, Serialize};

use super::Clue;
use crate::State;

/// A [`Clue`] without its words, which cost too much to make for every event.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub time_ns: u64,
    pub core: usize,
    pub message: Option<MessageId>,
    pub source: Option<SourceId>,
}

impl Step {
    pub fn of(event: &Event) -> Self {
        let Event { time_ns, core, message, source, .. } = *event;
        Self { time_ns, core: core.into(), message, source }
    }

    pub fn clue(self, text: impl Into<String>) -> Clue {
        let Self { time_ns, core, message, source } = self;
        Clue { time_ns: time_ns as i64, core, text: text.into(), message, source }
    }

    /// ` at file:line`, or nothing.
    pub fn at(self, state: &State) -> String {
        state.at_line(self.source)
    }
}
