//! Keeping the hooks off the tasks' stacks.
//!
//! The first event of a point takes more stack than many a task has. The main stack is sized for
//! interrupts, and is empty while a task runs.

use core::mem::{ManuallyDrop, MaybeUninit};

/// Runs `body` on the main stack. The kernel must be unable to switch tasks meanwhile.
#[inline(always)]
pub(super) fn on_main_stack<F: FnOnce() -> R, R>(body: F) -> R {
    extern "C" fn run<F: FnOnce() -> R, R>(body: *mut F, result: *mut R) {
        // SAFETY: it is called once, with the two variables below.
        unsafe { result.write(body.read()()) }
    }
    let (mut body, mut result) = (ManuallyDrop::new(body), MaybeUninit::<R>::uninit());
    // SAFETY: `switch` calls `run` with these arguments, which writes the result.
    unsafe {
        switch((&raw mut body).cast(), result.as_mut_ptr().cast(), run::<F, R> as *const ());
        result.assume_init()
    }
}

/// Calls `function` with CONTROL's SPSEL bit clear, as it already is in a handler.
#[unsafe(naked)]
unsafe extern "C" fn switch(first: *mut (), second: *mut (), function: *const ()) {
    core::arch::naked_asm!(
        ".cfi_sections .debug_frame",
        ".cfi_startproc",
        "push {{r4, r5, r7, lr}}",
        "mov r7, sp",
        ".cfi_def_cfa r7, 16",
        ".cfi_offset lr, -4",
        ".cfi_offset r7, -8",
        ".cfi_offset r5, -12",
        ".cfi_offset r4, -16",
        // A rule for sp tells the host that the caller's frame may be on another stack.
        ".cfi_val_offset sp, 0",
        "mrs r3, CONTROL",
        "movs r4, #2",
        "ands r4, r3",
        "bics r3, r4",
        "msr CONTROL, r3",
        "isb",
        "blx r2",
        "mrs r3, CONTROL",
        "orrs r3, r4",
        "msr CONTROL, r3",
        "isb",
        "pop {{r4, r5, r7, pc}}",
        ".cfi_endproc",
    )
}
