//! Puts a core's halts into the trace, each after the events that came before it.

use std::collections::VecDeque;
use std::time::Duration;

use ipcscope_model::control::{Cause, Stop};
use ipcscope_model::{Drained, Note, RunState};

/// How many entries may wait for the trace to begin.
const MAX_HELD: usize = 256;

#[derive(Default)]
pub struct Ledger {
    /// With the host's time by which each had happened.
    entries: VecDeque<(Duration, Entry)>,
    is_halted: bool,
    /// The latest round has a stop, which the trace gives out only after the next.
    is_unconfirmed: bool,
}

pub enum Entry {
    Stop(Stop),
    Resume,
}

impl Entry {
    fn is_stop(&self) -> bool {
        matches!(self, Self::Stop(_))
    }
}

impl Ledger {
    pub fn push(&mut self, now: Duration, entry: Entry) {
        self.entries.push_back((now, entry));
    }

    /// Whether the trace has every stop.
    pub fn is_written(&self) -> bool {
        !self.is_unconfirmed && !self.entries.iter().any(|it| it.1.is_stop())
    }

    /// Takes the drain's word for a core that the debugger has left alone so far.
    pub fn follow(&mut self, drained: &Drained) {
        self.is_halted = drained.run == RunState::Halted;
    }

    /// Adds what had happened before the round at `host_time` began. A stop waits until the trace
    /// `has_time`: it takes the time of its core's latest event, so it must not be the first.
    pub fn annotate(&mut self, host_time: Duration, has_time: bool, drained: &mut Drained) {
        self.is_unconfirmed = false;
        // A busy core may be behind for good, and its boot must not be taken for the firmware's doing.
        let is_reset =
            |it: &(_, Entry)| matches!(&it.1, Entry::Stop(it) if it.cause == Cause::Reset);
        let has_place = !drained.behind || self.entries.iter().any(is_reset);
        let may_stop = has_place && (has_time || self.entries.len() > MAX_HELD);
        // A round has stops, which end it, or a resume, which begins it.
        while let Some((_, Entry::Stop(stop))) =
            self.entries.pop_front_if(|it| it.0 <= host_time && may_stop && it.1.is_stop())
        {
            (self.is_halted, self.is_unconfirmed) = (true, true);
            drained.notes.push(Note::Stop(stop));
        }
        let resumes = |it: &mut (Duration, Entry)| it.0 <= host_time && !it.1.is_stop();
        while !self.is_unconfirmed && self.entries.pop_front_if(resumes).is_some() {
            self.is_halted = false;
        }
        // The drain looks seldom, and may catch a halt that is only passing.
        drained.run = match drained.run {
            _ if self.is_halted => RunState::Halted,
            RunState::Halted => RunState::Running,
            run => run,
        };
    }
}
