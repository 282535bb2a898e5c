//! The hot path in Rust. It uses only 32-bit shifts, for small cores' sake.

use core::sync::atomic::{Ordering, compiler_fence};

use ipcscope_wire::block::Tip;
use ipcscope_wire::compact::{MAX_EXTRA, Shape};

use super::detour;
use crate::arch::masked;
use crate::clock::elapsed;
use crate::ring::Medium;
use crate::slot::Slot;

/// A point's [`Shape`] and tag, worked out ahead.
#[repr(C)]
pub(crate) struct Armed {
    /// The marker bit and the tag.
    head: u32,
    fields_shift: u8,
    delay_shift: u8,
    room: u8,
    base: u8,
}

impl Armed {
    pub(crate) const NONE: Self =
        Self { head: 0, fields_shift: 0, delay_shift: 0, room: 0, base: 0 };

    #[inline(always)]
    pub(crate) fn new(shape: Shape, tag: u16, tag_bits: u8) -> Self {
        Self {
            head: u32::from(tag) << 1 | 1,
            fields_shift: tag_bits + 1,
            delay_shift: shape.head_bits() as u8,
            room: shape.room() as u8,
            base: shape.base() as u8,
        }
    }
}

/// # Safety
/// `slot` must be an open slot of the calling core.
#[inline(never)]
pub(crate) unsafe extern "C" fn record(slot: *mut Slot, a: u32, b: u32) {
    // SAFETY: the caller's promise, and the slot is used only with interrupts masked.
    unsafe { while !masked(|| try_record(&mut *slot, a, b)) && detour(slot, a, b) {} }
}

#[inline(always)]
fn try_record(slot: &mut Slot, a: u32, b: u32) -> bool {
    if a >= slot.a_limit {
        let muted = slot.b_limit == Slot::MUTED;
        if muted {
            slot.entry.count = slot.entry.count.wrapping_add(1);
        }
        return muted;
    }
    if b >= slot.b_limit {
        return false;
    }
    let armed = &slot.armed;
    let head = (b * slot.a_limit + a) << armed.fields_shift | armed.head;
    // SAFETY: a slot points to its own core's state and counter, and interrupts are masked.
    let (state, now) = unsafe { (&mut *slot.state(), slot.counter.read_volatile()) };
    let delay = elapsed(state.last, now);

    let (mut extra, mut excess) = (0, delay >> armed.room);
    while excess != 0 {
        extra += 1;
        excess >>= 7;
        if extra > MAX_EXTRA {
            return false;
        }
    }
    let (ring, size) = (&mut state.ring, u32::from(armed.base) + extra);
    let next = ring.tip.cursor + size;
    if next >= ring.limit {
        return false;
    }
    let shift = u32::from(armed.delay_shift) + extra;
    ring.medium.store(ring.tip.cursor, head << extra | delay << shift);
    if size > 4 {
        ring.medium.store(ring.tip.cursor + 4, delay >> (32 - shift));
    }

    state.last = now;
    state.status.events = state.status.events.wrapping_add(1);
    compiler_fence(Ordering::Release);
    slot.entry.count = slot.entry.count.wrapping_add(1);
    ring.publish(Tip { cursor: next, sum: ring.tip.sum.and_event(head, delay) });
    true
}
