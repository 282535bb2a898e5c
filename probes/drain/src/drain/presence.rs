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
use crate::map::WRITE;
use crate::ring::Poll;

/// How long memory that does not answer is left alone. Asking may cost a probe's timeout.
const RETRY_AFTER: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Presence {
    lapse: Option<Lapse>,
    absence: Option<Absence>,
    noted: Option<Absence>,
    retry_at: Duration,
    /// Its memory may be an earlier run's, so only an agent that is seen to tick counts.
    is_suspect: bool,
    /// The time that an agent stated there, when it was last looked at.
    time: Option<[u32; 2]>,
    /// Its latest status, since it was taken in.
    status: Option<Status>,
}

/// Why a core that was traced is not now.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lapse {
    /// Its memory did not answer, or was not its own.
    Gone,
    /// A poll read zeros. Either the memory was wiped, or the reads cannot be believed.
    Blank,
    ForGood,
}

impl Presence {
    pub fn is_there(&self) -> bool {
        self.lapse.is_none()
    }

    /// Why the core is absent, if that has changed.
    pub fn news(&mut self) -> Option<Note> {
        if self.absence == self.noted {
            return None;
        }
        self.noted.clone_from(&self.absence);
        self.absence.clone().map(Note::Absent)
    }

    /// Takes an earlier run's trap out of a reading.
    pub fn vet(&mut self, tables: &mut Tables) {
        let status = self.status.insert(tables.status);
        tables.trap.take_if(|trap| self.is_suspect && trap.boot != status.boot);
    }
}

impl Core {
    pub(super) fn is_traced(&self) -> bool {
        self.started.is_some() && self.presence.is_there()
    }

    /// What it gives while it is not traced.
    pub(super) fn nothing(&self) -> Drained {
        Drained {
            position: self.started.as_ref().map_or(0, Started::position),
            ..Drained::default()
        }
    }

    pub(super) fn observe(&mut self, poll: Poll) {
        match self.started.as_mut().filter(|_| self.presence.is_there()) {
            Some(_) if poll.is_blank() => self.presence.lapse = Some(Lapse::Blank),
            Some(started) => started.observe(poll),
            None => {}
        }
    }

    /// Goes on without the core after `error`, unless it is of the first image. If the probe itself
    /// has failed, that image will show it.
    pub(super) fn excuse(&mut self, error: Error, now: Duration) -> Result<(), Error> {
        if self.image == 0 {
            return Err(error);
        }
        let presence = &mut self.presence;
        match error {
            _ if presence.lapse == Some(Lapse::ForGood) => return Ok(()),
            Error::Link(_) => presence.absence = Some(Absence::Unreachable),
            // The next look tells whether that was another build, or a stand-in's own memory.
            Error::OtherFirmware => {}
            error => return Err(error),
        }
        (presence.lapse, presence.retry_at) = (Some(Lapse::Gone), now + RETRY_AFTER);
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
        if lapse == Some(Lapse::ForGood) || now < retry_at {
            return Ok(false);
        }
        let Some(status) = self.own_status(memory, index)? else { return Ok(false) };
        let Core { map, started, presence, .. } = &mut self.cores[index];
        let [write, _, flags]: [u32; 3] = map.read(memory, map.up + WRITE)?;
        let poll = Poll { write, progress: Progress(flags) };
        match started {
            _ if poll.is_blank() => return Ok(false),
            None => {
                let is_prepared = self.from_reset && !presence.is_suspect;
                let core =
                    started.insert(Started::new(memory, map, &status, poll.progress, is_prepared)?);
                if self.from_reset && presence.is_suspect && status.boot != 0 {
                    core.ring.skip_history();
                }
            }
            Some(core) => {
                let has_carried_on = core.precedes(poll.progress)
                    && presence
                        .status
                        .is_some_and(|it| it.boot == status.boot && it.events <= status.events);
                if lapse == Some(Lapse::Blank) && has_carried_on {
                    // Zeros among the ring's bytes would pass for events.
                    (presence.lapse, presence.absence) =
                        (Some(Lapse::ForGood), Some(Absence::ReadsZero));
                    return Ok(false);
                }
                core.ask_for_tables();
            }
        }
        (presence.lapse, presence.absence, presence.status) = (None, None, Some(status));
        Ok(true)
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
        if started.is_some() && *image == 0 {
            return Err(Error::OtherFirmware);
        }
        // Before a start from reset, every seal was cleared.
        if has_ticked || started.is_some() || self.from_reset && !presence.is_suspect {
            return Err(Error::WrongElf { core, elf: self.images[*image].0.name.clone() });
        }
        Ok(None)
    }
}
