//! Limits on waiting.

use core::time::Duration;

use crate::Board;

/// Counts down, and so can be longer than a wrap of the board's counter.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Timeout {
    ticks_left: u64,
    looked_at: u32,
}

impl Timeout {
    pub(crate) const NEVER: Self = Self { ticks_left: u64::MAX, looked_at: 0 };

    pub(crate) fn start<B: Board>(length: Duration) -> Self {
        let hz = u64::from(B::TICK_HZ);
        let fraction = (u64::from(length.subsec_nanos()) * hz).div_ceil(1_000_000_000);
        let ticks_left = length.as_secs().saturating_mul(hz).saturating_add(fraction);
        Self { ticks_left, looked_at: B::ticks() }
    }

    /// One with as long to go, from now.
    pub(crate) fn restarted<B: Board>(self) -> Self {
        Self { looked_at: B::ticks(), ..self }
    }

    pub(crate) fn is_endless(&self) -> bool {
        self.ticks_left == u64::MAX
    }

    pub(crate) fn has_passed<B: Board>(&mut self) -> bool {
        if !self.is_endless() {
            let now = B::ticks();
            let passed = now.wrapping_sub(core::mem::replace(&mut self.looked_at, now));
            self.ticks_left = self.ticks_left.saturating_sub(passed.into());
        }
        self.ticks_left == 0
    }
}
