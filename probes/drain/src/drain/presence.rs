//! When a core's memory can be believed.
//!
//! Only the first image must be there. Another's core may be off or come late, and the rest are
//! traced regardless. One that runs another build than its ELF is an error.

use std::time::Duration;

use ipcscope_model::{Absence, Drained, LinkError, Memory, Note, Tables};
use ipcscope_wire::command::Lease;
use ipcscope_wire::layout::Identity;
use ipcscope_wire::rtt::Progress;
use ipcscope_wire::tables::Status;

use super::{Core, Drain};
use crate::Error;
use crate::core::Started;
use crate::feed::Reach;
use crate::map::WRITE;
use crate::ring::Poll;

/// How long memory that does not answer is left alone. Asking may cost a probe's timeout.
const RETRY_AFTER: Duration = Duration::from_millis(100);

/// How often a later image's memory may fail before its core is taken to be off.
const STRIKES: u8 = 3;

/// An agent that is gone for longer than this is not just starting again.
const BOOT_TIME: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Presence {
    lapse: Option<Lapse>,
    absence: Option<Absence>,
    noted: Option<Absence>,
    retry_at: Duration,
    /// Since when it has shown no agent, although it had one.
    wiped_at: Option<Duration>,
    /// Its memory may be an earlier run's, so only an agent that is seen to tick counts.
    is_suspect: bool,
    /// The time that an agent stated there, when it was last looked at.
    time: Option<[u32; 2]>,
    /// Its latest status, since it was taken in.
    status: Option<Status>,
    /// How many readings in a row have made no sense.
    refusals: u8,
    /// Whether the other cores' events have gone on without it.
    is_left_behind: bool,
}

/// Why a core that was traced is not now.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lapse {
    /// So many transfers have failed, or its ring was not as it was left. A look may find it there.
    Doubted(u8),
    /// Its memory did not answer, or was not its own.
    Gone,
    /// A poll read zeros. Either the memory was wiped, or the reads cannot be believed.
    Blank,
}

/// What a core shows as it is taken in.
struct Look {
    status: Status,
    poll: Poll,
    read: u32,
    lease: Lease,
}

impl Presence {
    pub fn is_there(&self) -> bool {
        self.lapse.is_none()
    }

    /// Whether it may be traced again at the next look.
    pub fn is_doubted(&self) -> bool {
        matches!(self.lapse, Some(Lapse::Doubted(_)))
    }

    /// What is in its memory may be the previous firmware's, or an even earlier one's.
    pub fn expect_other_build(&mut self) {
        (self.time, self.retry_at) = (None, Duration::ZERO);
        self.lapse = self.lapse.map(|_| Lapse::Doubted(0));
    }

    /// Why the core is absent, if that has changed.
    fn news(&mut self) -> Option<Note> {
        if self.absence == self.noted {
            return None;
        }
        self.noted.clone_from(&self.absence);
        self.absence.clone().map(Note::Absent)
    }

    /// Has the core looked at again, and its bytes since the latest tables read again.
    pub fn doubt(&mut self) {
        self.lapse.get_or_insert(Lapse::Doubted(0));
    }

    /// Follows tables that make no sense. Once or twice, that may be the fault of the reads.
    pub fn refuse_tables(&mut self, now: Duration) {
        self.refusals = self.refusals.saturating_add(1);
        self.doubt();
        if self.refusals >= STRIKES {
            (self.lapse, self.absence) = (Some(Lapse::Gone), Some(Absence::Overwritten));
            (self.retry_at, self.is_left_behind) = (now + RETRY_AFTER, true);
        }
    }

    /// Takes an earlier run's trap out of a reading.
    pub fn vet(&mut self, tables: &mut Tables) {
        self.refusals = 0;
        let status = self.status.insert(tables.status);
        tables.trap.take_if(|trap| self.is_suspect && trap.boot != status.boot);
    }
}

impl Core {
    pub(super) fn is_traced(&self) -> bool {
        self.started.is_some() && self.presence.is_there()
    }

    pub(super) fn reach(&self) -> Reach {
        if self.is_traced() {
            Reach::Traced(self.map)
        } else if self.started.is_some() && !self.presence.is_left_behind {
            Reach::Lapsed
        } else {
            Reach::Gone
        }
    }

    /// What it gives while it is not traced.
    pub(super) fn nothing(&self) -> Drained {
        let doubted = self.started.as_ref().filter(|_| !self.presence.is_left_behind);
        Drained {
            position: self.started.as_ref().map_or(0, Started::position),
            behind: doubted.is_some(),
            run: doubted.map(|core| core.run).unwrap_or_default(),
            ..Drained::default()
        }
    }

