//! The IPC runtime on this board.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicBool, Ordering};
use core::time::Duration;

use ipcscope_runtime::{Board, Memory, Need, PoolConfig};

use crate::{HARTS, core_id, harts, register, time};

/// The runtime on this board.
pub type Runtime = ipcscope_runtime::Runtime<Virt>;
/// The receiving end of a channel on this board.
pub type Reader<T = [u8]> = ipcscope_runtime::Reader<Virt, T>;
/// The sending end of a channel on this board.
pub type Writer<T = [u8]> = ipcscope_runtime::Writer<Virt, T>;
/// One end of a port on this board.
pub type Port = ipcscope_runtime::Port<Virt>;

type Shared = ipcscope_runtime::Shared<HARTS, 24, 16, 128, { 32 * 1024 }, 8, 4, 16>;

static SHARED: Shared = Shared::new();
static IS_READY: AtomicBool = AtomicBool::new(false);

/// This board, as the runtime sees it.
pub struct Virt;

// SAFETY: the RAM is coherent and at one address for all harts, which run in machine mode.
unsafe impl Board for Virt {
    const TICK_HZ: u32 = time::HZ;

    #[inline(always)]
    fn memory() -> Memory {
        SHARED.memory()
    }

    #[inline(always)]
    fn core() -> u8 {
        core_id()
    }

    fn ring(core: u8) {
        register::set_doorbell(core, true);
        if core != core_id() {
            harts::relax();
        }
    }

    fn sleep() {
        register::wfi();
    }

    fn ticks() -> u32 {
        register::counter()
    }

    fn relax() {
        harts::relax();
    }
}

/// Sets up the runtime, and lets the debugger inject through it.
///
/// Panics if the pools do not fit, or unless hart 0 calls it once and before it starts another.
#[track_caller]
pub fn init(pools: &[PoolConfig<'_>]) -> Runtime {
    init_with(pools, &[])
}

/// As [`init`], with a plan. The panic names what it refuses.
#[track_caller]
pub fn init_with(pools: &[PoolConfig<'_>], plan: &[Need<'_>]) -> Runtime {
    let is_first = harts::is_alone() && runtime().is_none();
    assert!(is_first, "the runtime is set up once, before another hart starts");
    // SAFETY: checked above. A reset of this board stops every hart.
    match unsafe { Runtime::init_with(pools, plan) } {
        Ok(runtime) => {
            IS_READY.store(true, Ordering::Release);
            runtime
        }
        Err(refusal) => panic!("{refusal}"),
    }
}

/// A writer to the channel called `name`, however long another hart takes to create it.
#[track_caller]
pub fn connect(runtime: Runtime, name: &str) -> Writer {
    runtime.find_timeout(name, Duration::MAX).expect("the wait has no limit")
}

/// For the handlers. `None` until [`init`] has returned.
pub(crate) fn runtime() -> Option<Runtime> {
    // SAFETY: it has been set up by then.
    IS_READY.load(Ordering::Acquire).then(|| unsafe { Runtime::join() }.ok())?
}
