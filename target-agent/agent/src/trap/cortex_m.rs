//! Reading what a Cortex-M core says of its fault and its stack.

use core::arch::asm;

use bytemuck::Zeroable;
use ipcscope_wire::layout::{Origin, Snapshot, Stack};
use ipcscope_wire::tables::{CortexMFault, Trap};
use ipcscope_wire::vocabulary::TrapKind;

use super::Remains;
use crate::tracer::Tracer;

/// It reads as zero on a core that has no MPU.
const MPU_CTRL: *const u32 = 0xe000_ed94_usize as _;

/// The caller's registers.
#[inline(always)]
pub(super) fn here() -> Origin {
    let (pc, sp, lr, r7);
    // SAFETY: it only reads registers. pc reads four bytes ahead, which is still in this block.
    unsafe {
        asm!(
            "mov r0, pc", "mov r1, sp", "mov r2, lr", "mov r3, r7",
            out("r0") pc, out("r1") sp, out("r2") lr, out("r3") r7,
            options(nomem, preserves_flags),
        );
    }
    Origin { pc, sp, lr, r7 }
}

/// Paints from `bottom` up to sp. The loop calls nothing that could use that, however it is compiled.
///
/// # Safety
/// All of it must be the calling core's stack.
#[inline(always)]
pub(super) unsafe fn paint(bottom: u32) {
    // SAFETY: the caller's promise, and what lies below sp is free.
    unsafe {
        asm!(
            "mov r2, sp", "b 3f", "2: stm r0!, {{r1}}", "3: cmp r0, r2", "blo 2b",
            inout("r0") bottom => _, in("r1") Stack::PAINT, out("r2") _,
        );
    }
}

/// Notes what leads out of a handler, and gives the main stack's pointer.
#[inline(always)]
pub(super) fn note_exception(snapshot: &mut Snapshot) -> u32 {
    let msp;
    // SAFETY: reading them has no effect.
    unsafe {
        asm!(
            "mrs {}, MSP", "mrs {}, PSP", "mrs {}, IPSR",
            out(reg) msp, out(reg) snapshot.psp, out(reg) snapshot.ipsr,
            options(nomem, preserves_flags),
        );
    }
    msp
}

impl Remains {
    /// Takes the stack from cortex-m-rt's symbols, if the image has them and the core is its first.
    ///
    /// # Safety
    /// `this` must be the calling core's.
    pub(crate) unsafe fn find_stack(this: *mut Self, is_first_core: bool) {
        let (top, end, heap, statics_end): (u32, u32, u32, u32);
        // SAFETY: the caller's promise. A weak symbol that the linker does not know is 0.
        unsafe {
            (&raw mut (*this).stack).write_volatile(Stack::default());
            asm!(
                ".weak _stack_start, _stack_end, __sheap, __euninit",
                "ldr {0}, 2f", "ldr {1}, 3f", "ldr {2}, 4f", "ldr {3}, 5f", "b 6f",
                ".balign 4",
                "2: .word _stack_start", "3: .word _stack_end",
                "4: .word __sheap", "5: .word __euninit",
                "6:",
                out(reg) top, out(reg) end, out(reg) heap, out(reg) statics_end,
                options(nomem, nostack, preserves_flags),
            );
            if !is_first_core || heap == 0 {
                return;
            }
            // By default it ends where a heap would start. An MPU may guard its end.
            let is_all_stack =
                ![0, heap, statics_end].contains(&end) && MPU_CTRL.read_volatile() & 1 == 0;
            let nearby = top.saturating_sub(4 * Snapshot::MAX_DIGESTED as u32);
            let bottom = if is_all_stack { end.wrapping_add(3) } else { end.max(nearby) } & !3;
            Self::set_stack(this, Stack { bottom, top: top & !3, painted: is_all_stack.into() });
        }
    }
}

impl Tracer {
    /// Records a fault and the calls that led to it, from the frame that the core stacked. Call it
    /// from the fault handler.
    ///
    /// # Safety
    /// The core must be in a handler, and `frame` readable unless the core failed to stack it.
    #[inline(always)]
    pub unsafe fn fault(self, frame: *const [u32; 8]) {
        // SAFETY: the caller's promise.
        unsafe { self.keep_fault(frame, &here()) }
    }

    /// Not inlined, so that its large frame is no part of the snapshot.
    #[inline(never)]
    unsafe fn keep_fault(self, frame: *const [u32; 8], origin: &Origin) {
        let mut fault = CortexMFault { frame_address: frame as u32, ..Zeroable::zeroed() };
        let mut readable = 0;
        // SAFETY: the caller's promise; and reading these registers has no effect.
        unsafe {
            let read = |address: usize| (address as *const u32).read_volatile();
            asm!(
                "mrs {}, MSP", "mrs {}, PSP", "mrs {}, IPSR",
                out(reg) fault.msp, out(reg) fault.psp, out(reg) fault.ipsr,
                options(nomem, nostack, preserves_flags),
            );
            if cfg!(thumb2) {
                (fault.cfsr, fault.hfsr) = (read(0xe000_ed28), read(0xe000_ed2c));
                (fault.mmfar, fault.bfar) = (read(0xe000_ed34), read(0xe000_ed38));
            }
            // These read as zero where the core, or its security state, does not have them.
            #[cfg(armv8m)]
            asm!(
                "mrs {}, MSPLIM", "mrs {}, PSPLIM",
                out(reg) fault.msplim, out(reg) fault.psplim,
                options(nomem, nostack, preserves_flags),
            );
            if cfg!(all(armv8m, thumb2)) {
                (fault.sfsr, fault.sfar) = (read(0xe000_ede4), read(0xe000_ede8));
            }
            if !fault.is_frame_lost() {
                (fault.frame, readable) = (frame.read(), frame.wrapping_add(1) as u32);
            }
        }
        let mut trap = Trap { kind: TrapKind::CortexMFault as u16, ..Zeroable::zeroed() };
        (trap.site.address, trap.registers) = (fault.frame[6], bytemuck::cast(fault));
        self.keep(&mut trap, origin, readable);
    }
}
