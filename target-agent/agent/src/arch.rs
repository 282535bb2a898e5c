//! Masking the calling core's interrupts, and telling which it is handling.
#![allow(unsafe_code)]

#[cfg_attr(not(target_os = "none"), path = "arch/hosted.rs")]
#[cfg_attr(all(target_os = "none", target_arch = "arm"), path = "arch/cortex_m.rs")]
#[cfg_attr(all(target_os = "none", target_arch = "riscv32"), path = "arch/riscv.rs")]
mod own;

#[cfg(all(target_os = "none", not(any(target_arch = "arm", target_arch = "riscv32"))))]
compile_error!("ipcscope-agent runs on Cortex-M and 32-bit RISC-V only");

pub(crate) use own::interrupt_key;

/// Runs `body` with this core's interrupts masked. Other cores carry on.
///
/// This needs privileged mode on Cortex-M, and machine mode on RISC-V.
#[inline(always)]
pub fn masked<R>(body: impl FnOnce() -> R) -> R {
    own::masked(body)
}

/// Whether the calling core masks its interrupts, or those below some priority.
#[inline(always)]
pub fn is_masked() -> bool {
    own::is_masked()
}

/// The number of the exception whose handler is running, or 0 in thread mode.
///
/// A RISC-V hart has no such state. There it is 16 more than the latest interrupt's code while
/// interrupts are masked, as they are in a handler that lets no other in.
#[inline(always)]
pub fn active_exception() -> u32 {
    own::active_exception()
}
