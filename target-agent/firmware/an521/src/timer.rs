//! A timer for each core: its half of the dual timer.

use ipcscope_agent::Clock;

use crate::register::{TIMER_CONTROL, TIMER_LOAD, TIMER_VALUE};
use crate::{core_id, time};

/// How many of the board's cycles make one of a timer's ticks.
#[derive(Clone, Copy, Debug)]
pub enum Divider {
    /// 20 MHz.
    By1 = 0,
    /// 1.25 MHz.
    By16 = 1,
    /// 78.125 kHz.
    By256 = 2,
}

/// Starts the calling core's timer. It counts down, so it needs the agent's `count-down` feature.
pub fn start(divider: Divider) -> Clock {
    const RUN_FREELY_IN_32_BITS: u32 = 1 << 7 | 1 << 1;
    let (core, prescale) = (usize::from(core_id()), divider as u32);
    TIMER_LOAD[core].write(u32::MAX);
    TIMER_CONTROL[core].write(RUN_FREELY_IN_32_BITS | prescale << 2);
    let hz = time::HZ >> (4 * prescale);
    Clock { counter: TIMER_VALUE[core].pointer(), hz, bits: 32, shared: false }
}
