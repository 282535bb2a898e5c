//! mstatus and mcause.

use core::arch::asm;

/// In mstatus: interrupts are enabled in machine mode.
const MIE: u32 = 1 << 3;

#[inline(always)]
pub(super) fn masked<R>(body: impl FnOnce() -> R) -> R {
    let mstatus: u32;
    // SAFETY: only MIE changes. Neither block is `nomem`, so no access moves out of the pair.
    unsafe { asm!("csrrci {}, mstatus, {}", out(reg) mstatus, const MIE, options(nostack)) };
    let result = body();
    // SAFETY: restores what was read above.
    unsafe { asm!("csrs mstatus, {}", in(reg) mstatus & MIE, options(nostack)) };
    result
}

#[inline(always)]
pub(super) fn is_masked() -> bool {
    let mstatus: u32;
    // SAFETY: reading it has no effect.
    unsafe { asm!("csrr {}, mstatus", out(reg) mstatus, options(nostack)) };
    mstatus & MIE == 0
}

#[inline(always)]
pub(super) fn active_exception() -> u32 {
    let mcause: u32;
    // SAFETY: reading it has no effect.
    unsafe { asm!("csrr {}, mcause", out(reg) mcause, options(nostack)) };
    if is_masked() && mcause >> 31 != 0 { 16 + (mcause & 0xfff) } else { 0 }
}

/// What tells the running interrupt from the hart's others. All of a PLIC's have one code, so it is
/// the address of something that only its `handler` has.
#[inline(always)]
pub(crate) fn interrupt_key(handler: u32) -> u32 {
    handler
}
