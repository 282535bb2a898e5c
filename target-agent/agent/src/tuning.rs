//! The objects whose capture or filter the host has changed.

use bytemuck::{Pod, Zeroable};
use ipcscope_wire::record::Kind;
use ipcscope_wire::setting::{MAX_TUNINGS, Tuning};
use ipcscope_wire::vocabulary::Refusal;

use crate::settings::leading;
use crate::state::State;
use crate::stream::Step;
use crate::tracer::Tracer;

/// A set of entries has a bit for each.
const _: () = assert!(MAX_TUNINGS == u32::BITS as usize);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Tunings {
    /// The entries that change anything.
    active: u32,
    /// Those that the stream has yet to show. They keep their places until it has.
    unsaid: u32,
    entries: [Entry; MAX_TUNINGS],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    key: u32,
    tuning: Tuning,
}

impl Tunings {
    pub(crate) fn clear(&mut self) {
        (self.active, self.unsaid) = (0, 0);
    }

    fn taken(&self) -> u32 {
        self.active | self.unsaid
    }
}

fn first(entries: u32) -> Option<usize> {
    (entries != 0).then_some(entries.trailing_zeros() as usize % MAX_TUNINGS)
}

impl Tracer {
    /// Carries out a [`Request::Tune`](ipcscope_wire::command::Request::Tune).
    #[inline(never)]
    pub(crate) fn tune(self, key: u32, body: &[u8]) -> Result<(), Refusal> {
        let (tuning, _): (Tuning, _) = leading(body)?;
        let place = self.find_tuning(tuning.class, key).map(|(place, _)| place);
        if place.is_none() && tuning.flags == 0 {
            return Ok(());
        }
        self.change_settings(|settings| {
            let all = &mut settings.tunings;
            let place = place.or(first(!all.taken())).ok_or(Refusal::TooMany)? % MAX_TUNINGS;
            all.entries[place] = Entry { key, tuning };
            all.active = all.active & !(1 << place) | u32::from(tuning.flags != 0) << place;
            all.unsaid |= 1 << place;
            Ok(())
        })?;
        self.apply_settings_to((tuning.class & Tuning::WHOLE_CLASS == 0).then_some(key));
        self.keep_settings();
        Ok(())
    }

    /// What the host has said of an object, or else of its whole class. It is all zero if it has
    /// said nothing.
    #[inline(always)]
    pub(crate) fn tuning(self, class: u8, key: u32) -> Tuning {
        let of = |class, key| self.find_tuning(class, key).map(|(_, tuning)| tuning);
        let own = of(class, key).filter(|tuning| tuning.flags != 0);
        own.or_else(|| of(class | Tuning::WHOLE_CLASS, 0)).unwrap_or_default()
    }

    #[inline(never)]
    fn find_tuning(self, class: u8, key: u32) -> Option<(usize, Tuning)> {
        let mut left = self.with(|state| state.inbox.settings.tunings.taken());
        loop {
            let place = first(left)?;
            let entry = self.with(|state| state.inbox.settings.tunings.entries[place]);
            if (entry.tuning.class, entry.key) == (class, key) {
                return Some((place, entry.tuning));
            }
            left &= left - 1;
        }
    }
}

impl State {
    /// A step towards the stream showing every tuning.
    #[inline(always)]
    pub(crate) fn step_say_tunings(&mut self) -> Step {
        let all = &self.inbox.settings.tunings;
        let Some(place) = first(all.unsaid) else { return Step::Done };
        let body: [u32; 2] = bytemuck::cast(all.entries[place]);
        match self.step_loose_note(Kind::Tuned, &body) {
            Step::Done => self.inbox.settings.tunings.unsaid &= !(1 << place),
            unfinished => return unfinished,
        }
        Step::Again
    }
}
