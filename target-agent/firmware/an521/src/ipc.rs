//! The IPC runtime on this board.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicBool, Ordering};
use core::time::Duration;

use ipcscope_runtime::{Board, Error, Memory, Message, Need, PoolConfig};

use crate::register::COUNTER;
use crate::{Hooks, cores, dma, doorbell, time};

/// The runtime on this board.
pub type Runtime = ipcscope_runtime::Runtime<An521>;
/// The receiving end of a channel on this board.
pub type Reader<T = [u8]> = ipcscope_runtime::Reader<An521, T>;
/// The sending end of a channel on this board.
pub type Writer<T = [u8]> = ipcscope_runtime::Writer<An521, T>;
/// A message on this board.
pub type Buffer<T = [u8]> = ipcscope_runtime::Buffer<An521, T>;
/// A task on this board.
pub type Task = ipcscope_runtime::Task<An521>;

type Shared = ipcscope_runtime::Shared<2, 24, 16, 128, { 32 * 1024 }, 8, 4, 16>;

/// Outside both images; see `memory.x`.
const SHARED: *const Shared = 0x8080_0000_usize as _;

static INITIALISED: AtomicBool = AtomicBool::new(false);

/// This board, as the runtime sees it.
pub struct An521;

// SAFETY: the RAM is uncached and at one address for both cores, which run privileged.
unsafe impl Board for An521 {
    const TICK_HZ: u32 = time::HZ;
    const INTERRUPTS: u8 = 1;
    const ACCUMULATORS: u8 = 4;

    #[inline(always)]
    fn memory() -> Memory {
        // SAFETY: nothing else is at this address, and it needs no initial value.
        unsafe { &*SHARED }.memory()
    }

    #[inline(always)]
    fn core() -> u8 {
        cores::core_id()
    }

    fn ring(core: u8) {
        doorbell::ring(core);
    }

    fn ring_line(core: u8, line: u8) {
        doorbell::ring_line(core, line);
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

    unsafe fn copy(from: *const u8, to: *mut u8, len: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { dma::copy(from, to, len) }
    }
}

/// Sets up the runtime, and lets the debugger inject through it.
///
/// Panics if the pools do not fit, or unless core 0 calls it once and before it starts core 1.
#[track_caller]
pub fn init(pools: &[PoolConfig<'_>]) -> Runtime {
    init_with(pools, &[])
}

/// As [`init`], with a plan. The panic names what it refuses.
#[track_caller]
pub fn init_with(pools: &[PoolConfig<'_>], plan: &[Need<'_>]) -> Runtime {
    let first = cores::is_alone() && !INITIALISED.swap(true, Ordering::Relaxed);
    assert!(first, "the runtime is set up once, before core 1 starts");
    // SAFETY: checked above. A reset of this board stops both cores.
    match unsafe { Runtime::init_with(pools, plan) } {
        Ok(runtime) => hook(runtime),
        Err(refusal) => panic!("{refusal}"),
    }
}

/// Joins the runtime from the second image. Panics if the first lays it out differently.
///
/// # Safety
/// The first image must call [`init`] before it starts this one.
#[track_caller]
pub unsafe fn join() -> Runtime {
    // SAFETY: the caller's promise.
    hook(unsafe { Runtime::join() }.expect("both images have the same runtime"))
}

/// A writer to the channel called `name`, however long the other core takes to create it.
#[track_caller]
pub fn connect(runtime: Runtime, name: &str) -> Writer {
    runtime.find_timeout(name, Duration::MAX).expect("the wait has no limit")
}

/// As [`connect`], for a typed channel. Panics if its reader has another type.
#[track_caller]
pub fn connect_typed<T: Message>(runtime: Runtime, name: &str) -> Writer<T> {
    runtime.find_typed(name, Duration::MAX).expect("the channel has this type")
}

fn hook(runtime: Runtime) -> Runtime {
    fn ready() -> Runtime {
        // SAFETY: the hooks are set only once `init` has returned.
        unsafe { Runtime::join() }.expect("the shared state is intact")
    }
    static READY: Hooks = Hooks {
        on_doorbell: |line| ready().on_doorbell(line),
        on_tick: || ready().on_tick(),
        // SAFETY: as above. It must not panic, in case that is what failed.
        on_trap: || unsafe { Runtime::join() }.into_iter().for_each(Runtime::broadcast_trap),
        inject: |channel, message| ready().inject(channel, message),
    };
    READY.install();
    runtime
}
