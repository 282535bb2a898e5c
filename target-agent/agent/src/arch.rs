//! Masking the calling core's interrupts.
#![allow(unsafe_code)]

/// Runs `body` with this core's interrupts masked. Other cores carry on.
///
/// On Cortex-M this needs privileged mode.
#[cfg(all(target_arch = "arm", target_os = "none"))]
#[inline(always)]
pub fn masked<R>(body: impl FnOnce() -> R) -> R {
    use core::arch::asm;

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

/// Runs `body`. Under an operating system a core is a thread, which has no interrupts.
#[cfg(not(target_os = "none"))]
#[inline(always)]
pub fn masked<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// Whether the calling core masks its interrupts, or those below some priority.
#[inline(always)]
pub fn is_masked() -> bool {
    #[allow(unused_mut, reason = "only a chip has the registers")]
    let mut masks = [0u32; 2];
    // SAFETY: reading them has no effect.
    #[cfg(target_os = "none")]
    unsafe {
        core::arch::asm!("mrs {}, PRIMASK", out(reg) masks[0], options(nostack, preserves_flags));
        #[cfg(thumb2)]
        core::arch::asm!("mrs {}, BASEPRI", out(reg) masks[1], options(nostack, preserves_flags));
    }
    masks != [0; 2]
}

#[cfg(all(target_os = "none", not(target_arch = "arm")))]
compile_error!("ipcscope-agent runs on Cortex-M only");
