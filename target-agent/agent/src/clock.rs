//! The counter that timestamps a core's events.
#![allow(unsafe_code)]

/// Chosen at compile time, so that neither direction costs the hot path an instruction.
pub(crate) const COUNTS_DOWN: bool = cfg!(feature = "count-down");

/// A free-running counter that wraps at a power of two.
///
/// It counts up, or down if the crate's `count-down` feature is on.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// Its register. Reading it must have no effect.
    pub counter: *const u32,
    /// Its rate.
    pub hz: u32,
    /// Its width, from 8 to 32.
    pub bits: u8,
    /// Whether this is the one counter that every core with a shared clock reads.
    pub shared: bool,
}

/// The ticks between two readings, in as many of the low bits as the counter has.
#[inline(always)]
pub(crate) fn elapsed(earlier: u32, later: u32) -> u32 {
    if COUNTS_DOWN { earlier.wrapping_sub(later) } else { later.wrapping_sub(earlier) }
}

/// What a 32-bit counter reads at `time`.
#[inline(always)]
fn reading(time: u64) -> u32 {
    if COUNTS_DOWN { !(time as u32) } else { time as u32 }
}

/// A [`Clock`] extended to 64 bits, which holds while it is read at least once a wrap.
pub(crate) struct Extended {
    counter: *const u32,
    mask: u32,
    time: u64,
}

impl Extended {
    /// # Safety
    /// `clock.counter` must stay readable.
    pub(crate) unsafe fn new(clock: Clock) -> Self {
        Self { counter: clock.counter, mask: u32::MAX >> (32 - clock.bits.clamp(8, 32)), time: 0 }
    }

    pub(crate) fn counter(&self) -> *const u32 {
        self.counter
    }

    /// A quarter of a wrap. Events further apart than this need the time restated.
    pub(crate) fn safe_delay(&self) -> u32 {
        self.mask / 4
    }

    #[inline(always)]
    pub(crate) fn raw(&self) -> u32 {
        // SAFETY: promised to `new`.
        unsafe { self.counter.read_volatile() }
    }

    /// What [`Extended::now`] gave last.
    #[inline(always)]
    pub(crate) fn latest(&self) -> u64 {
        self.time
    }

    /// What the counter read then.
    #[inline(always)]
    pub(crate) fn latest_raw(&self) -> u32 {
        reading(self.time) & self.mask
    }

    #[inline(always)]
    pub(crate) fn now(&mut self) -> u64 {
        let raw = self.raw();
        self.time += u64::from(elapsed(reading(self.time), raw) & self.mask);
        self.time
    }
}
