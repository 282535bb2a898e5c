//! Telling the cores apart, and starting the second.
#![allow(unsafe_code)]

use core::mem::MaybeUninit;
use core::panic::Location;
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use cortex_m::peripheral::SCB;
use cortex_m::peripheral::scb::VectActive;
use ipcscope_agent::{Spec, Tracer};

use crate::register::{CORE_ID, CORE1_VECTORS, CORES_WAITING, VECTOR_TABLE};
use crate::{dock, interrupt, stack, start, tick, time};

pub(crate) const FIRST_IMAGE: u32 = 0x1000_0000;
pub(crate) const SECOND_IMAGE: u32 = 0x1010_0000;
const STACK_SIZE: usize = 32 * 1024;

#[repr(C, align(8))]
struct Stack([u8; STACK_SIZE]);

/// The start of a vector table: the stack pointer and the reset handler.
#[repr(C, align(128))]
struct BootVectors([AtomicU32; 2]);

#[unsafe(link_section = ".uninit.core1_stack")]
static mut CORE1_STACK: MaybeUninit<Stack> = MaybeUninit::uninit();
static CORE1_BOOT: BootVectors = BootVectors([const { AtomicU32::new(0) }; 2]);
static CORE1_RESERVED: AtomicBool = AtomicBool::new(false);
static CORE1_STARTED: AtomicBool = AtomicBool::new(false);

/// The calling core's number, 0 or 1.
#[inline(always)]
pub fn core_id() -> u8 {
    CORE_ID.read() as u8 & 1
}

/// Lets the other core run. Under QEMU's counted clock the cores take turns on one thread, so
/// every polling loop must call this.
#[inline(always)]
pub fn relax() {
    // SAFETY: a hint with no effect on this core.
    unsafe { core::arch::asm!("yield", options(nomem, nostack, preserves_flags)) }
}

/// Runs `main` on core 1, which sleeps if it returns. It keeps the core until a reset.
///
/// Panics if core 1 is in use. It is free again once a loaded program has been torn down.
#[track_caller]
pub fn spawn<F: FnOnce() + Send + 'static>(main: F) {
    assert!(reserve_core1(), "core 1 is already running");
    // SAFETY: core 1 has not started or is in its dock.
    start_for_good(unsafe { boot_into(main) });
}

/// Starts core 1 over in `main`, as a reset of that core alone would, which this board lacks. It
/// drops nothing, and may call [`start`](crate::start) again.
///
/// Panics unless core 1 calls it, outside any interrupt.
pub fn restart_core1<F: FnOnce() + Send + 'static>(main: F) -> ! {
    const { assert!(size_of::<F>() <= stack::RESERVE as usize) };
    let is_own = core_id() == 1 && SCB::vect_active() == VectActive::ThreadMode;
    assert!(is_own, "only core 1's own thread can restart it");
    tick::disable();
    interrupt::disable_all();
    stack::lift_limit();
    start::forget_core1();
    // SAFETY: the stack's limit has kept its far end free, and nothing on it is used again.
    unsafe {
        // As after a reset, there is nowhere to return to, which ends a backtrace.
        core::arch::asm!(
            "ldrd r1, r2, [r0]", "msr MSP, r1", "mov lr, #-1", "bx r2",
            in("r0") boot_into(main), options(noreturn),
        )
    }
}

/// Gives the vectors by which core 1 comes to run `main`.
///
/// # Safety
/// Nothing may use the far end of core 1's stack.
unsafe fn boot_into<F: FnOnce() + Send + 'static>(main: F) -> u32 {
    extern "C" fn core1_reset<F: FnOnce()>() -> ! {
        VECTOR_TABLE.write(FIRST_IMAGE);
        // SAFETY: it was moved there before the barrier that starts this core, and it is read once.
        let main = unsafe { (&raw const CORE1_STACK).cast::<F>().read() };
        main();
        time::sleep_forever()
    }

    const { assert!(size_of::<F>() <= STACK_SIZE / 4 && align_of::<F>() <= align_of::<Stack>()) };
    // SAFETY: the caller's promise.
    unsafe { (&raw mut CORE1_STACK).cast::<F>().write(main) };
    CORE1_BOOT.0[0].store(core1_stack(), Ordering::Relaxed);
    CORE1_BOOT.0[1].store(core1_reset::<F> as *const () as u32, Ordering::Relaxed);
    &raw const CORE1_BOOT as u32
}

/// Starts core 1 on an image of its own, which is in place already. Panics if core 1 is in use.
#[track_caller]
pub fn start_second_image() {
    assert!(reserve_core1(), "core 1 is already running");
    start_for_good(SECOND_IMAGE);
}

/// Whether this is core 0, and core 1 has yet to be started.
pub(crate) fn is_alone() -> bool {
    core_id() == 0 && !CORE1_STARTED.load(Ordering::Relaxed)
}

/// Takes core 1, if this is core 0 and it is free.
pub(crate) fn reserve_core1() -> bool {
    core_id() == 0 && !CORE1_RESERVED.swap(true, Ordering::Relaxed)
}

/// Frees core 1, which must be in its dock.
pub(crate) fn release_core1() {
    CORE1_RESERVED.store(false, Ordering::Relaxed);
}

/// This image's stack for core 1.
pub(crate) fn core1_stack_memory() -> *mut [u8] {
    core::ptr::slice_from_raw_parts_mut((&raw mut CORE1_STACK).cast(), STACK_SIZE)
}

/// The top of this image's stack for core 1.
pub(crate) fn core1_stack() -> u32 {
    (&raw const CORE1_STACK).wrapping_add(1) as u32
}

#[track_caller]
fn start_for_good(vectors: u32) {
    if let Some(tracer) = Tracer::current() {
        tracer.point(Spec::launch(1).at(Location::caller())).milestone();
    }
    start_core1(vectors, false);
}

/// Starts core 1, which the caller has reserved. With `returns`, it runs a program that can end.
pub(crate) fn start_core1(vectors: u32, returns: bool) {
    dock::prepare(returns);
    if CORE1_STARTED.swap(true, Ordering::Relaxed) {
        return dock::send_out(vectors);
    }
    CORE1_VECTORS.write(vectors);
    cortex_m::asm::dsb();
    CORES_WAITING.write(0);
    relax();
}
