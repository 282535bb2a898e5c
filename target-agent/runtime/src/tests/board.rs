//! A board of three cores, with room for two queues, a virtual channel, a port and four buffers.
#![allow(unsafe_code)]

use std::cell::Cell;

use loom::sync::{Condvar, Mutex};
use loom::thread::JoinHandle;

use crate::{Board, Memory, Need, PlanError, PoolConfig, Shared};

pub type Runtime = crate::Runtime<Model>;
pub type Buffer = crate::Buffer<Model>;

pub struct Model;

#[derive(Default)]
struct Doorbell {
    pending: Mutex<bool>,
    rung: Condvar,
}

struct Hardware {
    shared: Shared<3, 2, 2, 4, 64, 1, 1, 3>,
    doorbells: [Doorbell; 3],
    ticks: Cell<u32>,
}

// loom runs all of a test's threads on one of the system's.
std::thread_local!(static HARDWARE: Cell<Option<&'static Hardware>> = const { Cell::new(None) });
loom::thread_local!(static CORE: Cell<u8> = Cell::new(0));

fn hardware() -> &'static Hardware {
    HARDWARE.get().expect("inside a model")
}

impl Model {
    pub fn tick() {
        hardware().ticks.update(|ticks| ticks.wrapping_add(1));
    }
}

// SAFETY: each thread is a core with its own number, and has no interrupts.
unsafe impl Board for Model {
    const TICK_HZ: u32 = 1000;

    fn memory() -> Memory {
        hardware().shared.memory()
    }

    fn core() -> u8 {
        CORE.with(Cell::get)
    }

    fn ring(core: u8) {
        let doorbell = &hardware().doorbells[usize::from(core)];
        *doorbell.pending.lock().unwrap() = true;
        doorbell.rung.notify_one();
    }

    /// There is no timer, so a lost wake-up is a deadlock, which loom reports.
    fn sleep() {
        let doorbell = &hardware().doorbells[usize::from(Self::core())];
        let mut pending = doorbell.pending.lock().unwrap();
        while !*pending {
            pending = doorbell.rung.wait(pending).unwrap();
        }
        *pending = false;
    }

    fn ticks() -> u32 {
        hardware().ticks.get()
    }

    /// Each round of polling takes a tick.
    fn relax() {
        Self::tick();
        loom::thread::yield_now();
    }
}

/// Runs `test` on core 0 of a board that has just been powered, in every order that loom finds
/// with up to `preemptions`.
pub fn on_cold_board(preemptions: usize, test: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    (model.preemption_bound, model.max_branches) = (Some(preemptions), 10_000_000);
    model.check(move || {
        // The counter is about to wrap.
        let ticks = Cell::new(u32::MAX - 1);
        let hardware = Hardware { shared: Shared::new(), doorbells: Default::default(), ticks };
        HARDWARE.set(Some(Box::leak(Box::new(hardware))));
        test();
    });
}

/// As [`on_cold_board`], with a pool called `pool` of `buffers` buffers of 4 bytes.
pub fn with_pool(buffers: u16, preemptions: usize, test: fn(Runtime)) {
    on_cold_board(preemptions, move || {
        test(init(&[PoolConfig::new("pool", buffers, 4)]).unwrap());
    });
}

/// Runs `test` once, on one core, with a pool of 3 buffers.
pub fn alone(test: fn(Runtime)) {
    with_pool(3, 0, test);
}

pub fn init(pools: &[PoolConfig<'_>]) -> Result<Runtime, crate::Error> {
    // SAFETY: tests call this before they start other cores, and with no handles alive.
    unsafe { Runtime::init(pools) }
}

pub fn init_with<'a>(
    pools: &[PoolConfig<'a>],
    plan: &[Need<'a>],
) -> Result<Runtime, PlanError<'a>> {
    // SAFETY: as for `init`.
    unsafe { Runtime::init_with(pools, plan) }
}

pub fn join() -> Result<Runtime, crate::Error> {
    // SAFETY: a cold board's memory holds no seal from an earlier boot.
    unsafe { Runtime::join() }
}

pub fn on_core<R: 'static>(core: u8, main: impl FnOnce() -> R + Send + 'static) -> JoinHandle<R> {
    loom::thread::spawn(move || {
        CORE.with(|own| own.set(core));
        main()
    })
}

/// How many buffers the pool can still lend.
pub fn free_buffers(runtime: Runtime) -> usize {
    let pool = runtime.pool("pool").unwrap();
    let taken: Vec<Buffer> = std::iter::from_fn(|| pool.alloc(0).ok()).collect();
    taken.len()
}
