//! What each hart does first.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicBool, Ordering};

use ipcscope_agent::{Agent, Spec};

use crate::register::CHIP;
use crate::{HARTS, core_id, interrupt, stack};

static STARTED: [AtomicBool; HARTS] = [const { AtomicBool::new(false) }; _];

/// Starts tracing the calling hart as `name`, and enables its tick and its doorbell.
///
/// Panics if this hart has done so before, or if `agent` has no room for it.
pub fn start<const C: usize, const R: usize, const P: usize, const O: usize, const M: usize>(
    agent: &'static Agent<C, R, P, O, M>,
    name: &'static str,
) {
    let place = usize::from(core_id()) % C;
    assert!(!STARTED[place].swap(true, Ordering::Relaxed), "this part of the agent is in use");
    // SAFETY: no hart has started on this part of the agent.
    if let Some(tracer) = unsafe { agent.start(CHIP.config(name)) } {
        // SAFETY: all of it is this hart's stack.
        unsafe { tracer.watch_stack(stack::own()) };
        tracer.point(Spec::main(core_id())).milestone();
    }
    interrupt::enable();
}
