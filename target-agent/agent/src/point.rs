//! Recording through a trace point.
#![allow(unsafe_code)]

use ipcscope_wire::record::{Head, Kind};
use ipcscope_wire::tables::{Binding, split};
use ipcscope_wire::vocabulary::{Phase, Refusal};

use crate::arch::masked;
use crate::fast;
use crate::handle::Handle;
use crate::slot::Slot;
use crate::spec::Spec;
use crate::state::State;
use crate::stream::Step;

/// One kind of event about one object, on one core.
#[derive(Clone, Copy)]
pub struct Point(pub(crate) Handle<Slot>);

impl Point {
    /// Records one event. [`Spec`](crate::Spec) says what `a` and `b` are for each kind.
    #[inline(always)]
    pub fn record(self, a: u32, b: u32) {
        // SAFETY: a handle is to an open slot, and cannot leave its core.
        unsafe { fast::record(self.0.get(), a, b) }
    }

    /// Records the put or get of message `number` of a [numbered](crate::Spec::numbered) point. Call it
    /// under the lock that gave out the number.
    pub fn record_numbered(self, number: u32, descriptor: u16, len: u32) {
        let skip = self.with(|_, slot| {
            let skip = number.wrapping_sub(slot.entry.count).wrapping_sub(slot.skipped());
            if skip >> Binding::SKIP_BITS == 0 {
                return skip;
            }
            slot.break_off();
            slot.entry.detail[1] = slot.skipped().wrapping_add(skip);
            0
        });
        self.record(u32::from(descriptor) << Binding::SKIP_BITS | skip, len);
        self.with(|_, slot| {
            slot.entry.detail[1] = slot.skipped().wrapping_add(skip);
            slot.settle_numbers();
        });
    }

    /// Says that the messages before `number` are gone unread, on a [newest](crate::Spec::newest) point.
    pub fn pass_over(self, number: u32) {
        self.with(|_, slot| {
            slot.break_off();
            slot.entry.detail[1] = number.wrapping_sub(slot.entry.count);
        });
        self.state_counters();
    }

    /// Counts `events` that were not recorded and are not lost, such as the puts that came before
    /// the agent started, so that totals, depth and pairing hold.
    pub fn count_unseen(self, events: u32) {
        self.with(|state, slot| {
            slot.break_off();
            slot.entry.count = slot.entry.count.wrapping_add(events);
            slot.settle_numbers();
            state.ring.revise();
        });
        self.state_counters();
    }

    /// Marks the next event as one that the host asked for.
    pub fn mark_injected(self) {
        self.note(Kind::Injected, 0, &[]);
    }

    /// Writes a note about the next event, and says whether it is in the stream. If the ring has no
    /// room for it, that event is lost with it, so that none is shown with only part of its notes.
    #[inline(never)]
    pub(crate) fn note(self, kind: Kind, len: usize, body: &[u32]) -> bool {
        let step = |state: &mut State, slot: &mut Slot| match slot.b_limit {
            Slot::MUTED => Step::Dropped,
            _ => match state.step_ready(slot) {
                Step::Done => state.step_note(Head::new(kind, slot.entry.tag, len), body),
                unready => unready,
            },
        };
        let is_written = self.finish(step) == Step::Done;
        if !is_written {
            self.cut();
        }
        is_written
    }

    /// Takes back the latest put of a [retractable](crate::Spec::retractable) point, which failed
    /// after it was recorded. No other put of this point may have come in between.
    pub fn retract(self) {
        self.finish(|state, slot| {
            if slot.b_limit != Slot::MUTED {
                return state.step_on_point(slot, Kind::Retract, &[], -1);
            }
            slot.entry.count = slot.entry.count.wrapping_sub(1);
            Step::Done
        });
        self.with(|_, slot| slot.settle_numbers());
    }

    /// States a filtered point's counters if `spec` is for another instance, and so may be about to
    /// start them again. Nothing else would tell the host where they ended.
    pub(crate) fn retire(self, spec: &Spec) {
        let is_ending = self.with(|_, slot| {
            let is_ending = slot.entry.filtered != 0 && slot.entry.instance != spec.instance;
            if is_ending {
                slot.disarm();
            }
            is_ending
        });
        if is_ending {
            self.state_counters();
        }
    }

    #[inline(always)]
    fn state_counters(self) {
        self.finish(|state, slot| match slot.b_limit {
            Slot::MUTED => Step::Done,
            _ => state.step_ready(slot),
        });
    }

    #[inline(always)]
    fn finish(self, step: impl Fn(&mut State, &mut Slot) -> Step) -> Step {
        loop {
            match self.with(&step) {
                Step::Again => {}
                outcome => {
                    self.with(|_, slot| slot.disarm_if_due());
                    return outcome;
                }
            }
        }
    }

    /// Records a failed put or alloc.
    #[inline(always)]
    pub fn refuse(self, why: Refusal) {
        self.record(why as u32, 0);
    }

    /// Records that a task, an interrupt handler or sleep lasts as long as `body`.
    #[inline(always)]
    pub fn during<R>(self, body: impl FnOnce() -> R) -> R {
        self.record(1, 0);
        let result = body();
        self.record(0, 0);
        result
    }

    /// Records a signal to a reader. Its time is also kept in the table, to explain a hang.
    pub fn notify(self) {
        self.milestone();
    }

    /// Records an event whose latest time is also kept in the table, for a host that comes later.
    pub fn milestone(self) {
        self.stamp();
        self.record(0, 0);
    }

    /// Records a new value, which is also kept in the table.
    pub fn set(self, value: u32) {
        self.with(|_, slot| slot.entry.detail[0] = value);
        self.record(0, value);
    }

    /// Records that an ask or a call enters `phase`. `which` tells it from others under way.
    pub fn ask(self, phase: Phase, which: u8) {
        match phase {
            Phase::Asked => self.stamp(),
            _ => self.with(|_, slot| slot.entry.detail = [0; 2]),
        }
        self.record(phase as u32, which.into());
    }

    /// Records that a wait begins. Its time is also kept in the table, to explain a hang.
    pub fn begin_wait(self) {
        self.stamp();
        self.record(1, 0);
    }

    /// Records that a wait is over.
    pub fn end_wait(self) {
        self.with(|_, slot| slot.entry.detail = [0; 2]);
        self.record(0, 0);
    }

    fn stamp(self) {
        self.with(|state, slot| slot.entry.detail = split(state.clock.now().max(1)));
    }

    #[inline(always)]
    pub(crate) fn with<R>(self, body: impl FnOnce(&mut State, &mut Slot) -> R) -> R {
        let slot = self.0.get();
        // SAFETY: the slot and its state are this core's, and its interrupts are masked.
        masked(|| unsafe { body(&mut *(*slot).state(), &mut *slot) })
    }
}
