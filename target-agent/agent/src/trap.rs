//! Capturing panics and faults. The latest is kept outside the ring, which may be full.
#![allow(unsafe_code)]

use core::fmt::Write;
use core::panic::PanicInfo;
use core::sync::atomic::{Ordering, fence};

use bytemuck::Zeroable;
use ipcscope_wire::tables::{Trap, split};
use ipcscope_wire::vocabulary::TrapKind;

use crate::spec::site;
use crate::tracer::Tracer;

impl Tracer {
    /// Records a panic, with its line and the start of its message. Call it from the panic handler.
    pub fn panic(self, info: &PanicInfo<'_>) {
        let mut trap = Trap { kind: TrapKind::Panic as u16, ..Zeroable::zeroed() };
        trap.site = info.location().map(site).unwrap_or_default();
        // An error only means that the text is full.
        let _ = write!(Text(&mut trap), "{}", info.message());
        self.keep(trap);
    }

    /// Records a fault, from the frame that the core stacked. Call it from the fault handler.
    ///
    /// # Safety
    /// `frame` must be readable, and the core in a handler.
    #[cfg(all(target_arch = "arm", target_os = "none"))]
    pub unsafe fn fault(self, frame: *const [u32; 8]) {
        use ipcscope_wire::tables::CortexMFault;

        let mut fault = CortexMFault { frame_address: frame as u32, ..Zeroable::zeroed() };
        // SAFETY: the caller's promise; and reading these registers has no effect.
        unsafe {
            fault.frame = frame.read();
            core::arch::asm!(
                "mrs {}, MSP", "mrs {}, PSP", "mrs {}, IPSR",
                out(reg) fault.msp, out(reg) fault.psp, out(reg) fault.ipsr,
                options(nomem, nostack, preserves_flags),
            );
            if cfg!(thumb2) {
                let read = |address: usize| (address as *const u32).read_volatile();
                (fault.cfsr, fault.hfsr) = (read(0xe000_ed28), read(0xe000_ed2c));
                (fault.mmfar, fault.bfar) = (read(0xe000_ed34), read(0xe000_ed38));
            }
        }
        let mut trap = Trap { kind: TrapKind::CortexMFault as u16, ..Zeroable::zeroed() };
        (trap.site.address, trap.registers) = (fault.frame[6], bytemuck::cast(fault));
        self.keep(trap);
    }

    fn keep(self, mut trap: Trap) {
        self.with(|state| {
            (trap.boot, trap.events) = (state.status.boot, state.status.events);
            trap.time = split(state.clock.now());
            state.status.time = trap.time;
        });
        // A word at a time, as the whole would keep interrupts masked too long.
        let words: &[u32] = bytemuck::cast_slice(core::slice::from_ref(&trap));
        for (index, &word) in words.iter().enumerate() {
            // SAFETY: inside this core's own, with interrupts masked.
            self.with(|state| unsafe { state.trap.cast::<u32>().add(index).write(word) });
        }
        self.with(|state| {
            fence(Ordering::Release);
            state.status.traps = state.status.traps.wrapping_add(1);
            state.ring.revise();
        });
    }
}

/// Appends to a trap's text until it is full.
struct Text<'a>(&'a mut Trap);

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        for byte in text.bytes() {
            *self.0.text.get_mut(usize::from(self.0.text_len)).ok_or(core::fmt::Error)? = byte;
            self.0.text_len += 1;
        }
        Ok(())
    }
}
