//! QEMU's mps2-an386, and a clock that the firmware moves by hand.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m_semihosting::debug;
use ipcscope_agent::{Clock, Config, Image};

/// Every tracer's timestamp.
#[unsafe(no_mangle)]
pub static CLOCK: AtomicU32 = AtomicU32::new(0);

/// Stands in for the register that gives a core its number.
static CORE: AtomicU32 = AtomicU32::new(0);

/// The calling core's number.
#[inline]
pub fn core_id() -> u8 {
    // SAFETY: a static that nothing writes.
    unsafe { CORE.as_ptr().read_volatile() as u8 }
}

/// An agent's configuration that declares [`CLOCK`] to have this rate and width.
#[inline]
pub fn config(hz: u32, bits: u8) -> Config {
    let clock = Clock { counter: CLOCK.as_ptr(), hz, bits, shared: true };
    Config { name: "cost", core_id, clock, image: Image::NONE }
}

/// Moves the clock on.
#[inline]
pub fn wait(ticks: u32) {
    CLOCK.store(CLOCK.load(Relaxed).wrapping_add(ticks), Relaxed);
}

/// Instructions so far, to the nearest 40, under `-icount shift=0`.
#[inline]
pub fn instructions() -> u32 {
    // SAFETY: the board's 25 MHz counter.
    unsafe { (0x4002_8018 as *const u32).read_volatile() }.wrapping_mul(40)
}

/// Makes unaligned accesses fault, as they do on a Cortex-M0.
pub fn forbid_unaligned() {
    // SAFETY: sets UNALIGN_TRP in the configuration register.
    unsafe { (*cortex_m::peripheral::SCB::PTR).ccr.modify(|ccr| ccr | 1 << 3) }
}

/// Ends the emulator.
pub fn exit(success: bool) -> ! {
    loop {
        debug::exit(if success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

/// A panic handler's body. Its symbol is in an image only if something there can panic.
#[inline(never)]
pub fn panicked() -> ! {
    exit(false)
}
