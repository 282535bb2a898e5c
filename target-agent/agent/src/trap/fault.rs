//! Reading what a Cortex-M core says of its fault.

use core::arch::asm;

use bytemuck::Zeroable;
use ipcscope_wire::layout::Origin;
use ipcscope_wire::tables::{CortexMFault, Trap};
use ipcscope_wire::vocabulary::TrapKind;

use super::stack::here;
use crate::tracer::Tracer;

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
