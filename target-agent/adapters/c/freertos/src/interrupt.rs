//! `traceISR_ENTER`, which lasts to the end of its handler.

use core::ffi::c_char;

use ipcscope_agent::active_exception;

use crate::api::{ipcscope_interrupt_enter, ipcscope_interrupt_exit};

const SYSTICK: u32 = 15;

/// Says whether the handler is traced. The kernel's tick is not: it would be most of the trace.
#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_freertos_isr_enter(name: *const c_char) -> bool {
    let is_traced = active_exception() > SYSTICK;
    if is_traced {
        // SAFETY: the header passes `__func__`.
        unsafe { ipcscope_interrupt_enter(name) };
    }
    is_traced
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_isr_exit(is_traced: &bool) {
    if *is_traced {
        ipcscope_interrupt_exit();
    }
}
