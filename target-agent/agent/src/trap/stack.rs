//! A core's stack: finding it, painting it, and keeping its top at a trap.

use core::arch::asm;
use core::sync::atomic::{Ordering, fence};

use ipcscope_wire::layout::{Identity, Origin, Snapshot, Stack};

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

impl Tracer {
    /// Says where the calling core's stack is, and paints its unused part, so that the host can
    /// show its high-water mark and a trap's whole backtrace. It takes a store for each word.
    ///
    /// It does nothing unless the caller is running on `stack`.
    ///
    /// # Safety
    /// All of `stack` must be this core's stack: not a heap, and not a guard region.
    pub unsafe fn watch_stack(self, stack: *mut [u8]) {
        let start = stack.cast::<u8>() as u32;
        let (bottom, top) =
            (start.wrapping_add(3) & !3, start.wrapping_add(stack.len() as u32) & !3);
        // SAFETY: this core's own memory, and the caller's promise.
        unsafe { Remains::set_stack(self.remains(), Stack { bottom, top, painted: 1 }) }
    }

    /// Says where the calling core's main stack starts, for a trap's whole backtrace, when its size
    /// is not known. It does nothing unless the caller is running a little below `top`.
    ///
    /// # Safety
    /// If so, the memory between the two must be readable.
    pub unsafe fn locate_stack(self, top: u32) {
        let bottom = top.saturating_sub(4 * Snapshot::MAX_DIGESTED as u32) & !3;
        // SAFETY: this core's own memory, and the caller's promise.
        unsafe { Remains::set_stack(self.remains(), Stack { bottom, top: top & !3, painted: 0 }) }
    }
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

    /// # Safety
    /// `this` must be the calling core's, and all of a `painted` stack must be stack.
    unsafe fn set_stack(this: *mut Self, stack: Stack) {
        if !stack.contains(here().sp) {
            return;
        }
        // SAFETY: the caller's promise. What lies below sp is free, and the loop calls nothing that
        // could use it, however it is compiled.
        unsafe {
            (&raw mut (*this).stack).write_volatile(Stack { painted: 0, ..stack });
            if stack.painted != 0 {
                asm!(
                    "mov r2, sp", "b 3f", "2: stm r0!, {{r1}}", "3: cmp r0, r2", "blo 2b",
                    inout("r0") stack.bottom => _, in("r1") Stack::PAINT, out("r2") _,
                );
                fence(Ordering::Release);
                (&raw mut (*this).stack.painted).write_volatile(1);
            }
        }
    }

    /// Reads no further than the stack is known to go, as a fault here would lock the core up.
    ///
    /// # Safety
    /// `this` must be the calling core's, `origin` a caller's, and the word below `readable` readable.
    pub(super) unsafe fn take_snapshot(this: *mut Self, origin: &Origin, readable: u32) {
        // SAFETY: the caller's promise, and all that is read lies between two words of one stack.
        unsafe {
            let (stack, snapshot) = ((*this).stack, &mut (*this).snapshot);
            let msp: u32;
            asm!(
                "mrs {}, MSP", "mrs {}, PSP", "mrs {}, IPSR",
                out(reg) msp, out(reg) snapshot.psp, out(reg) snapshot.ipsr,
                options(nomem, preserves_flags),
            );
            // One that is not painted may have a task's stack in its range.
            let is_known = stack.contains(origin.sp) && (stack.painted != 0 || msp == here().sp);
            let is_near = readable.wrapping_sub(origin.sp) <= 4 * Snapshot::MAX_COPIED as u32;
            let end = if is_known {
                stack.top
            } else if is_near {
                readable
            } else {
                origin.sp
            };
            let addresses = (origin.sp / 4..end / 4).map(|word| (4 * word) as *const u32);
            let mut words = addresses.map(|address| address.read_volatile());
            snapshot.origin = *origin;
            snapshot.copied = words.len().min(Snapshot::MAX_COPIED) as u32;
            snapshot.words.iter_mut().zip(&mut words).for_each(|(copy, word)| *copy = word);
            snapshot.digested = words.len().min(Snapshot::MAX_DIGESTED) as u32;
            snapshot.digest = Identity::digest(words.take(Snapshot::MAX_DIGESTED));
        }
    }
}
