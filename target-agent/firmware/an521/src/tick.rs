//! Each core's 1 kHz timer interrupt, which serves the debugger. It is not traced.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use cortex_m::peripheral::SCB;
use cortex_m_rt::exception;
use ipcscope_agent::{Id, Refusal, Tracer};

use crate::register::{SYSTICK_CONTROL, SYSTICK_RELOAD, SYSTICK_VALUE};
use crate::{core_id, time};

type Injector = fn(Id, &[u8]) -> Result<(), Refusal>;

static COUNTS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; _];
/// An [`Injector`], so that firmware without the runtime does not link it.
static INJECTOR: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());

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

pub(crate) fn set_injector(injector: Injector) {
    if ipcscope_agent::ENABLED {
        INJECTOR.store(injector as *mut (), Ordering::Release);
    }
}

fn inject(channel: Id, message: &[u8]) -> Result<(), Refusal> {
    // SAFETY: it holds null or what `set_injector` released, which has this type.
    let injector: Option<Injector> =
        unsafe { core::mem::transmute(INJECTOR.load(Ordering::Acquire)) };
    injector.ok_or(Refusal::Unsupported)?(channel, message)
}

#[exception]
fn SysTick() {
    COUNTS[usize::from(core_id())].fetch_add(1, Ordering::Relaxed);
    if let Some(tracer) = Tracer::current() {
        tracer.tick(inject);
    }
}
