//! A queue of descriptors from one core to another.

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::AtomicU16;
use crate::Board;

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

    /// Only the producer can make this rise, and only the consumer can make it fall.
    #[inline(always)]
    pub(crate) fn len(&self) -> u16 {
        // In this order, an interrupt in between cannot make the difference negative.
        let popped = self.popped.load(Acquire);
        self.pushed.load(Acquire).wrapping_sub(popped)
    }

    /// For the producer: whether fewer than `depth` entries are in it.
    #[inline(always)]
    pub(crate) fn has_room(&self, depth: u16) -> bool {
        // In the order of `len`, and the producer's own count needs no barrier.
        let popped = self.popped.load(Acquire);
        self.pushed.load(Relaxed).wrapping_sub(popped) < depth
    }

    /// For the producer. `fill` is given the new entry's number, before the consumer sees it.
    #[inline(always)]
    pub(crate) fn push(&self, fill: impl FnOnce(u16)) {
        let pushed = self.pushed.load(Relaxed);
        fill(pushed);
        self.pushed.store(pushed.wrapping_add(1), Release);
    }

    /// For the consumer. `take` is given the oldest entry's number, before its room is given back.
    #[inline(always)]
    pub(crate) fn pop<R>(&self, take: impl FnOnce(u16) -> R) -> Option<R> {
        let popped = self.popped.load(Relaxed);
        if self.pushed.load(Acquire) == popped {
            return None;
        }
        let taken = take(popped);
        self.popped.store(popped.wrapping_add(1), Release);
        Some(taken)
    }
}

/// A ring with one producer and one consumer at a time.
pub(crate) struct Lane<B> {
    pub(crate) counts: &'static Counts,
    first_slot: usize,
    board: PhantomData<B>,
}

impl<B: Board> Lane<B> {
    /// The lane that `core` writes in the queue at `index` of the directory, whose `counts` it has.
    #[inline(always)]
    pub(crate) fn new(index: u16, core: u8, counts: &'static Counts) -> Self {
        let lane = usize::from(index) * usize::from(B::memory().cores) + usize::from(core);
        Self { counts, first_slot: lane * usize::from(B::memory().depth), board: PhantomData }
    }

    /// The producer must have seen that there is room.
    #[inline(always)]
    pub(crate) fn push(&self, descriptor: u16) {
        self.counts.push(|number| self.slot(number).store(descriptor, Relaxed));
    }

    /// Takes the oldest entry. `taken` is given it before the producer can reuse its slot.
    #[inline(always)]
    pub(crate) fn pop(&self, taken: impl FnOnce(u16)) -> Option<u16> {
        self.counts.pop(|number| {
            let descriptor = self.slot(number).load(Relaxed);
            taken(descriptor);
            descriptor
        })
    }

    #[inline(always)]
    fn slot(&self, number: u16) -> &'static AtomicU16 {
        let memory = B::memory();
        &memory.slots[self.first_slot + usize::from(number & (memory.depth - 1))]
    }
}
