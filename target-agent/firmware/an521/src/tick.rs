//! Each core's 1 kHz timer interrupt, which serves the debugger and timeouts. It is not traced.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering};

use cortex_m::peripheral::SCB;
use cortex_m_rt::exception;
use ipcscope_agent::{Refusal, Tracer};

use crate::register::{SYSTICK_CONTROL, SYSTICK_RELOAD, SYSTICK_VALUE};
use crate::{Hooks, core_id, time};

static COUNTS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; _];

pub(crate) fn enable() {
    const COUNT_CORE_CYCLES_AND_INTERRUPT: u32 = 0b111;
    SYSTICK_RELOAD.write(time::HZ / 1000 - 1);
    SYSTICK_VALUE.write(0);
    SYSTICK_CONTROL.write(COUNT_CORE_CYCLES_AND_INTERRUPT);
}

pub(crate) fn disable() {
    SYSTICK_CONTROL.write(0);
    SCB::clear_pendst();
}

/// How many ticks the calling core has taken.
pub fn ticks() -> u32 {
    COUNTS[usize::from(core_id())].load(Ordering::Relaxed)
}

#[exception]
fn SysTick() {
    COUNTS[usize::from(core_id())].fetch_add(1, Ordering::Relaxed);
    let hooks = Hooks::installed();
    if let Some(tracer) = Tracer::current() {
        tracer.tick(|channel, bytes| (hooks.ok_or(Refusal::Unsupported)?.inject)(channel, bytes));
    }
    hooks.into_iter().for_each(|hooks| (hooks.on_tick)());
}
