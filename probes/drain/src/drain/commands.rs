//! The commands that go the other way.

use std::sync::mpsc::Sender;
use std::sync::{Mutex, Weak};
use std::time::Duration;

use ipcscope_model::{Command, LinkError, Memory};

use super::Drain;
use crate::Error;
use crate::feed::{self, Feed, Schedule, Turn};
use crate::outbox::{Outcome, largest_message};

impl Drain {
    /// Queues a command for its core.
    pub fn send(&mut self, command: Command, outcome: Sender<Outcome>) {
        self.cores[command.core].outbox.push(command, outcome);
    }

    /// Sends each command of `schedule` once it is due and the one before has been carried out. It
    /// stops at a failure, and once `progress` has been dropped.
    pub fn feed(&mut self, schedule: Schedule, progress: Weak<Mutex<feed::Progress>>) {
        self.feeds.push(Feed::new(schedule, progress));
    }

    /// As [`Drain::send`], for a message whose loss its reader makes up for. It has no outcome,
    /// and a later one for the same channel may replace it.
    pub fn post(&mut self, command: Command) {
        self.cores[command.core].outbox.post(command);
    }

    /// Gives each command under way its full time again, as is due while a core is halted.
    pub fn be_patient(&mut self) {
        self.cores.iter_mut().for_each(|core| core.outbox.be_patient());
    }

    /// The longest message that each core's agent takes.
    pub fn largest_messages(&self) -> Vec<usize> {
        self.cores.iter().map(|core| largest_message(&core.map)).collect()
    }

    /// Queues the commands that are due, and gives the time until the next is.
    pub(super) fn advance_feeds(
        &mut self,
        memory: &mut impl Memory,
    ) -> Result<Duration, LinkError> {
        let mut soonest = Ok(Duration::MAX);
        for mut feed in std::mem::take(&mut self.feeds) {
            match feed.advance(memory, |core| self.cores[core].reach()) {
                Ok(Turn::Send(command, outcome)) => self.send(command, outcome),
                Ok(Turn::Wait(time)) => soonest = soonest.map(|soonest| time.min(soonest)),
                Ok(Turn::Done) => continue,
                Err(error) => soonest = Err(error),
            }
            self.feeds.push(feed);
        }
        soonest
    }

    pub(super) fn carry_commands(
        &mut self,
        memory: &mut impl Memory,
        now: Duration,
    ) -> Result<(), Error> {
        for core in self.cores.iter_mut().filter(|core| !core.outbox.is_empty()) {
            if core.presence.is_doubted() {
                continue;
            } else if !core.is_traced() {
                core.outbox.give_up();
            } else if let Err(error) = core.outbox.advance(memory, &core.map, now) {
                core.excuse(error.into(), now)?;
            }
        }
        Ok(())
    }
}
