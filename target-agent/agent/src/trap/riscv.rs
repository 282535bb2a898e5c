//! Reading what a RISC-V hart says of its trap and its stack.

use core::arch::asm;

use bytemuck::Zeroable;
use ipcscope_wire::layout::{Origin, Snapshot, Stack};
use ipcscope_wire::tables::{RiscvFault, Trap};
use ipcscope_wire::vocabulary::TrapKind;

use super::Remains;
use crate::tracer::Tracer;

/// The caller's registers.
#[inline(always)]
pub(super) fn here() -> Origin {
    let (pc, sp, ra, s0);
    // SAFETY: it only reads registers.
    unsafe {
        asm!(
            "auipc a0, 0", "mv a1, sp", "mv a2, ra", "mv a3, s0",
            out("a0") pc, out("a1") sp, out("a2") ra, out("a3") s0,
            options(nomem),
        );
    }
    Origin { pc, sp, lr: ra, r7: s0 }
}

/// Paints from `bottom` up to sp. The loop calls nothing that could use that, however it is compiled.
///
/// # Safety
/// All of it must be the calling hart's stack.
#[inline(always)]
pub(super) unsafe fn paint(bottom: u32) {
    // SAFETY: the caller's promise, and what lies below sp is free.
    unsafe {
        asm!(
            "j 3f", "2: sw {paint}, 0({at})", "addi {at}, {at}, 4", "3: bltu {at}, sp, 2b",
            at = inout(reg) bottom => _, paint = in(reg) Stack::PAINT,
        );
    }
}

/// Notes what leads out of a handler, and gives the hart's one stack pointer.
#[inline(always)]
pub(super) fn note_exception(snapshot: &mut Snapshot) -> u32 {
    // SAFETY: reading them has no effect.
    unsafe {
        asm!(
            "csrr {}, mcause", "csrr {}, mepc",
            out(reg) snapshot.ipsr, out(reg) snapshot.psp,
            options(nomem, nostack),
        );
    }
    here().sp
}

impl Remains {
    /// Takes the stack from riscv-rt's symbols, if the image has them. By default it takes all the RAM
    /// that is left, where the firmware may keep a heap, so it is not painted.
    ///
    /// # Safety
    /// `this` must be the calling hart's.
    pub(crate) unsafe fn find_stack(this: *mut Self, _is_first_core: bool) {
        let (first, size, last_hart): (u32, u32, u32);
        // SAFETY: the caller's promise. A weak symbol that the linker does not know is 0.
        unsafe {
            (&raw mut (*this).stack).write_volatile(Stack::default());
            asm!(
                ".weak _stack_start, _hart_stack_size, _max_hart_id",
                "lui {0}, %hi(_stack_start)", "addi {0}, {0}, %lo(_stack_start)",
                "lui {1}, %hi(_hart_stack_size)", "addi {1}, {1}, %lo(_hart_stack_size)",
                "lui {2}, %hi(_max_hart_id)", "addi {2}, {2}, %lo(_max_hart_id)",
                out(reg) first, out(reg) size, out(reg) last_hart,
                options(nomem, nostack),
            );
            let hart = first.wrapping_sub(here().sp).checked_div(size);
            if let Some(hart) = hart.filter(|&hart| hart <= last_hart) {
                let top = first.wrapping_sub(hart.wrapping_mul(size));
                let bottom = top.saturating_sub(size.min(4 * Snapshot::MAX_DIGESTED as u32));
                Self::set_stack(this, Stack { bottom: bottom & !3, top: top & !3, painted: 0 });
            }
        }
    }
}

impl Tracer {
    /// Records a trap and the calls that led to it. Call it from the handler, before anything else
    /// can trap. `frame` is riscv-rt's `TrapFrame`: ra, t0 to t6 and a0 to a7.
    ///
    /// # Safety
    /// The hart must be in a handler, and `frame` what its entry saved on the stack.
    #[inline(always)]
    pub unsafe fn fault(self, frame: *const [u32; 16]) {
        // SAFETY: the caller's promise.
        unsafe { self.keep_fault(frame, &here()) }
    }

    /// Not inlined, so that its large frame is no part of the snapshot.
    #[inline(never)]
    unsafe fn keep_fault(self, frame: *const [u32; 16], origin: &Origin) {
        let mut fault = RiscvFault { frame_address: frame as u32, ..Zeroable::zeroed() };
        // SAFETY: the caller's promise; and reading these registers has no effect.
        unsafe {
            asm!(
                "csrr {}, mcause", "csrr {}, mtval", "csrr {}, mepc",
                out(reg) fault.mcause, out(reg) fault.mtval, out(reg) fault.mepc,
                options(nomem, nostack),
            );
            fault.frame = frame.read();
        }
        let mut trap = Trap { kind: TrapKind::RiscvFault as u16, ..Zeroable::zeroed() };
        (trap.site.address, trap.registers) = (fault.mepc, bytemuck::cast(fault));
        self.keep(&mut trap, origin, frame.wrapping_add(1) as u32);
    }
}
