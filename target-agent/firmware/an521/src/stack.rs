//! Each core's stack: its high-water mark, and the limit that makes an overflow a fault.
#![allow(unsafe_code)]

use cortex_m::register::{msp, msplim};
use ipcscope_agent::Tracer;

use crate::cores::{core_id, core1_stack_memory};

/// Below the limit, for the handler that reports an overflow. It is enough unoptimised too.
pub(crate) const RESERVE: u32 = 4096;

/// Sets the calling core's limit, and has the agent watch its stack.
pub(crate) fn guard(tracer: Option<Tracer>) {
    let Some(stack) = own() else { return };
    // SAFETY: all of it is this core's stack, and little of that is in use yet.
    unsafe {
        msplim::write(stack.cast::<u8>() as u32 + RESERVE);
        // The agent finds core 0's by itself.
        if let Some(tracer) = tracer.filter(|_| core_id() == 1) {
            tracer.watch_stack(stack);
        }
    }
}

/// For a core that is about to use its reserve, or to move to another stack.
pub(crate) fn lift_limit() {
    // SAFETY: no stack is below 0.
    unsafe { msplim::write(0) }
}

fn own() -> Option<*mut [u8]> {
    unsafe extern "C" {
        static mut _stack_start: u8;
        static mut _stack_end: u8;
    }
    let (bottom, top) = (&raw mut _stack_end, &raw mut _stack_start);
    let linked = core::ptr::slice_from_raw_parts_mut(bottom, top.addr() - bottom.addr());
    let is_in_use =
        |stack: &*mut [u8]| (msp::read() as usize).wrapping_sub(stack.addr()) < stack.len();
    [core1_stack_memory(), linked].into_iter().find(is_in_use)
}
