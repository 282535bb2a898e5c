//! Puts a core's halts into the trace, each after the events that came before it.

use std::collections::VecDeque;
use std::time::Duration;

use ipcscope_model::control::Stop;
use ipcscope_model::{Drained, Note, RunState};

#[derive(Default)]
pub struct Ledger {
    /// With the host's time by which each had happened.
    entries: VecDeque<(Duration, Entry)>,
    is_halted: bool,
}

pub enum Entry {
    Stop(Stop),
    Resume,
    /// Anything else that belongs among the core's events.
    Note(Note),
}

impl Ledger {
    pub fn push(&mut self, now: Duration, entry: Entry) {
        self.entries.push_back((now, entry));
    }

    pub fn is_written(&self) -> bool {
        self.entries.is_empty()
    }

    /// Adds what had happened before the round at `host_time` began.
    pub fn annotate(&mut self, host_time: Duration, drained: &mut Drained) {
        let is_due = |(time, _): &mut (Duration, Entry)| *time <= host_time && !drained.behind;
        while let Some((_, entry)) = self.entries.pop_front_if(is_due) {
            let was_halted = self.is_halted;
            match entry {
                Entry::Stop(stop) => {
                    self.is_halted = true;
                    drained.notes.push(Note::Stop(stop));
                }
                Entry::Resume => self.is_halted = false,
                Entry::Note(note) => drained.notes.push(note),
            }
            // A round says only how the core is at its end.
            if self.is_halted != was_halted {
                break;
            }
        }
        // The drain looks seldom, and may catch a halt that is only passing.
        drained.run = match drained.run {
            _ if self.is_halted => RunState::Halted,
            RunState::Halted => RunState::Running,
            run => run,
        };
    }
}
