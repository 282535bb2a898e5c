//! Something that is wrong, in words.

use ipcscope_model::{ChannelId, MessageId, Nanos, SourceId};
use serde::{Deserialize, Serialize};

use super::{FindingKind, Severity};
use crate::{State, Subject, Trap};

/// Something that is wrong. All its text is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// What sort of thing.
    pub kind: FindingKind,
    /// How much it matters.
    pub severity: Severity,
    /// One sentence, with the real names.
    pub message: String,
    /// What to try. Empty if the message says so itself.
    pub fix: String,
    /// The events that prove it, oldest first.
    pub evidence: Vec<Clue>,
    /// Lines that are shown as they are, such as a cycle of waits.
    pub figure: Vec<String>,
    /// When it was first found.
    pub time_ns: u64,
    /// When it last happened.
    pub last_ns: u64,
    /// When it was last known to hold, which is later if it is a condition that lasts.
    pub held_ns: u64,
    /// How often it has happened.
    pub count: u64,
    /// The index of the core.
    pub core: usize,
    /// What it is about.
    pub subject: Subject,
    /// That, if it is a channel, or else the channel that it most concerns.
    pub channel: Option<ChannelId>,
    /// The line that it is about.
    pub source: Option<SourceId>,
    /// The finding that it only follows from, by its place in the state's list.
    pub cause: Option<usize>,
}

/// An event that a finding rests on, or what a table still says of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clue {
    /// When it happened, which may be before the trace began.
    pub time_ns: i64,
    /// The index of its core.
    pub core: usize,
    /// What the core did, as in ``took buffer 3 of `frames` ``.
    pub text: String,
    /// The message that it is about.
    pub message: Option<MessageId>,
    /// The line that did it.
    pub source: Option<SourceId>,
}

impl Clue {
    pub(super) fn of_core(time_ns: i64, core: usize, text: String) -> Self {
        Self { time_ns, core, text, message: None, source: None }
    }

    pub(super) fn about(self, message: Option<MessageId>) -> Self {
        Self { message, ..self }
    }

    /// When, which core, what and where, on one line.
    pub fn words(&self, state: &State) -> String {
        let time = Nanos(self.time_ns.unsigned_abs());
        let when =
            if self.time_ns < 0 { format!("{time} before the trace") } else { time.to_string() };
        let source = self.source.map(|id| state.sources[id.index()].to_string());
        let source = source.filter(|source| !self.text.contains(source));
        let source = source.map(|source| format!(", at {source}")).unwrap_or_default();
        format!("{when}: {} {}{source}", state.core_label(self.core), self.text)
    }
}

impl Finding {
    /// For a trap, the first of those that it counts.
    pub fn trap<'a>(&self, state: &'a State) -> Option<&'a Trap> {
        let first = state.traps.partition_point(|trap| trap.time_ns < self.time_ns);
        let mut traps = state.traps[first..].iter().take_while(|it| it.time_ns == self.time_ns);
        traps.find(|trap| self.kind == FindingKind::Trap && trap.sentence == self.message)
    }

    /// For a trap, the lines of its backtrace.
    pub fn backtrace(&self, state: &State) -> Vec<String> {
        self.trap(state).and_then(|trap| Some(trap.backtrace.as_ref()?.lines())).unwrap_or_default()
    }
}