    /// What the host has found out about it since this was last asked.
    pub(super) fn news(&mut self) -> impl Iterator<Item = Note> {
        let absence = self.presence.news();
        // Its peers' events must not be read as if it had none.
        let is_unseen = absence.is_some() && self.presence.is_left_behind;
        let gap = is_unseen.then_some(Note::Spoilt {});
        absence.into_iter().chain(self.started.as_mut().and_then(|core| core.news().or(gap)))
    }

    /// The round that was being made is lost, and with it any news.
    pub(super) fn interrupt(&mut self) {
        self.presence.noted = None;
        if self.is_traced() || self.presence.is_doubted() {
            self.presence.lapse = Some(Lapse::Doubted(0));
        }
    }

    pub(super) fn observe(&mut self, poll: Poll, read: u32) {
        match self.started.as_mut().filter(|_| self.presence.is_there()) {
            Some(_) if poll.is_blank() => self.presence.lapse = Some(Lapse::Blank),
            Some(started) if started.is_undisturbed(poll, read) => started.observe(poll),
            Some(_) => self.presence.lapse = Some(Lapse::Doubted(0)),
            None => {}
        }
    }

    /// A look has found no agent.
    fn miss(&mut self, now: Duration) {
        let presence = &mut self.presence;
        if presence.is_doubted() {
            presence.lapse = Some(Lapse::Gone);
        }
        // A loader clears the memory of a program that has ended.
        let is_cleared = self.image != 0 && presence.lapse == Some(Lapse::Blank);
        if self.started.is_some() && now >= *presence.wiped_at.get_or_insert(now) + BOOT_TIME {
            presence.is_left_behind = true;
            if !is_cleared {
                presence.absence.get_or_insert(Absence::Wiped);
            }
        }
    }

    /// Goes on without the core after `error`, unless it is of the first image. If the probe itself
    /// has failed, that image will show it.
    pub(super) fn excuse(&mut self, error: Error, now: Duration) -> Result<(), Error> {
        if self.image == 0 {
            return Err(error);
        }
        let strikes = match self.presence.lapse {
            Some(Lapse::Doubted(strikes)) => strikes + 1,
            None if self.started.is_some() => 1,
            _ => STRIKES,
        };
        let presence = &mut self.presence;
        match error {
            Error::Link(_) if strikes < STRIKES => {
                presence.lapse = Some(Lapse::Doubted(strikes));
                return Ok(());
            }
            Error::Link(_) => presence.absence = Some(Absence::Unreachable),
            // The next look tells whether that was another build, or a stand-in's own memory.
            Error::OtherFirmware => {}
            error => return Err(error),
        }
        (presence.lapse, presence.retry_at) = (Some(Lapse::Gone), now + RETRY_AFTER);
        presence.is_left_behind = true;
        Ok(())
    }
}

impl Drain {
    /// For a target that is held at reset: forgets its previous run, and takes the leases ahead,
    /// so that the first events are kept.
    pub fn prepare_for_reset(&mut self, memory: &mut dyn Memory) -> Result<(), LinkError> {
        self.from_reset = true;
        let lease = Lease::NONE.next_reader().0;
        for Core { map, image, presence, .. } in &mut self.cores {
            let written =
                map.write(memory, map.seal, 0).and_then(|()| map.write(memory, map.lease, lease));
            if *image == 0 {
                written?;
            } else {
                // RAM with no clock may keep its contents, and drop what is written.
                let found = written.and_then(|()| map.read::<u32>(memory, map.lease));
                presence.is_suspect = found.ok() != Some(lease);
            }
        }
        Ok(())
    }

    /// Has an image's cores join only once they are seen to tick, since its code is not on the chip.
    pub fn suspect(&mut self, image: usize) {
        let cores = &mut self.cores[self.images[image].1.clone()];
        cores.iter_mut().for_each(|core| core.presence.is_suspect = true);
    }

    /// What an image's agent says of its build, if any core has started it and that is the right
    /// one. It writes nothing.
    pub fn running_build(
        &mut self,
        memory: &mut impl Memory,
        image: usize,
    ) -> Result<Option<Identity>, LinkError> {
        for core in self.images[image].1.clone() {
            let identity = self.status(memory, core)?.map(|status| status.identity);
            if identity.is_some_and(|it| (self.images[image].0.is_build)(&it)) {
                return Ok(identity);
            }
        }
        Ok(None)
    }

