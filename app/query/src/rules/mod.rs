//! Rules: what must hold of a whole trace.

#![allow(unused_variables)]

use ipcscope_model::Event;
use ipcscope_trace::State;
use ipcscope_verdict::{Outcome, Source};

use crate::Error;

/// The rules of one file, and what they have seen of one trace. Each trace needs its own clone.
#[derive(Clone, Debug)]
pub struct Rules {}

/// How a rule stands while the trace still grows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    /// What it would be if the trace ended here.
    pub outcome: Outcome,
    /// Whether no later event can change its verdict.
    pub is_settled: bool,
}

impl Rules {
    /// Finds every mistake that can be found without a trace.
    pub fn parse(source: &Source) -> Result<Self, Error> {
        todo!()
    }

    /// Sees each event with the state after it.
    #[inline]
    pub fn observe(&mut self, state: &State, event: &Event) {}

    /// A live trace calls it after each round, for what comes with no event, such as a deadline's passing.
    /// An error is a mistake in a rule that no later event can put right.
    pub fn catch_up(&mut self, state: &State) -> Result<(), Error> {
        todo!()
    }

    /// A mistake in a rule that the trace has shown, and that no later event can put right.
    pub fn check(&self) -> Result<(), Error> {
        todo!()
    }

    /// Whether a rule has failed for good. It costs little.
    pub fn is_violated(&self) -> bool {
        todo!()
    }

    /// How each rule stands. It is meant to be called a few times a second.
    pub fn standings(&self, state: &State) -> Vec<Standing> {
        todo!()
    }

    /// The verdicts on a finished trace. An error is a name that never appeared.
    pub fn finish(&mut self, state: &State, is_truncated: bool) -> Result<Vec<Outcome>, Error> {
        todo!()
    }
}
