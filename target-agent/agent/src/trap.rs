//! Capturing panics and faults. The latest is kept outside the ring, which may be full.
#![allow(unsafe_code)]

#[cfg(target_os = "none")]
#[cfg_attr(target_arch = "arm", path = "trap/cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "trap/riscv.rs")]
mod own;
#[cfg(target_os = "none")]
mod stack;

use core::fmt::Write;
use core::panic::PanicInfo;
use core::sync::atomic::{Ordering, fence};

use bytemuck::Zeroable;
use ipcscope_wire::layout::{Origin, Snapshot, Stack};
use ipcscope_wire::tables::{Site, Trap, split};
use ipcscope_wire::vocabulary::TrapKind;

use crate::spec::site;
use crate::tracer::Tracer;
#[cfg(target_os = "none")]
use own::here;

/// What explains a trap afterwards. The state points to its start.
#[repr(C)]
pub(crate) struct Remains {
    pub(crate) trap: Trap,
    pub(crate) snapshot: Snapshot,
    pub(crate) stack: Stack,
}

impl Tracer {
    /// Records a panic, with its line, the start of its message and the calls that led to it. Call
    /// it from the panic handler.
    #[inline(always)]
    pub fn panic(self, info: &PanicInfo<'_>) {
        self.keep_panic(info, &here());
    }

    /// Not inlined, so that its large frame is no part of the snapshot.
    #[inline(never)]
    fn keep_panic(self, info: &PanicInfo<'_>, origin: &Origin) {
        let mut trap = Trap { kind: TrapKind::Panic as u16, ..Zeroable::zeroed() };
        trap.site = info.location().map(site).unwrap_or_default();
        // An error only means that the text is full.
        let _ = write!(Text(&mut trap), "{}", info.message());
        self.keep(&mut trap, origin, core::ptr::from_ref(info).wrapping_add(1) as u32);
    }

    /// As [`Tracer::panic`], for another language's failed assertion. `stack` is the stack pointer
    /// of a caller, up to which the stack is kept even if its bounds are not known, or 0.
    ///
    /// # Safety
    /// The memory between the present stack pointer and `stack` must be readable.
    #[inline(always)]
    pub unsafe fn failure(self, text: &[u8], site: Site, stack: u32) {
        self.keep_failure(text, site, &here(), stack);
    }

    #[inline(never)]
    fn keep_failure(self, text: &[u8], site: Site, origin: &Origin, stack: u32) {
        let mut trap = Trap { kind: TrapKind::Panic as u16, site, ..Zeroable::zeroed() };
        trap.text_len = trap.text.iter_mut().zip(text).map(|(to, from)| *to = *from).count() as u16;
        self.keep(&mut trap, origin, stack);
    }

    /// `readable` ends something that is probably on the stack.
    fn keep(self, trap: &mut Trap, origin: &Origin, readable: u32) {
        let traps = self.with(|state| {
            (trap.boot, trap.events) = (state.status.boot, state.status.events);
            trap.time = split(state.clock.now());
            state.status.time = trap.time;
            state.status.traps.wrapping_add(1)
        });
        let remains = self.remains();
        // SAFETY: this core's own memory, to which it holds no reference. Interrupts are not
        // masked, which would take too long: one that traps meanwhile does not come back.
        unsafe {
            (&raw mut (*remains).snapshot.traps).write_volatile(0);
            fence(Ordering::Release);
            (&raw mut (*remains).trap).write(*trap);
            Remains::take_snapshot(remains, origin, readable);
            fence(Ordering::Release);
            (&raw mut (*remains).snapshot.traps).write_volatile(traps);
        }
        self.with(|state| {
            fence(Ordering::Release);
            state.status.traps = traps;
            state.ring.revise();
        });
    }

    fn remains(self) -> *mut Remains {
        self.with(|state| state.trap.cast())
    }
}

/// Under an operating system there is no stack to speak of.
#[cfg(not(target_os = "none"))]
impl Remains {
    pub(crate) unsafe fn find_stack(_: *mut Self, _: bool) {}

    unsafe fn take_snapshot(_: *mut Self, _: &Origin, _: u32) {}
}

#[cfg(not(target_os = "none"))]
fn here() -> Origin {
    Origin::zeroed()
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
