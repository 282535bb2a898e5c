//! A filter that sees a whole trace go by.

use ipcscope_model::Event;
use ipcscope_trace::State;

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

    /// A clause about the events of which it could not tell, if there were any.
    pub fn doubt(&self) -> Option<String> {
        let events = match self.unknown {
            0 => return None,
            1 => "1 event".into(),
            many => format!("{many} events"),
        };
        Some(format!(
            "{events} may or may not match, since the trace lacks what the filter asks about, such as a payload that was not captured"
        ))
    }
}
