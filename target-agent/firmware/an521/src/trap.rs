//! Panics and faults: each is recorded and broadcast, and stops only the core that it happened on.
#![allow(unsafe_code)]

use core::panic::PanicInfo;

use ipcscope_agent::Tracer;
use ipcscope_runtime::loader::Ending;

use crate::{Hooks, dock, interrupt, stack, tick};

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    cortex_m::interrupt::disable();
    stack::lift_limit();
    if let Some(tracer) = Tracer::current() {
        tracer.panic(info);
    }
    park()
}

/// After an overflow the first push would fault again, and lock the core up. So this lifts the
/// stack's limit first: QEMU has no STKOFHFNMIGN, which would do the same.
#[unsafe(naked)]
#[unsafe(export_name = "HardFault")]
unsafe extern "C" fn enter_hard_fault() {
    core::arch::naked_asm!(
        "movs r0, #0", "msr MSPLIM, r0",
        "tst lr, #4", "ite eq", "mrseq r0, MSP", "mrsne r0, PSP",
        "b {}", sym hard_fault,
    )
}

unsafe extern "C" fn hard_fault(frame: *const [u32; 8]) -> ! {
    if let Some(tracer) = Tracer::current() {
        // SAFETY: this core is in its fault handler, and has just stacked the frame.
        unsafe { tracer.fault(frame) };
    }
    park()
}

fn park() -> ! {
    if let Some(hooks) = Hooks::installed() {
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
