//! Telling the harts apart, and starting all but the first.
#![allow(unsafe_code)]

use core::arch::asm;
use core::panic::Location;
use core::sync::atomic::{AtomicPtr, AtomicU8, Ordering};

use ipcscope_agent::{Spec, Tracer, masked};

use crate::register::{self, CHIP, SOFTWARE, SUPERVISOR_SOFTWARE};
use crate::{stack, time};

/// How many harts the board has.
pub const HARTS: usize = 4;

/// The lowest hart that has yet to be started.
static NEXT: AtomicU8 = AtomicU8::new(1);
/// Each hart's `unsafe fn() -> !`.
static ENTRIES: [AtomicPtr<()>; HARTS] = [const { AtomicPtr::new(core::ptr::null_mut()) }; _];

/// The calling hart's number, from 0 to 3.
#[inline(always)]
pub fn core_id() -> u8 {
    (CHIP.core_id)() % HARTS as u8
}

/// Lets the other harts run. Under QEMU's counted clock they take turns on one thread, so every
/// polling loop must call this. Only `wfi` ends a turn, so this makes one that is over at once.
#[inline(never)]
pub fn relax() {
    // SAFETY: nothing else uses that interrupt, and it is gone before they are unmasked.
    masked(|| unsafe {
        asm!(
            "csrs mie, {0}", "csrs mip, {0}", "wfi", "csrc mip, {0}", "csrc mie, {0}",
            in(reg) 1 << SUPERVISOR_SOFTWARE, options(nostack),
        )
    });
}

/// Runs `main` on the lowest free hart, which sleeps if it returns. It keeps the hart until a reset.
///
/// Panics if all are in use.
#[track_caller]
pub fn spawn<F: FnOnce() + Send + 'static>(main: F) {
    unsafe fn run<F: FnOnce()>() -> ! {
        // SAFETY: it was moved there before this hart was rung, and it is read once.
        let main = unsafe { stack::reserve(core_id()).cast::<F>().read() };
        main();
        time::sleep_forever()
    }

    const { assert!(size_of::<F>() <= stack::RESERVE && align_of::<F>() <= stack::RESERVE) };
    let hart = NEXT.fetch_add(1, Ordering::Relaxed);
    assert!(usize::from(hart) < HARTS, "every hart is already running");
    // SAFETY: only this call has that hart, which has yet to use its reserve.
    unsafe { stack::reserve(hart).cast::<F>().write(main) };
    ENTRIES[usize::from(hart)].store(run::<F> as *mut (), Ordering::Relaxed);
    if let Some(tracer) = Tracer::current() {
        tracer.point(Spec::launch(hart).at(Location::caller())).milestone();
    }
    register::set_doorbell(hart, true);
    relax();
}

/// Whether no hart but the first has been started.
pub(crate) fn is_alone() -> bool {
    NEXT.load(Ordering::Relaxed) == 1
}

/// riscv-rt asks each hart whether it is to set up the statics. The others wait here to be rung, as
/// a flag in RAM could be left from before a reset.
#[unsafe(export_name = "_mp_hook")]
extern "C" fn is_first(hart: usize) -> bool {
    if hart != 0 {
        register::enable_only(1 << SOFTWARE);
        while !register::is_doorbell_raised(hart as u8) {
            register::wfi();
        }
        register::set_doorbell(hart as u8, false);
    }
    hart == 0
}

/// riscv-rt then calls this on each.
#[unsafe(export_name = "hal_main")]
fn enter(hart: usize, a1: usize, a2: usize) -> ! {
    unsafe extern "Rust" {
        fn main(a0: usize, a1: usize, a2: usize) -> !;
    }
    stack::guard();
    // SAFETY: `main` is the firmware's `#[entry]`, and `spawn` has stored such a function for any other.
    unsafe {
        match core::mem::transmute::<*mut (), Option<unsafe fn() -> !>>(
            ENTRIES[hart].load(Ordering::Relaxed),
        ) {
            Some(run) => run(),
            None => main(hart, a1, a2),
        }
    }
}
