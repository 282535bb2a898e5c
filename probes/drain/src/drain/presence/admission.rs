//! Looking at a core that is not traced, and taking it in: anew, afresh, or where it left off.

use std::time::Duration;

use ipcscope_model::{Absence, LinkError, Memory};
use ipcscope_wire::command::Lease;
use ipcscope_wire::layout::Identity;
use ipcscope_wire::rtt::Progress;
use ipcscope_wire::tables::Status;

use super::{Lapse, Presence};
use crate::Error;
use crate::core::Started;
use crate::drain::{Core, Drain};
use crate::feed::Reach;
use crate::map::WRITE;
use crate::ring::Poll;

/// What a core shows as it is taken in.
struct Look {
    status: Status,
    poll: Poll,
    read: u32,
    lease: Lease,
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
    pub(in crate::drain) fn admit(
        &mut self,
        memory: &mut impl Memory,
        index: usize,
        now: Duration,
    ) -> Result<bool, Error> {
        let Presence { lapse, retry_at, .. } = self.cores[index].presence;
        // An earlier core may be starting again, which must show before this one's new run does.
        let is_lapsed = |core: &Core| matches!(core.reach(), Reach::Lapsed);
        if now < retry_at || self.cores[..index].iter().any(is_lapsed) {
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
        // Nothing tells whether it is still the same run, and nothing rests on that yet.
        started.take_if(|it| !it.is_marked() && it.position() == 0);
        match started {
            None => {
                let is_prepared = self.from_reset && !presence.is_suspect;
                let core = started.insert(Started::new(
                    memory,
                    map,
                    &status,
                    poll.progress,
                    read,
                    is_prepared,
                )?);
                if self.from_reset && presence.is_suspect && status.boot != 0 {
                    core.ring.skip_history();
                }
            }
            Some(old)
                if !old.is_marked()
                    || old.identity != status.identity
                    || old.has_been_wiped(
                        poll,
                        read,
                        lease,
                        self.proof.leads_to(index, &status),
                    )
                    || presence.status.is_some_and(has_fallen) =>
            {
                let mut new = Started::new(memory, map, &status, poll.progress, read, false)?;
                new.follow(old);
                *old = new;
                self.cores[index].outbox.begin_again();
                // Those that were given up may be back too, and would be shown late.
                self.cores.iter_mut().for_each(|core| core.presence.retry_at = Duration::ZERO);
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
