//! The IPC runtime on this board.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicBool, Ordering};
use core::time::Duration;

use ipcscope_agent::{Id, Refusal};
use ipcscope_runtime::{Board, Memory, PoolConfig};

use crate::register::COUNTER;
use crate::{cores, doorbell, tick, time};

/// The runtime on this board.
pub type Runtime = ipcscope_runtime::Runtime<An521>;
/// The receiving end of a channel on this board.
pub type Reader = ipcscope_runtime::Reader<An521>;
/// The sending end of a channel on this board.
pub type Writer = ipcscope_runtime::Writer<An521>;
/// A message on this board.
pub type Buffer = ipcscope_runtime::Buffer<An521>;

type Shared = ipcscope_runtime::Shared<2, 16, 16, 128, { 32 * 1024 }>;

/// Outside both images; see `memory.x`.
const SHARED: *const Shared = 0x8080_0000_usize as _;

static INITIALISED: AtomicBool = AtomicBool::new(false);

/// This board, as the runtime sees it.
pub struct An521;

// SAFETY: the RAM is uncached and at one address for both cores, which run privileged.
unsafe impl Board for An521 {
    const TICK_HZ: u32 = time::HZ;

    #[inline(always)]
    fn memory() -> Memory {
        // SAFETY: nothing else is at this address, and it needs no initial value.
        unsafe { &*SHARED }.memory()
    }

    fn core() -> u8 {
        cores::core_id()
    }

    fn ring(core: u8) {
        doorbell::ring(core);
    }

    fn sleep() {
        cortex_m::asm::wfi();
    }

    fn ticks() -> u32 {
        COUNTER.read()
    }

    fn relax() {
        cores::relax();
    }
}

/// Sets up the runtime, and lets the debugger inject through it.
///
/// Panics if the pools do not fit, or unless core 0 calls it once and before it starts core 1.
#[track_caller]
pub fn init(pools: &[PoolConfig<'_>]) -> Runtime {
    let first = cores::is_alone() && !INITIALISED.swap(true, Ordering::Relaxed);
    assert!(first, "the runtime is set up once, before core 1 starts");
    // SAFETY: checked above. A reset of this board stops both cores.
    let runtime = unsafe { Runtime::init(pools) }.expect("the pools fit");
    tick::set_injector(inject);
    runtime
}

/// Joins the runtime from the second image. Panics if the first lays it out differently.
///
/// # Safety
/// The first image must call [`init`] before it starts this one.
pub unsafe fn join() -> Runtime {
    // SAFETY: the caller's promise.
    let runtime = unsafe { Runtime::join() }.expect("both images have the same runtime");
    tick::set_injector(inject);
    runtime
}

/// A writer to the channel called `name`, however long the other core takes to create it.
pub fn connect(runtime: Runtime, name: &str) -> Writer {
    runtime.find_timeout(name, Duration::MAX).expect("the wait has no limit")
}

fn inject(channel: Id, message: &[u8]) -> Result<(), Refusal> {
    // SAFETY: this becomes the injector only once the runtime is set up.
    unsafe { Runtime::join() }.map_err(|_| Refusal::Unsupported)?.inject(channel, message)
}
