//! An event that may become evidence.

use ipcscope_model::{Event, SourceId};
use serde::{Deserialize, Serialize};

use super::Clue;
use crate::State;

/// When, where and by whom something was done: a [`Clue`] without its words, which cost too much to
/// make for every event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Deed {
    pub time_ns: u64,
    pub core: u8,
    pub source: Option<SourceId>,
}

impl Deed {
    #[inline(always)]
    pub fn of(event: &Event) -> Self {
        Self { time_ns: event.time_ns, core: event.core, source: event.source }
    }

    /// The index of its core.
    pub(super) fn doer(self) -> usize {
        self.core.into()
    }

    pub(super) fn clue(self, text: impl Into<String>) -> Clue {
        Clue { source: self.source, ..Clue::of_core(self.time_ns as i64, self.doer(), text.into()) }
    }

    /// ` at decoder.rs:88`, or nothing.
    pub(super) fn at(self, state: &State) -> String {
        state.at_line(self.source)
    }

    /// `core 1 (dsp) at decoder.rs:88`.
    pub(super) fn by(self, state: &State) -> String {
        state.core_label(self.doer()) + &self.at(state)
    }
}
