//! The counter that timestamps a core's events.
#![allow(unsafe_code)]

/// A free-running counter that counts up and wraps at a power of two.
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
        self.time as u32 & self.mask
    }

    #[inline(always)]
    pub(crate) fn now(&mut self) -> u64 {
        self.time += u64::from(self.raw().wrapping_sub(self.time as u32) & self.mask);
        self.time
    }
}
