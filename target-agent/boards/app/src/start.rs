//! What each core does once the clocks are running.

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, Ordering};

use cortex_m::peripheral::syst::SystClkSource;
use ipcscope_agent::Chip;
use ipcscope_ports::{Place, Port};
use ipcscope_runtime::{Board, Memory, Runtime, Shared};

use crate::pipeline::POOLS;

/// The agent's memory: about 14 KiB for each core that runs the image.
pub type Agent<const CORES: usize> = ipcscope_agent::Agent<CORES, 8192>;

/// Start-up code leaves `.uninit` alone, so a second image does not wipe it. It is `used` so that
/// the compiler assumes nothing of what another image writes.
#[used]
#[unsafe(no_mangle)]
#[unsafe(link_section = ".uninit.shared")]
static SHARED: Shared<2> = Shared::new();

/// Whether [`SHARED`] has been set up since the last reset.
static IS_READY: AtomicBool = AtomicBool::new(false);

/// Gives a port the application's shared state.
pub struct SharedRam;

// SAFETY: each example's linker script keeps it uncached, and at one address in all images.
unsafe impl Place for SharedRam {
    #[inline(always)]
    fn memory() -> Memory {
        SHARED.memory()
    }
}

/// A stack for core 1, where it runs core 0's image.
pub fn core1_stack() -> *mut [u8] {
    type Stack = MaybeUninit<[u64; 2048]>;
    #[unsafe(link_section = ".uninit.core1_stack")]
    static mut STACK: Stack = MaybeUninit::uninit();
    core::ptr::slice_from_raw_parts_mut((&raw mut STACK).cast(), size_of::<Stack>())
}

/// The stack that the linker script gives the image: all the RAM that no static has.
pub fn main_stack() -> *mut [u8] {
    unsafe extern "C" {
        static mut _stack_start: u8;
        static mut _stack_end: u8;
    }
    let (bottom, top) = (&raw mut _stack_end, &raw mut _stack_start);
    core::ptr::slice_from_raw_parts_mut(bottom, top.addr() - bottom.addr())
}

/// Starts the calling core's agent, doorbell and millisecond tick. The core runs at `hz`.
///
/// # Safety
/// Call it once on each core, on the chip of `P` and `chip`. All of `stack` must be that core's.
pub unsafe fn start<P: Port, const CORES: usize>(
    agent: &'static Agent<CORES>,
    chip: Chip,
    hz: u32,
    stack: *mut [u8],
) {
    let name = if P::core() == 0 { "sensor" } else { "filter" };
    // SAFETY: the caller's promise. Nothing else uses SysTick.
    let mut systick = unsafe {
        if let Some(tracer) = agent.start(chip.config(name)) {
            tracer.watch_stack(stack);
        }
        P::enable();
        cortex_m::Peripherals::steal().SYST
    };
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(hz / 1000 - 1);
    systick.clear_current();
    systick.enable_interrupt();
    systick.enable_counter();
}

/// Sets up the runtime.
///
/// # Safety
/// Core 0 calls it once after each reset, before core 1 calls [`join`].
pub unsafe fn init<B: Board>() -> Runtime<B> {
    // SAFETY: the caller's promise.
    unsafe {
        Runtime::<B>::init(&POOLS).expect("the pools fit");
        join()
    }
}

/// The runtime that core 0 has set up.
///
/// # Safety
/// [`init`] must have returned since the last reset.
pub unsafe fn join<B: Board>() -> Runtime<B> {
    IS_READY.store(true, Ordering::Release);
    runtime().expect("both images are of one build")
}

/// For the handlers, which can run before there is a runtime.
pub(crate) fn runtime<B: Board>() -> Option<Runtime<B>> {
    // SAFETY: promised to `join`.
    IS_READY.load(Ordering::Acquire).then(|| unsafe { Runtime::join() }.ok())?
}
