//! A periodic interrupt for the firmware's own use, from a timer for each core.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicPtr, Ordering};
use core::time::Duration;

use crate::register::{METRONOME_CLEAR, METRONOME_CONTROL, METRONOME_RELOAD};
use crate::{core_id, interrupt, time};

/// Each core's `fn()`.
static HANDLERS: [AtomicPtr<()>; 2] = [const { AtomicPtr::new(core::ptr::null_mut()) }; _];

pub(crate) fn irq(core: u8) -> u32 {
    3 + u32::from(core)
}

/// Calls `handler` once in each `period`, in an interrupt of the calling core called `name`.
pub fn start(name: &'static str, period: Duration, handler: fn()) {
    const COUNT_AND_INTERRUPT: u32 = 0b1001;
    let core = usize::from(core_id());
    HANDLERS[core].store(handler as *mut (), Ordering::Release);
    METRONOME_RELOAD[core].write(period.as_micros() as u32 * (time::HZ / 1_000_000));
    METRONOME_CONTROL[core].write(COUNT_AND_INTERRUPT);
    interrupt::enable(irq(core_id()), name);
}

/// Ends the calls of the calling core's handler.
pub fn stop() {
    let core = usize::from(core_id());
    METRONOME_CONTROL[core].write(0);
    // The next interrupt may be pending already.
    HANDLERS[core].store(core::ptr::null_mut(), Ordering::Relaxed);
}

pub(crate) fn handle(core: u8) {
    METRONOME_CLEAR[usize::from(core)].write(1);
    // SAFETY: it holds null or what `start` released, which has this type.
    let handler: Option<fn()> =
        unsafe { core::mem::transmute(HANDLERS[usize::from(core)].load(Ordering::Acquire)) };
    handler.into_iter().for_each(|handler| handler());
}
