//! A board whose three cores take turns on the test's thread, with all that is optional but caches.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ipcscope_runtime::loader::{Ending, Image, Launcher};
use ipcscope_runtime::{Board, Error, Memory, Need, PoolConfig, Shared};

pub type Runtime = ipcscope_runtime::Runtime<Chip>;

pub struct Chip;

const POOLS: [&str; 2] = ["pool", "other"];
const BUFFERS: u16 = 16;

static SHARED: Shared<3, 12, 4, 32, 2048, 2, 1, 2> = Shared::new();

thread_local! {
    static CORE: Cell<u8> = const { Cell::new(0) };
    static MILLISECONDS: Cell<u32> = const { Cell::new(0) };
    /// A bit for each core whose doorbell is pending.
    static RUNG: Cell<u8> = const { Cell::new(0) };
    /// A bit for each lock that is held.
    pub static LOCKED: Cell<u8> = const { Cell::new(0) };
    pub static COPIES_FAIL: Cell<bool> = const { Cell::new(false) };
}

// SAFETY: one test has it at a time, and a core gives way to another only outside the runtime.
unsafe impl Board for Chip {
    const TICK_HZ: u32 = 1000;
    const LOCKS: u8 = 2;

    fn memory() -> Memory {
        SHARED.memory()
    }

    fn core() -> u8 {
        CORE.get()
    }

    fn ring(core: u8) {
        RUNG.set(RUNG.get() | 1 << core);
    }

    fn sleep() {
        pass_a_millisecond();
    }

    fn ticks() -> u32 {
        MILLISECONDS.get()
    }

    fn relax() {
        pass_a_millisecond();
    }

    fn try_lock(lock: u8) -> bool {
        LOCKED.replace(LOCKED.get() | 1 << lock) & 1 << lock == 0
    }

    fn unlock(lock: u8) {
        LOCKED.set(LOCKED.get() & !(1 << lock));
    }

    unsafe fn copy(from: *const u8, to: *mut u8, len: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { to.copy_from(from, len) };
        if COPIES_FAIL.get() { Err(Error::CopyFailed) } else { Ok(()) }
    }
}

// SAFETY: its programs are empty, and have ended by the time that they are torn down.
unsafe impl Launcher for Chip {
    fn space(_: u8) -> Option<*mut [u8]> {
        Some(&mut [])
    }

    fn is_bootable(_: u8, _: &[u8]) -> bool {
        true
    }

    fn reserve(_: u8) -> bool {
        true
    }

    unsafe fn start(_: u8) {}

    fn ending(_: u8) -> Option<Ending> {
        Some(Ending::Exited(0))
    }

    fn stop(_: u8) {}

    unsafe fn release(_: u8) {}
}

/// The runtime, and the test's turn: the runtime's own statics are for one board at a time.
pub fn boot(plan: &[Need<'_>]) -> (MutexGuard<'static, ()>, Runtime) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let pools = POOLS.map(|name| PoolConfig::new(name, BUFFERS, 52));
    // SAFETY: the test that had the last turn has kept nothing.
    let runtime = unsafe { Runtime::init_with(&pools, plan) }.unwrap();
    // Its wakers go too.
    (0..3).for_each(|core| on(core, || runtime.on_doorbell(0)));
    (turn, runtime)
}

pub fn on<R>(core: u8, body: impl FnOnce() -> R) -> R {
    let previous = CORE.replace(core);
    let result = body();
    CORE.set(previous);
    result
}

/// Runs `main` as a program on core 1, which ends without dropping what that gives.
pub fn run_program<R>(runtime: Runtime, main: impl FnOnce() -> R) {
    // SAFETY: it is empty.
    let program = runtime.launch(1, unsafe { Image::new(&[]) }).unwrap();
    std::mem::forget(on(1, main));
    assert_eq!(program.tear_down(), Ok(0));
}

/// Runs the calling core's doorbell handler, and says so, if it has been rung.
pub fn take_doorbell(runtime: Runtime) -> bool {
    let own = 1 << CORE.get();
    let is_rung = RUNG.replace(RUNG.get() & !own) & own != 0;
    is_rung.then(|| runtime.on_doorbell(0)).is_some()
}

pub fn pass_a_millisecond() {
    MILLISECONDS.set(MILLISECONDS.get() + 1);
}

#[track_caller]
pub fn assert_nothing_leaked(runtime: Runtime) {
    for name in POOLS {
        let pool = runtime.pool(name).unwrap();
        let free = Vec::from_iter(std::iter::from_fn(|| pool.alloc(0).ok()));
        assert_eq!(free.len(), BUFFERS.into(), "in {name}");
    }
}
