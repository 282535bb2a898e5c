//! Waiting, asleep or not.

use core::marker::PhantomData;
use core::time::Duration;

use ipcscope_agent::{Hint, Spec, Tracer, masked};

use crate::{Board, MAX_CORES};

static IDLE_HINTS: [Hint; MAX_CORES] = [const { Hint::new() }; _];

/// Looking and falling asleep under one mask leaves no moment at which a wake-up is lost: an
/// interrupt that comes after the look stays pending, and so ends the sleep.
pub(crate) fn sleep_until<B: Board>(mut over: impl FnMut() -> bool) {
    let hint = &IDLE_HINTS[usize::from(B::core())];
    let idle = Tracer::current().map(|tracer| tracer.point_near(hint, Spec::idle()));
    let mut look_or_sleep = || {
        let over = over();
        match idle {
            _ if over => {}
            Some(idle) => idle.during(B::sleep),
            None => B::sleep(),
        }
        over
    };
    while !masked(&mut look_or_sleep) {}
}

pub(crate) fn poll_until<B: Board>(mut over: impl FnMut() -> bool) {
    while !over() {
        B::relax();
    }
}

/// Counts down, and so can be longer than a wrap of the board's counter.
pub(crate) struct Timeout<B> {
    ticks_left: u64,
    looked_at: u32,
    board: PhantomData<B>,
}

impl<B: Board> Timeout<B> {
    pub(crate) fn start(length: Duration) -> Self {
        let hz = u64::from(B::TICK_HZ);
        let fraction = (u64::from(length.subsec_nanos()) * hz).div_ceil(1_000_000_000);
        let ticks_left = length.as_secs().saturating_mul(hz).saturating_add(fraction);
        Self { ticks_left, looked_at: B::ticks(), board: PhantomData }
    }

    pub(crate) fn has_passed(&mut self) -> bool {
        let now = B::ticks();
        self.ticks_left = self.ticks_left.saturating_sub(now.wrapping_sub(self.looked_at).into());
        self.looked_at = now;
        self.ticks_left == 0
    }
}
