//! A trace point's memory: the table entry that the host reads, and what the hot path needs.

use core::sync::atomic::{Ordering, fence};

use bytemuck::{Pod, Zeroable};
use ipcscope_wire::compact::Shape;
use ipcscope_wire::tables::{self, Binding};

use crate::fast::Armed;
use crate::state::State;

/// The hot path loads everything up to the entry's count with one instruction.
#[repr(C)]
pub(crate) struct Slot {
    /// Field `a` must be below this. 0 while the slot is not armed.
    pub(crate) a_limit: u32,
    /// Field `b` must be below this. In a slot that is not armed, [`Slot::MUTED`] or 0.
    pub(crate) b_limit: u32,
    pub(crate) armed: Armed,
    pub(crate) counter: *const u32,
    /// [`State::HOT`] bytes into its core's state.
    pub(crate) hot: *mut u8,
    pub(crate) entry: tables::Point,
    /// How many bytes of each payload the firmware asks for.
    pub(crate) capture: u16,
    /// Whether the present reader has been told the counters.
    pub(crate) stated: bool,
    /// What is special about its next event: a bit for each breakpoint that holds, and
    /// [`Slot::CUT`]. Unless this is 0 the slot is kept disarmed.
    pub(crate) due: u8,
    pub(crate) told: Told,
    /// The address of the location that the stream last gave as its line, 0 if it gave none, or
    /// [`Slot::NO_LINE_STATED`].
    pub(crate) line: usize,
}

/// What the host's settings mean for one point.
#[derive(Clone, Copy, Zeroable, Pod)]
#[repr(C, align(4))]
pub(crate) struct Told {
    /// As in a [`Tuning`](ipcscope_wire::setting::Tuning).
    pub(crate) bytes: u16,
    /// Likewise, but only those about capture.
    pub(crate) flags: u8,
    /// A bit for each breakpoint that is on it.
    pub(crate) breakpoints: u8,
}

impl Slot {
    /// Has the hot path count events and do nothing else. No armed limit has this value.
    pub(crate) const MUTED: u32 = 3;
    /// In [`Slot::due`]: a note about the event did not fit the ring.
    pub(crate) const CUT: u8 = 0x80;
    /// Has the next line stated, whichever it is. No location has this address.
    pub(crate) const NO_LINE_STATED: usize = 1;

    pub(crate) fn new(state: *mut State, counter: *const u32, binding: Binding) -> Self {
        let entry = tables::Point {
            binding,
            tag: tables::Point::UNTAGGED,
            broken: 1,
            ..Zeroable::zeroed()
        };
        Self {
            a_limit: 0,
            b_limit: 0,
            armed: Armed::NONE,
            counter,
            hot: state.cast::<u8>().wrapping_add(State::HOT),
            entry,
            capture: 0,
            stated: false,
            due: 0,
            told: Told::zeroed(),
            line: Self::NO_LINE_STATED,
        }
    }

    #[inline(always)]
    pub(crate) fn state(&self) -> *mut State {
        self.hot.wrapping_sub(State::HOT).cast()
    }

    #[inline(always)]
    pub(crate) fn is_armed(&self) -> bool {
        self.a_limit != 0
    }

    #[inline(always)]
    pub(crate) fn arm(&mut self, shape: Shape, tag_bits: u8) {
        self.armed = Armed::new(shape, self.entry.tag, tag_bits);
        self.a_limit = 1 << self.entry.binding.a_bits;
        self.b_limit = 1 << self.entry.binding.b_bits;
    }

    /// Sends the next event to the slow path.
    #[inline(always)]
    pub(crate) fn disarm(&mut self) {
        self.a_limit = 0;
        self.b_limit = 0;
    }

    #[inline(always)]
    pub(crate) fn disarm_if_due(&mut self) {
        if self.due != 0 {
            self.disarm();
        }
    }

    /// Notes that the counters are about to move without the stream showing it.
    #[inline(always)]
    pub(crate) fn break_off(&mut self) {
        self.disarm();
        self.stated = false;
        self.entry.broken = 1;
    }

    #[inline(always)]
    pub(crate) fn mute(&mut self) {
        self.break_off();
        self.b_limit = Self::MUTED;
    }

    /// Tells the host that a numbered point's counters agree again.
    #[inline(always)]
    pub(crate) fn settle_numbers(&mut self) {
        if self.entry.binding.traits & Binding::NUMBERED != 0 {
            fence(Ordering::Release);
            self.entry.detail[0] = self.entry.count;
        }
    }

    /// The message numbers that went to other points.
    #[inline(always)]
    pub(crate) fn skipped(&self) -> u32 {
        match self.entry.binding.traits & Binding::NUMBERED {
            0 => 0,
            _ => self.entry.detail[1],
        }
    }
}
