//! The slow path: everything that goes into the ring but compact events.
//!
//! It works in short steps, with interrupts masked for one step at a time. A step either finishes
//! the job or removes one obstacle to it, so an interrupt that traces in between does no harm.
#![allow(unsafe_code)]

use core::sync::atomic::{Ordering, compiler_fence};

use ipcscope_wire::block::Header;
use ipcscope_wire::compact::{Shape, bits_for};
use ipcscope_wire::record::{Head, Kind, Tally};
use ipcscope_wire::tables::{self, Binding, split};

use crate::clock::elapsed;
use crate::slot::Slot;
use crate::state::State;

/// While a host reads, it is told the time at least this often a second. A power of two, as
/// Cortex-M0 cannot divide.
const HEARTBEAT_HZ: u32 = 16;

/// How a step ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    /// An obstacle is gone.
    Again,
    /// The job is done.
    Done,
    /// The ring is full.
    Dropped,
}

impl State {
    /// A step towards an event that the hot path turned down.
    #[inline(always)]
    pub(crate) fn step_event(&mut self, slot: &mut Slot, a: u32, b: u32) -> Step {
        self.step_on_point(slot, Kind::Wide, &[a, b], 1)
    }

    /// A step towards an event, in the form of a record, that changes `slot`'s count by `change`.
    #[inline(always)]
    pub(crate) fn step_on_point(
        &mut self,
        slot: &mut Slot,
        kind: Kind,
        fields: &[u32],
        change: i32,
    ) -> Step {
        let step = match self.step_ready(slot) {
            Step::Done => self.step_room(1 + fields.len()),
            unready => unready,
        };
        match step {
            Step::Again => {}
            Step::Done => {
                self.count_on_point(slot, step, change);
                self.write_event(kind, slot.entry.tag, fields);
            }
            Step::Dropped if slot.entry.filtered != 0 => {
                // What was not wanted is not lost. The table says that the point is filtered.
                slot.mute();
                return Step::Again;
            }
            Step::Dropped => {
                self.count_on_point(slot, step, change);
                slot.break_off();
            }
        }
        step
    }

    /// Counts an event of `slot` as lost, whatever room the ring has.
    pub(crate) fn lose_event(&mut self, slot: &mut Slot) {
        self.count_on_point(slot, Step::Dropped, 1);
        slot.break_off();
        self.request_sync();
    }

    #[inline(always)]
    fn count_on_point(&mut self, slot: &mut Slot, outcome: Step, change: i32) {
        self.count_event(outcome);
        // Between the two counts and the write offset, a host can tell that an event is under way.
        slot.entry.count = slot.entry.count.wrapping_add_signed(change);
    }

    /// A step towards an event that belongs to no point.
    pub(crate) fn step_on_object(&mut self, kind: Kind, fields: &[u32]) -> Step {
        if self.sweep != 0 {
            return self.step_sweep(None);
        }
        let step = self.step_room(1 + fields.len());
        if step != Step::Again {
            self.count_event(step);
        }
        if step == Step::Done {
            self.write_event(kind, 0, fields);
        }
        step
    }

    /// A step towards `slot` being ready for a record. Being armed is not enough during a sweep:
    /// the reader may have changed since.
    #[inline(always)]
    pub(crate) fn step_ready(&mut self, slot: &mut Slot) -> Step {
        if slot.is_armed() && self.sweep == 0 { Step::Done } else { self.step_arm(slot) }
    }

    /// A step towards `slot` having a tag that the host can read, and counters that it knows.
    #[inline(never)]
    fn step_arm(&mut self, slot: &mut Slot) -> Step {
        let Binding { a_bits, b_bits, traits, .. } = slot.entry.binding;
        if self.sweep != 0 {
            return self.step_sweep(Some(slot));
        }
        if traits & Binding::BACKGROUND != 0 && !self.lease.is_fresh() {
            slot.mute();
        } else if slot.entry.tag == tables::Point::UNTAGGED {
            if core::ptr::eq(slot, self.overflow) {
                self.request_sync();
                return Step::Dropped;
            }
            self.give_tag(slot);
        } else if !slot.stated || slot.entry.filtered != 0 {
            if !self.has_room(size_of::<Tally>() / 4) {
                return self.step_make_room();
            }
            self.write_tally(slot);
        } else if let Some(shape) = Shape::new(self.tag_bits, a_bits, b_bits, self.delay_bits) {
            slot.arm(shape, self.tag_bits);
        } else {
            return Step::Done;
        }
        Step::Again
    }

    fn give_tag(&mut self, slot: &mut Slot) {
        slot.entry.tag = self.tags;
        if self.tags >> self.tag_bits != 0 {
            self.sweep = self.status.points;
        }
        self.tags += 1;
        self.ring.revise();
    }

