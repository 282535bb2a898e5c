//! A filter that sees a whole trace go by.

use ipcscope_model::Event;
use ipcscope_trace::{State, Subject};

use crate::{Error, Filter, Truth};

/// Tests each event in turn, counts the answers, and looks out for a mistake in the filter.
#[derive(Clone, Debug)]
pub struct Sieve {
    /// What it tests with.
    pub filter: Filter,
    seen: u64,
    passed: u64,
    unknown: u64,
    mistake: Option<Error>,
}

impl Sieve {
    /// One that has seen nothing yet.
    pub fn new(filter: Filter) -> Self {
        Self { filter, seen: 0, passed: 0, unknown: 0, mistake: None }
    }

    /// Whether `event` is known to match. `state` is the one just after it.
    #[inline]
    pub fn passes(&mut self, state: &State, event: &Event) -> bool {
        self.seen += 1;
        // Often at first, when most channels are made, and at no cost to a long trace.
        if self.seen & (self.seen - 1) == 0 {
            self.look(state);
        }
        let truth = self.filter.test(state, event);
        self.passed += u64::from(truth == Truth::Yes);
        self.unknown += u64::from(truth == Truth::Unknown);
        truth == Truth::Yes
    }

    #[cold]
    fn look(&mut self, state: &State) {
        self.mistake = self.filter.check_certain(state).err();
    }

    /// What [`Filter::check_certain`] last said.
    pub fn check(&self) -> Result<(), Error> {
        self.mistake.clone().map_or(Ok(()), Err)
    }

    /// How many events have matched.
    pub fn passed(&self) -> u64 {
        self.passed
    }

    /// Clauses that say why matches may have been missed, apart from gaps.
    pub fn doubts(&self, state: &State) -> Vec<String> {
        const WHY: &str = "the trace lacks what the filter asks about, such as uncaptured bytes";
        let unknown = match self.unknown {
            0 => None,
            1 => Some(format!("1 event may or may not match, since {WHY}")),
            many => Some(format!("{many} events may or may not match, since {WHY}")),
        };
        let mut channels = self.filter.channels(state).map(Subject::Channel);
        let muted = channels.find(|&channel| state.is_muted(channel));
        let muted = muted.map(|channel| format!("`{}` is muted", state.name(channel)));
        unknown.into_iter().chain(muted).collect()
    }
}
