//! The timer that all harts see, and sleeping.

use ipcscope_agent::{Hint, Spec, Tracer, masked};

pub use crate::interrupt::ticks;
use crate::register::wfi;
use crate::{HARTS, core_id};

/// The rate of that timer.
pub const HZ: u32 = 10_000_000;

static IDLE_HINTS: [Hint; HARTS] = [const { Hint::new() }; _];

/// Sleeps, traced as idle, until `over` is true. It is asked after each interrupt.
///
/// This serves firmware that has no `Runtime` to ask.
pub fn sleep_until(mut over: impl FnMut() -> bool) {
    let hint = &IDLE_HINTS[usize::from(core_id())];
    while !masked(|| {
        over() || {
            match Tracer::current() {
                Some(tracer) => tracer.point_near(hint, Spec::idle()).during(wfi),
                None => wfi(),
            }
            false
        }
    }) {}
}

/// Sleeps for `count` of this hart's millisecond ticks.
pub fn sleep_ticks(count: u32) {
    let start = ticks();
    sleep_until(|| ticks().wrapping_sub(start) >= count);
}

/// Does nothing more, but still takes interrupts and so serves the debugger.
pub fn sleep_forever() -> ! {
    loop {
        sleep_until(|| false);
    }
}
