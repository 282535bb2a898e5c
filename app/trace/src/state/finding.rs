//! Something that is wrong, in words.

use ipcscope_model::{ChannelId, SourceId};

use super::State;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The firmware has a bug.
    Error,
    /// Something needs attention.
    Warning,
}

impl Severity {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// Something that is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Its name, such as `trap`.
    pub kind: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// One sentence, safe to print.
    pub message: String,
    /// When it happened, or was first seen.
    pub time_ns: u64,
    /// The index of the core.
    pub core: usize,
    /// The channel that it is about.
    pub channel: Option<ChannelId>,
    /// The line that it is about.
    pub source: Option<SourceId>,
}

impl Finding {
    pub(super) const TRAP: &str = "trap";

    /// For a trap, the lines of its backtrace.
    pub fn backtrace(&self, state: &State) -> Vec<String> {
        let first = state.traps.partition_point(|trap| trap.time_ns < self.time_ns);
        let mut traps = state.traps[first..].iter().take_while(|it| it.time_ns == self.time_ns);
        let trap = traps.find(|trap| self.kind == Self::TRAP && trap.sentence == self.message);
        trap.and_then(|trap| Some(trap.backtrace.as_ref()?.lines())).unwrap_or_default()
    }
}
