//! PRIMASK, BASEPRI and IPSR.

use core::arch::asm;

#[inline(always)]
pub(super) fn masked<R>(body: impl FnOnce() -> R) -> R {
    let primask: u32;
    // SAFETY: only PRIMASK changes. Neither block is `nomem`, so no access moves out of the pair.
    unsafe {
        asm!("mrs {}, PRIMASK", "cpsid i", out(reg) primask, options(nostack, preserves_flags))
    };
    let result = body();
    // SAFETY: restores what was read above.
    unsafe { asm!("msr PRIMASK, {}", in(reg) primask, options(nostack, preserves_flags)) };
    result
}

#[inline(always)]
pub(super) fn is_masked() -> bool {
    let mut masks = [0u32; 2];
    // SAFETY: reading them has no effect.
    unsafe {
        asm!("mrs {}, PRIMASK", out(reg) masks[0], options(nostack, preserves_flags));
        #[cfg(thumb2)]
        asm!("mrs {}, BASEPRI", out(reg) masks[1], options(nostack, preserves_flags));
    }
    masks != [0; 2]
}

#[inline(always)]
pub(super) fn active_exception() -> u32 {
    let number;
    // SAFETY: reading it has no effect.
    unsafe { asm!("mrs {}, IPSR", out(reg) number, options(nomem, nostack, preserves_flags)) };
    number
}

/// What tells the running interrupt from the core's others: its number.
#[inline(always)]
pub(crate) fn interrupt_key(_handler: u32) -> u32 {
    const FIRST_INTERRUPT: u32 = 16;
    active_exception().wrapping_sub(FIRST_INTERRUPT)
}