    /// Says whether a core that was not traced now is.
    pub(super) fn admit(
        &mut self,
        memory: &mut impl Memory,
        index: usize,
        now: Duration,
    ) -> Result<bool, Error> {
        let Presence { lapse, retry_at, .. } = self.cores[index].presence;
        if now < retry_at {
            return Ok(false);
        }
        if self.cores[index].started.is_some() {
            self.forgo_tables(index);
        }
        let Some(Look { status, poll, read, lease }) = self.look(memory, index)? else {
            self.cores[index].miss(now);
            return Ok(false);
        };
        let Core { map, started, presence, .. } = &mut self.cores[index];
        let has_fallen = |old: Status| {
            status.boot < old.boot || (status.events.wrapping_sub(old.events) as i32) < 0
        };
        let mut absence = None;
        match started {
            None => {
                let is_prepared = self.from_reset && !presence.is_suspect;
                let core =
                    started.insert(Started::new(memory, map, &status, poll.progress, is_prepared)?);
                if self.from_reset && presence.is_suspect && status.boot != 0 {
                    core.ring.skip_history();
                }
            }
            Some(old)
                if old.identity != status.identity
                    || old.has_been_wiped(
                        poll,
                        read,
                        lease,
                        self.proof.leads_to(index, &status),
                    )
                    || presence.status.is_some_and(has_fallen) =>
            {
                let mut new = Started::new(memory, map, &status, poll.progress, false)?;
                new.follow(old);
                *old = new;
                self.cores[index].outbox.begin_again();
            }
            Some(core) => {
                let has_carried_on = core.precedes(poll.progress)
                    && presence
                        .status
                        .is_some_and(|it| it.boot == status.boot && it.events <= status.events);
                if lapse == Some(Lapse::Blank) && has_carried_on {
                    absence = Some(Absence::ReadsZero);
                }
                core.resume(self.backlog.end(index), poll, read);
                if presence.is_left_behind {
                    core.skip_to_present();
                }
            }
        }
        let presence = &mut self.cores[index].presence;
        (presence.lapse, presence.absence, presence.wiped_at) = (None, absence, None);
        (presence.status, presence.is_left_behind) = (Some(status), false);
        Ok(true)
    }

    /// `None` unless the core's own agent was there throughout.
    fn look(&mut self, memory: &mut impl Memory, index: usize) -> Result<Option<Look>, Error> {
        let Some(status) = self.own_status(memory, index)? else { return Ok(None) };
        let map = &self.cores[index].map;
        let lease = Lease(map.read(memory, map.lease)?);
        let [write, read, flags]: [u32; 3] = map.read(memory, map.up + WRITE)?;
        let poll = Poll { write, progress: Progress(flags) };
        let is_there = !poll.is_blank() && map.read::<u32>(memory, map.seal)? == Status::SEAL;
        Ok(is_there.then_some(Look { status, poll, read, lease }))
    }

    /// That of whichever build has started its agent there.
    fn status(&self, memory: &mut impl Memory, core: usize) -> Result<Option<Status>, LinkError> {
        let map = &self.cores[core].map;
        if map.read::<u32>(memory, map.seal)? != Status::SEAL {
            return Ok(None);
        }
        let status: Status = map.read(memory, map.status)?;
        Ok((status.seal == Status::SEAL).then_some(status))
    }

    /// What another build has merely left behind is ignored, but one that runs is an error.
    fn own_status(
        &mut self,
        memory: &mut impl Memory,
        core: usize,
    ) -> Result<Option<Status>, Error> {
        let status = self.status(memory, core)?;
        let Core { image, started, presence, .. } = &mut self.cores[core];
        if presence.absence == Some(Absence::Unreachable) {
            presence.absence = Some(Absence::NotStarted);
        }
        let Some(status) = status else { return Ok(None) };
        let has_ticked = presence.time.replace(status.time).is_some_and(|it| it != status.time);
        if (self.images[*image].0.is_build)(&status.identity) {
            return Ok((has_ticked || !presence.is_suspect).then_some(status));
        }
        // A core that stands in for another sees its own memory where each has some.
        if *image != 0 && (self.images[0].0.is_build)(&status.identity) {
            presence.absence = Some(Absence::Unreachable);
            return Ok(None);
        }
        let is_build = &mut self.images[*image].0.is_build;
        let has_run = started.as_ref().is_some_and(|started| is_build(&started.identity));
        if has_run && *image == 0 {
            return Err(Error::OtherFirmware);
        }
        // Before a start from reset, every seal was cleared.
        if has_ticked || has_run || self.from_reset && !presence.is_suspect {
            return Err(Error::WrongElf { core, elf: self.images[*image].0.name.clone() });
        }
        Ok(None)
    }
}
