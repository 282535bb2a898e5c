//! What the host has told this core. It lasts as long as that reader's lease.
//!
//! Only a tick changes it. Each point keeps a digest, so that no event searches it.
#![allow(unsafe_code)]

use bytemuck::Pod;
use ipcscope_wire::record::Kind;
use ipcscope_wire::setting::Tuning;
use ipcscope_wire::tables;
use ipcscope_wire::vocabulary::{Class, Op, Refusal};

use crate::breakpoint::Breakpoints;
use crate::divert::Diversion;
use crate::faults::Faults;
use crate::slot::{Slot, Told};
use crate::state::State;
use crate::stream::Step;
use crate::tracer::Tracer;
use crate::tuning::Tunings;

#[repr(C)]
pub(crate) struct Settings {
    /// Where an event goes if something is due at it.
    pub(crate) diversion: Option<Diversion>,
    /// Whether any were given since they were last forgotten.
    pub(crate) is_in_use: bool,
    /// The reader that gave them.
    reader: Option<u8>,
    /// They were forgotten, and no reader has been told.
    loss_is_unsaid: bool,
    /// Rises at each change, so that whatever a tick interrupts can tell.
    pub(crate) revision: u32,
    pub(crate) tunings: Tunings,
    pub(crate) breakpoints: Breakpoints,
    pub(crate) faults: Faults,
}

impl Settings {
    pub(crate) const NONE: Self = Self {
        diversion: None,
        is_in_use: false,
        reader: None,
        loss_is_unsaid: false,
        revision: 0,
        tunings: bytemuck::zeroed(),
        breakpoints: bytemuck::zeroed(),
        faults: bytemuck::zeroed(),
    };

    #[inline(always)]
    pub(crate) fn need_keeping(&self) -> bool {
        self.is_in_use || self.loss_is_unsaid
    }
}

/// The `T` at the start of a command's body, and the rest.
#[inline(always)]
pub(crate) fn leading<T: Pod>(body: &[u8]) -> Result<(T, &[u8]), Refusal> {
    let (first, rest) = body.split_at_checked(size_of::<T>()).ok_or(Refusal::WrongSize)?;
    Ok((bytemuck::try_pod_read_unaligned(first).map_err(|_| Refusal::WrongSize)?, rest))
}

/// The class and the key whose tuning a point follows. Sleep is as a task that has none of its own.
#[inline(always)]
fn tuned_as(binding: &tables::Binding) -> (u8, u32) {
    match binding.op == Op::Idle as u8 {
        true => (Class::Task as u8, u32::MAX),
        false => (binding.class, binding.key),
    }
}

impl Tracer {
    #[inline(always)]
    pub(crate) fn change_settings<R>(self, change: impl FnOnce(&mut Settings) -> R) -> R {
        self.with(|state| {
            let settings = &mut state.inbox.settings;
            if !settings.is_in_use {
                (settings.is_in_use, settings.reader) = (true, state.lease.reader());
            }
            settings.revision = settings.revision.wrapping_add(1);
            change(settings)
        })
    }

    /// Forgets the settings of a reader that has gone, and tells the present one what holds.
    #[inline(never)]
    pub(crate) fn keep_settings(self) {
        if self.with(State::forget_stale_settings) {
            self.apply_settings_to(None);
        }
        while self.with(State::step_say_settings) == Step::Again {}
    }

    /// Brings the points with `key`, or all points, into line with the settings.
    #[inline(never)]
    pub(crate) fn apply_settings_to(self, key: Option<u32>) {
        for index in 0..self.with(|state| state.status.points) {
            if key.is_none_or(|key| self.with_slot(index, |_, slot| slot.entry.binding.key == key))
            {
                self.apply_settings(index);
            }
        }
    }

    /// The same for the point at `index`, if there is one.
    #[inline(never)]
    pub(crate) fn apply_settings(self, index: u16) {
        let is_open = self.with(|state| index < state.status.points);
        while is_open && !self.try_apply_settings(index) {}
    }

    /// Fails if a tick changes the settings meanwhile.
    #[inline(always)]
    fn try_apply_settings(self, index: u16) -> bool {
        let (revision, (class, key), breakpoints) = self.with_slot(index, |state, slot| {
            let (settings, binding) = (&state.inbox.settings, &slot.entry.binding);
            (settings.revision, tuned_as(binding), settings.breakpoints.on(binding))
        });
        let Tuning { flags, bytes, .. } = self.tuning(class, key);
        self.with_slot(index, |state, slot| {
            if state.inbox.settings.revision != revision {
                return false;
            }
            slot.told = Told { bytes, flags: flags & !Tuning::MUTES, breakpoints };
            slot.due &= Slot::CUT | breakpoints;
            let is_muted = flags & Tuning::MUTES != 0;
            if is_muted != (slot.entry.filtered & tables::Point::BY_HOST != 0) {
                state.filter(slot, tables::Point::BY_HOST, is_muted);
            }
            state.divert_untested(slot);
            true
        })
    }

    /// `index` is of a slot in use.
    #[inline(always)]
    fn with_slot<R>(self, index: u16, body: impl FnOnce(&mut State, &mut Slot) -> R) -> R {
        self.with(|state| {
            // SAFETY: a slot in use, of this core, with interrupts masked.
            let slot = unsafe { &mut *state.slots.at(index) };
            body(state, slot)
        })
    }
}

impl State {
    /// Says whether there were any.
    fn forget_stale_settings(&mut self) -> bool {
        let (settings, reader) = (&mut self.inbox.settings, self.lease.reader());
        let are_stale = settings.is_in_use && (reader.is_none() || reader != settings.reader);
        if are_stale {
            (settings.is_in_use, settings.loss_is_unsaid) = (false, true);
            settings.revision = settings.revision.wrapping_add(1);
            settings.tunings.clear();
            settings.breakpoints.clear();
            settings.faults.clear();
        }
        are_stale
    }

    /// A step towards the reader knowing what holds. A full ring leaves that to a later tick.
    fn step_say_settings(&mut self) -> Step {
        if !self.lease.is_fresh() {
            return Step::Done;
        }
        if !self.inbox.settings.loss_is_unsaid {
            return self.step_say_tunings();
        }
        match self.step_loose_note(Kind::Forgot, &[]) {
            Step::Done => self.inbox.settings.loss_is_unsaid = false,
            unfinished => return unfinished,
        }
        Step::Again
    }
}
