//! Getting out of exception handlers without going back to what they interrupted.
#![allow(unsafe_code)]

use crate::register::{INTERRUPTS_ACTIVE, SYSTEM_HANDLERS};

/// The bit that shows each of SVCall, PendSV and SysTick to be active, and its exception's number.
const SYSTEM: [(u32, u32); 3] = [(7, 11), (10, 14), (11, 15)];
const FIRST_INTERRUPT: u32 = 16;

/// Calls `then` in thread mode, with no exception active. One that stayed so would block itself and
/// all below it for good, and only returning from it ends it. So each returns to a made-up frame.
///
/// # Safety
/// Interrupts must be masked, and the core secure and on its main stack.
pub(crate) unsafe extern "C" fn abandon_all(then: extern "C" fn() -> !) -> ! {
    const THUMB: u32 = 1 << 24;
    const TO_HANDLER: u32 = 0xffff_fff1;
    const TO_THREAD: u32 = 0xffff_fff9;
    let current: u32;
    // SAFETY: reading it has no effect.
    unsafe { core::arch::asm!("mrs {}, IPSR", out(reg) current, options(nomem, nostack)) };
    if current == 0 {
        then()
    }
    let next = active().find(|&exception| exception != current);
    // SAFETY: the frame is r0 to r3, r12, lr, pc and xPSR, and calls this again with `then`.
    unsafe {
        core::arch::asm!(
            "sub sp, #32",
            "str {then}, [sp]",
            "strd {pc}, {psr}, [sp, #24]",
            "bx {exception_return}",
            then = in(reg) then,
            pc = in(reg) abandon_all as *const () as u32 & !1,
            psr = in(reg) THUMB | next.unwrap_or(0),
            exception_return = in(reg) next.map_or(TO_THREAD, |_| TO_HANDLER),
            options(noreturn),
        )
    }
}

/// The exceptions that a fault or an interrupt can have preempted.
fn active() -> impl Iterator<Item = u32> {
    let system = SYSTEM.into_iter().filter(|(bit, _)| SYSTEM_HANDLERS.read() >> bit & 1 != 0);
    let is_active = |irq: &u32| INTERRUPTS_ACTIVE[*irq as usize / 32].read() >> (irq % 32) & 1 != 0;
    let interrupts = (0..64).filter(is_active).map(|irq| FIRST_INTERRUPT + irq);
    system.map(|(_, exception)| exception).chain(interrupts)
}
