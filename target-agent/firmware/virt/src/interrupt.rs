//! Each hart's doorbell, and its 1 kHz tick, which serves the debugger and timeouts and is not traced.
#![allow(unsafe_code)]

use core::arch::asm;
use core::sync::atomic::{AtomicU32, Ordering};

use ipcscope_agent::{Refusal, Tracer};

use crate::register::{self, SOFTWARE, TIMER};
use crate::time::HZ;
use crate::{HARTS, core_id, ipc};

const PERIOD: u64 = HZ as u64 / 1000;

static TICKS: [AtomicU32; HARTS] = [const { AtomicU32::new(0) }; _];

pub(crate) fn enable() {
    register::set_alarm(core_id(), PERIOD);
    register::enable_only(1 << SOFTWARE | 1 << TIMER);
    // SAFETY: no masked section is under way as a hart starts.
    unsafe { asm!("csrsi mstatus, 1 << 3", options(nostack)) }
}

/// How many ticks the calling hart has taken.
pub fn ticks() -> u32 {
    TICKS[usize::from(core_id())].load(Ordering::Relaxed)
}

#[unsafe(export_name = "MachineTimer")]
extern "C" fn tick() {
    register::set_alarm(core_id(), PERIOD);
    TICKS[usize::from(core_id())].fetch_add(1, Ordering::Relaxed);
    let runtime = ipc::runtime();
    if let Some(tracer) = Tracer::current() {
        tracer.tick(|channel, bytes| runtime.ok_or(Refusal::Unsupported)?.inject(channel, bytes));
    }
    runtime.into_iter().for_each(|runtime| runtime.on_tick());
}

#[unsafe(export_name = "MachineSoft")]
extern "C" fn doorbell() {
    ipcscope_agent::trace_interrupt!("doorbell");
    // First, so that a message whose ring this clears is seen by the next look.
    register::set_doorbell(core_id(), false);
    ipc::runtime().into_iter().for_each(|runtime| runtime.on_doorbell(0));
}
