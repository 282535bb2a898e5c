//! Each hart's stack, and the guard that makes an overflow a fault.
//!
//! From its lowest address, a hart's part of riscv-rt's `.stack` holds a reserve for the handler that
//! reports an overflow, the guard, and the stack itself.
#![allow(unsafe_code)]

use core::arch::asm;

use crate::core_id;

const SIZE: usize = 64 * 1024;
pub(crate) const RESERVE: usize = 4096;
/// A power of two. A larger frame can step over it.
pub(crate) const GUARD: usize = 4096;

pub(crate) fn reserve(hart: u8) -> *mut u8 {
    unsafe extern "C" {
        static mut _stack_start: u8;
    }
    (&raw mut _stack_start).wrapping_sub((usize::from(hart) + 1) * SIZE)
}

/// The calling hart's stack.
pub(crate) fn own() -> *mut [u8] {
    let bottom = reserve(core_id()).wrapping_add(RESERVE + GUARD);
    core::ptr::slice_from_raw_parts_mut(bottom, SIZE - RESERVE - GUARD)
}

/// Has the calling hart's first PMP entry refuse its guard, and leaves the guard's address in tp for
/// the trap's entry. Nothing here has thread-local storage, which that register is kept for.
pub(crate) fn guard() {
    /// Only a locked entry binds machine mode.
    const LOCKED_POWER_OF_TWO: u32 = 1 << 7 | 3 << 3;
    let guard = reserve(core_id()).addr() + RESERVE;
    // SAFETY: nothing is kept in the guard.
    unsafe {
        asm!(
            "csrw pmpaddr0, {}", "csrs pmpcfg0, {}", "mv tp, {}",
            in(reg) (guard + GUARD / 2 - 1) >> 2, in(reg) LOCKED_POWER_OF_TWO, in(reg) guard,
            options(nostack),
        );
    }
}
