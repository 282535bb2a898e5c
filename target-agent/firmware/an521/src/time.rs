//! The counter that both cores see, and sleeping.

use ipcscope_agent::{Clock, Hint, Spec, Tracer, masked};

use crate::core_id;
use crate::register::COUNTER;
pub use crate::tick::ticks;

/// The rate of the shared counter and of each core's SysTick.
pub const HZ: u32 = 20_000_000;

/// The shared counter, as a trace clock.
pub const CLOCK: Clock = Clock { counter: COUNTER.pointer(), hz: HZ, bits: 32, shared: true };

static IDLE_HINTS: [Hint; 2] = [const { Hint::new() }; _];

/// Reads the shared counter.
pub fn now() -> u32 {
    COUNTER.read()
}

/// Sleeps, traced as idle, until `over` is true. It is asked after each interrupt.
///
/// This serves firmware that has no `Runtime` to ask.
pub fn sleep_until(mut over: impl FnMut() -> bool) {
    let hint = &IDLE_HINTS[usize::from(core_id())];
    while !masked(|| {
        over() || {
            match Tracer::current() {
                Some(tracer) => tracer.point_near(hint, Spec::idle()).during(cortex_m::asm::wfi),
                None => cortex_m::asm::wfi(),
            }
            false
        }
    }) {}
}

/// Sleeps for `count` of this core's millisecond ticks.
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
