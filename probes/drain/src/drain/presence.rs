//! When a core's memory can be believed.
//!
//! Only the first image must be there. Another's core may be off or come late, and the rest are
//! traced regardless. One that runs another build than its ELF is an error.

mod admission;

use std::time::Duration;

use ipcscope_model::{Absence, Drained, Note, Tables};
use ipcscope_wire::tables::Status;

use super::Core;
use crate::Error;
use crate::core::Started;
use crate::feed::Reach;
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

    /// Whether its latest tables were refused, and no round has yet said why.
    pub fn is_on_trial(&self) -> bool {
        self.refusals != 0 && self.noted.is_none()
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
        let Some(started) = self.started.as_mut().filter(|_| self.presence.is_there()) else {
            return;
        };
        if poll.is_blank() {
            self.presence.lapse = Some(Lapse::Blank);
        } else if !started.accept(poll, read) {
            self.presence.doubt();
        }
    }

    /// A look has found no agent.
    fn miss(&mut self, now: Duration) {
        let presence = &mut self.presence;
        if presence.is_doubted() {
            presence.lapse = self.started.is_some().then_some(Lapse::Gone);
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
            None => 1,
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
