//! Going on after the link has failed, or the firmware has been replaced.

use std::time::Duration;

use ipcscope_model::{CommandError, Drained, LinkError, Memory, Note, Outage, Round};

use super::{Core, Drain};
use crate::Error;

/// An agent that runs is heard several times in this.
const SILENCE: Duration = Duration::from_millis(200);

/// How often the code of a silent chip is looked at.
const CODE_PERIOD: Duration = Duration::from_secs(2);

impl Drain {
    /// Follows an error. What had not been passed on is read again, once each core has shown that
    /// it has not started afresh meanwhile.
    pub fn interrupt(&mut self) {
        self.just_polled = None;
        self.be_patient();
        for index in 0..self.cores.len() {
            self.cores[index].interrupt();
            if self.cores[index].started.is_some() {
                self.forgo_tables(index);
            }
        }
    }

    /// Has a round say that the chip is out of sight since `since`. The next that a visit makes
    /// says that this is over.
    pub fn note_outage(&mut self, outage: Outage, since: Duration) {
        // Only the firmware's ELF ends the other.
        if self.outage == Some(outage) || self.outage == Some(Outage::Firmware) {
            return;
        }
        self.outage = Some(outage);
        // A core that has just been given up must have its gap before this round lets others pass.
        let told = |core: &mut Core| Drained { notes: core.news().collect(), ..core.nothing() };
        let mut cores = Vec::from_iter(self.cores.iter_mut().map(told));
        cores.iter_mut().take(1).for_each(|first| first.notes.push(Note::Outage(Some(outage))));
        self.backlog.push(Round { host_time: since, polls: 1, cores, ..Round::default() }, 0);
    }

    /// Goes on with the agents of `next`, whose images have as many cores as these. The commands
    /// that were meant for the old firmware fail.
    pub fn succeed(&mut self, next: Self) {
        (self.images, self.from_reset) = (next.images, false);
        for (core, new) in self.cores.iter_mut().zip(next.cores) {
            core.map = new.map;
            core.presence.expect_other_build();
            while !core.outbox.is_empty() {
                core.outbox.give_up();
            }
        }
        self.feeds.drain(..).for_each(|feed| feed.fail(CommandError::NoAnswer));
    }

    /// Other firmware may keep its agent elsewhere, and leave this one's memory as if it had hung.
    /// So the code is looked at after an outage, and while the first image is silent.
    pub(super) fn check_code(
        &mut self,
        memory: &mut impl Memory,
        now: Duration,
    ) -> Result<(), Error> {
        if self.outage.is_none() && self.code_due.is_none_or(|due| now < due) {
            return Ok(());
        }
        let (agent, cores) = &mut self.images[0];
        let started = self.cores[cores.clone()].iter().find_map(|core| core.started.as_ref());
        let Some((is_loaded, core)) = agent.is_loaded.as_mut().zip(started) else { return Ok(()) };
        let period = match is_loaded(&mut Lit(memory), &core.identity) {
            Ok(true) => CODE_PERIOD,
            Ok(false) => return Err(Error::OtherFirmware),
            // That says nothing, and the visit will show a link that is down.
            Err(_) => SILENCE,
        };
        self.code_due = Some(now + period);
        Ok(())
    }

    /// Takes in a round that a visit has made.
    pub(super) fn note_visit(&mut self, round: &mut Round) {
        let Some((_, first_image)) = self.images.first() else { return };
        if round.cores[first_image.clone()].iter().any(|core| !core.bytes.is_empty()) {
            self.code_due = Some(round.host_time + SILENCE);
        }
        if self.outage.take().is_some() {
            self.be_patient();
            round.cores[0].notes.push(Note::Outage(None));
        }
    }
}

/// Memory in which a read of nothing but zeros fails, as it may be of a chip that sleeps.
struct Lit<'a, M>(&'a mut M);

impl<M: Memory> Memory for Lit<'_, M> {
    fn read(&mut self, core: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        self.0.read(core, address, words)?;
        match words.iter().any(|&word| word != 0) {
            true => Ok(()),
            false => Err(LinkError { address, source: "it reads as zeros".into() }),
        }
    }

    fn write(&mut self, core: usize, address: u32, words: &[u32]) -> Result<(), LinkError> {
        self.0.write(core, address, words)
    }
}
