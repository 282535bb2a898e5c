//! Telling the cores apart, and starting the second.
#![allow(unsafe_code)]

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use ipcscope_agent::{Spec, Tracer};

use crate::register::{CORE_ID, CORE1_VECTORS, CORES_WAITING, VECTOR_TABLE};
use crate::time;

const FIRST_IMAGE: u32 = 0x1000_0000;
const SECOND_IMAGE: u32 = 0x1010_0000;
const STACK_SIZE: usize = 32 * 1024;

#[repr(C, align(8))]
struct Stack([u8; STACK_SIZE]);

/// The start of a vector table: the stack pointer and the reset handler.
#[repr(C, align(128))]
struct BootVectors([AtomicU32; 2]);

#[unsafe(link_section = ".uninit.core1_stack")]
static mut CORE1_STACK: MaybeUninit<Stack> = MaybeUninit::uninit();
static CORE1_BOOT: BootVectors = BootVectors([const { AtomicU32::new(0) }; 2]);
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

/// Runs `main` on core 1, which sleeps if it returns. Panics if core 1 has been started.
pub fn spawn<F: FnOnce() + Send + 'static>(main: F) {
    extern "C" fn core1_reset<F: FnOnce()>() -> ! {
        VECTOR_TABLE.write(FIRST_IMAGE);
        // SAFETY: core 0 moved it there before the barrier in `release`, and it is read once.
        let main = unsafe { (&raw const CORE1_STACK).cast::<F>().read() };
        main();
        time::sleep_forever()
    }

    const { assert!(size_of::<F>() <= STACK_SIZE / 4 && align_of::<F>() <= align_of::<Stack>()) };
    reserve_core1();
    let stack = &raw mut CORE1_STACK;
    // SAFETY: core 1 has not started, so core 0 still owns the far end of its stack.
    unsafe { stack.cast::<F>().write(main) };
    CORE1_BOOT.0[0].store(stack.wrapping_add(1) as u32, Ordering::Relaxed);
    CORE1_BOOT.0[1].store(core1_reset::<F> as *const () as u32, Ordering::Relaxed);
    release(&raw const CORE1_BOOT as u32);
}

/// Starts core 1 on an image of its own. Panics if core 1 has been started.
pub fn start_second_image() {
    reserve_core1();
    release(SECOND_IMAGE);
}

/// Whether this is core 0, and core 1 has yet to be started.
pub(crate) fn is_alone() -> bool {
    core_id() == 0 && !CORE1_STARTED.load(Ordering::Relaxed)
}

fn reserve_core1() {
    let first = core_id() == 0 && !CORE1_STARTED.swap(true, Ordering::Relaxed);
    assert!(first, "core 1 is already running");
}

fn release(vectors: u32) {
    if let Some(tracer) = Tracer::current() {
        tracer.point(Spec::launch(1)).milestone();
    }
    CORE1_VECTORS.write(vectors);
    cortex_m::asm::dsb();
    CORES_WAITING.write(0);
    relax();
}
