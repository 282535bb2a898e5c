//! What each core does first.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicBool, Ordering};

use ipcscope_agent::{Agent, Clock, Config, Image, Spec};

use crate::{core_id, doorbell, stack, tick, time};

static STARTED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; _];

/// Starts tracing the calling core as `name`, limits its stack, and enables its tick and its
/// doorbell.
///
/// Panics if this core has done so before, or if `agent` has no room for it.
pub fn start<const C: usize, const R: usize, const P: usize, const O: usize, const M: usize>(
    agent: &'static Agent<C, R, P, O, M>,
    name: &'static str,
) {
    // SAFETY: the shared counter is always readable.
    unsafe { start_with_clock(agent, name, time::CLOCK) }
}

/// As [`start`], with timestamps from `clock`.
///
/// # Safety
/// The clock's counter must stay readable.
pub unsafe fn start_with_clock<
    const C: usize,
    const R: usize,
    const P: usize,
    const O: usize,
    const M: usize,
>(
    agent: &'static Agent<C, R, P, O, M>,
    name: &'static str,
    clock: Clock,
) {
    let place = usize::from(core_id()) % C;
    assert!(!STARTED[place].swap(true, Ordering::Relaxed), "this part of the agent is in use");
    // SAFETY: no core has started on this part of the agent, and the caller vouches for the clock.
    let tracer =
        unsafe { agent.start(Config { name, core_id, clock, image: Image::cortex_m_rt() }) };
    stack::guard(tracer);
    tracer.into_iter().for_each(|tracer| tracer.point(Spec::main(core_id())).milestone());
    start_untraced();
}

/// Lets core 1 start again. Nothing of its present run may follow.
pub(crate) fn forget_core1() {
    STARTED[1].store(false, Ordering::Relaxed);
}

/// Enables the calling core's tick and its doorbell, in an image that has no agent.
pub fn start_untraced() {
    doorbell::enable();
    tick::enable();
}
