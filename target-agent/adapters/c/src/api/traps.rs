//! Faults and failed assertions.

use core::ffi::{c_char, c_void};

use ipcscope_agent::Tracer;

use super::Where;
use crate::foreign::{self, At};

/// Records a fault, and returns; see IPCSCOPE_FAULT. The arguments are lr and sp as the handler was
/// entered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_fault(exception_return: *const c_void, stack: *const c_void) {
    const ON_PROCESS_STACK: usize = 1 << 2;
    let Some(tracer) = Tracer::current() else { return };
    let mut frame = stack;
    // SAFETY: the caller's promise, and reading PSP has no effect.
    unsafe {
        if exception_return.addr() & ON_PROCESS_STACK != 0 {
            core::arch::asm!("mrs {}, PSP", out(reg) frame, options(nomem, nostack, preserves_flags));
        }
        tracer.fault(frame.cast());
    }
}

/// Records a failed assertion, with the start of `text`, and returns; see IPCSCOPE_PANIC.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_panic(text: *const c_char, r#where: Where) {
    // SAFETY: the caller's promise.
    unsafe { ipcscope_panic_below(text, r#where, core::ptr::null()) }
}

/// The same. On a stack whose bounds are not known, such as a task's, it keeps what lies below `stack`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_panic_below(
    text: *const c_char,
    r#where: Where,
    stack: *const c_void,
) {
    let Some(tracer) = Tracer::current() else { return };
    // SAFETY: the caller's promise.
    unsafe {
        let (text, site) = (foreign::text(text, 96), At::new(r#where).site());
        tracer.failure(text.as_bytes(), site, stack.addr() as u32);
    }
}
