//! Panics and faults: each is recorded and broadcast, and stops only the core that it happened on.
#![allow(unsafe_code)]

use core::panic::PanicInfo;

use cortex_m_rt::{ExceptionFrame, exception};
use ipcscope_agent::Tracer;
use ipcscope_runtime::loader::Ending;

use crate::{dock, interrupt, ipc, stack, tick};

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    cortex_m::interrupt::disable();
    stack::lift_limit();
    if let Some(tracer) = Tracer::current() {
        tracer.panic(info);
    }
    park()
}

#[exception]
unsafe fn HardFault(frame: &ExceptionFrame) -> ! {
    if let Some(tracer) = Tracer::current() {
        // SAFETY: this core is in its fault handler, and has just stacked the frame.
        unsafe { tracer.fault(core::ptr::from_ref(frame).cast()) };
    }
    park()
}

fn park() -> ! {
    if let Some(hooks) = ipc::hooks() {
        (hooks.on_trap)();
    }
    dock::end_any_program(Ending::Trapped);
    // A pending interrupt ends a `wfi` even when it is masked.
    tick::disable();
    interrupt::disable_all();
    loop {
        cortex_m::asm::wfi();
    }
}
