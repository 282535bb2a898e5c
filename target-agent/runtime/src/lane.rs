//! A queue of descriptor numbers from one core to another.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::AtomicU16;

/// How many entries have gone in and out. Each count wraps, and has one writer.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Counts {
    pushed: AtomicU16,
    popped: AtomicU16,
}

impl Counts {
    pub(crate) fn reset(&self) {
        self.pushed.store(0, Relaxed);
        self.popped.store(0, Relaxed);
    }
}

/// A ring with one producer and one consumer at a time. Its length is a power of two.
#[derive(Clone, Copy)]
pub(crate) struct Lane {
    pub(crate) counts: &'static Counts,
    pub(crate) slots: &'static [AtomicU16],
}

impl Lane {
    /// Only the producer can make this rise, and only the consumer can make it fall.
    pub(crate) fn len(self) -> u16 {
        // In this order, an interrupt in between cannot make the difference negative.
        let popped = self.counts.popped.load(Acquire);
        self.counts.pushed.load(Acquire).wrapping_sub(popped)
    }

    /// The producer must have seen from [`Lane::len`] that there is room.
    pub(crate) fn push(self, descriptor: u16) {
        let pushed = self.counts.pushed.load(Relaxed);
        self.slot(pushed).store(descriptor, Relaxed);
        self.counts.pushed.store(pushed.wrapping_add(1), Release);
    }

    /// Takes the oldest entry. `taken` runs before the producer can reuse its slot.
    pub(crate) fn pop(self, taken: impl FnOnce()) -> Option<u16> {
        let popped = self.counts.popped.load(Relaxed);
        if self.counts.pushed.load(Acquire) == popped {
            return None;
        }
        let descriptor = self.slot(popped).load(Relaxed);
        taken();
        self.counts.popped.store(popped.wrapping_add(1), Release);
        Some(descriptor)
    }

    fn slot(self, count: u16) -> &'static AtomicU16 {
        &self.slots[usize::from(count) & (self.slots.len() - 1)]
    }
}