    fn write_tally(&mut self, slot: &mut Slot) {
        let tables::Point { instance, count, tag, broken, filtered, .. } = slot.entry;
        let kind = match (filtered, broken) {
            (0, 0) => Kind::Tally,
            (0, _) => Kind::TallyAfterBreak,
            _ => Kind::Filtered,
        };
        let len = if slot.skipped() == 0 { 8 } else { 12 };
        self.ring.append(Head::new(kind, tag, len), &[instance, count, slot.skipped()]);
        if filtered == 0 {
            (slot.stated, slot.entry.broken) = (true, 0);
        } else {
            slot.mute();
        }
    }

    /// Disarms one slot. `held` is one that the caller has borrowed, and may be that one.
    #[inline(never)]
    fn step_sweep(&mut self, held: Option<&mut Slot>) -> Step {
        self.sweep -= 1;
        let next = self.slots.at(self.sweep);
        // SAFETY: a slot in use, of this core, that is not otherwise borrowed.
        let slot =
            held.filter(|held| core::ptr::eq(next, *held)).unwrap_or_else(|| unsafe { &mut *next });
        slot.disarm();
        slot.stated &= !self.sweep_restates;
        slot.line = Slot::NO_LINE_STATED;
        if self.sweep == 0 {
            self.sweep_restates = false;
            self.tag_bits = bits_for(u32::from(self.tags.saturating_sub(1)));
            self.request_sync();
        }
        Step::Again
    }

    #[inline(always)]
    fn count_event(&mut self, outcome: Step) {
        self.status.events = self.status.events.wrapping_add(1);
        self.status.dropped = self.status.dropped.wrapping_add(u32::from(outcome == Step::Dropped));
        compiler_fence(Ordering::Release);
    }

    #[inline(never)]
    fn write_event(&mut self, kind: Kind, tag: u16, fields: &[u32]) {
        let now = self.clock.raw();
        let field = |index| fields.get(index).copied().unwrap_or(0);
        let body = [elapsed(self.last, now), field(0), field(1), field(2)];
        self.last = now;
        let body = body.get(..=fields.len()).unwrap_or_default();
        self.ring.append(Head::new(kind, tag, size_of_val(body)), body);
    }

    /// A step towards a note.
    #[inline(never)]
    pub(crate) fn step_note(&mut self, head: Head, body: &[u32]) -> Step {
        let step = self.step_room(body.len());
        if step == Step::Done {
            self.ring.append(head, body);
        }
        step
    }

    /// A step towards a note that is about no point.
    pub(crate) fn step_loose_note(&mut self, kind: Kind, body: &[u32]) -> Step {
        if self.sweep != 0 {
            return self.step_sweep(None);
        }
        self.step_note(Head::new(kind, 0, size_of_val(body)), body)
    }

    /// A step towards the open block having room for a record of `words`, with no sync due.
    #[inline(always)]
    fn step_room(&mut self, words: usize) -> Step {
        if self.has_room(words) { Step::Done } else { self.step_make_room() }
    }

    #[inline(always)]
    fn has_room(&self, words: usize) -> bool {
        !self.sync_due && self.ring.has_room(words)
    }

    /// Writes the sync that is due, or opens the next block.
    #[inline(never)]
    fn step_make_room(&mut self) -> Step {
        if self.watch_lease() {
            // What to record has changed, and this may now be an event that must evict nothing.
            return Step::Again;
        }
        let now = self.clock.latest();
        let (tag_bits, boot, events) = (self.tag_bits, self.status.boot, self.status.events);
        let header = |number| Header::new(number, tag_bits, boot, events, now);
        if !self.ring.sync(self.sync_due, self.lease.is_fresh(), header) {
            return Step::Dropped;
        }
        (self.last, self.synced_at, self.sync_due) = (self.clock.latest_raw(), now, false);
        self.status.dropped = 0;
        Step::Again
    }

    fn request_sync(&mut self) {
        self.sync_due = true;
        self.ring.bar_compact();
    }

    /// Reads the clock. Starts a sweep if a reader came or went, and says so. A call would
    /// lengthen the longest step.
    #[inline(always)]
    fn watch_lease(&mut self) -> bool {
        let now = self.clock.now();
        self.status.time = split(now);
        let changed = self.lease.changed_hands(now);
        if changed {
            (self.sweep, self.sweep_restates) = (self.status.points, true);
            self.request_sync();
        }
        changed
    }

    /// Keeps the time and the lease up to date.
    #[inline(never)]
    pub(crate) fn tick(&mut self) {
        self.watch_lease();
        let mut period = self.clock.safe_delay();
        if self.lease.is_fresh() {
            period = period.min(self.status.hz / HEARTBEAT_HZ);
        }
        if self.clock.latest() - self.synced_at > u64::from(period) {
            self.request_sync();
        }
    }

    /// A step towards the sweep being over and a reader knowing the time and the loss so far.
    /// With no reader, the sync waits for the next event, so that it evicts nothing.
    pub(crate) fn step_heartbeat(&mut self) -> Step {
        if self.sweep != 0 {
            self.step_sweep(None)
        } else if self.lease.is_fresh() && (self.sync_due || self.status.dropped != 0) {
            self.step_room(0)
        } else {
            Step::Done
        }
    }
}
