//! What a HAL gives on a real chip: an executor for each core, and embassy-time's driver.
#![allow(unsafe_code)]

use core::cell::RefCell;
use core::sync::atomic::{AtomicBool, Ordering};
use core::task::Waker;

use an521::{Hooks, core_id, doorbell};
use critical_section::Mutex;
use embassy_executor::Spawner;
use embassy_executor::raw::Executor;
use embassy_time_queue_utils::Queue;
use static_cell::StaticCell;

/// Whether each core has a task to poll.
static PENDING: [AtomicBool; 2] = [const { AtomicBool::new(false) }; _];

/// As `embassy_executor::Executor::run`, whose `wfe` does not sleep under QEMU.
pub fn run(init: impl FnOnce(Spawner)) -> ! {
    static EXECUTORS: [StaticCell<Executor>; 2] = [const { StaticCell::new() }; _];
    let core = usize::from(core_id());
    let executor = &*EXECUTORS[core].init(Executor::new(core::ptr::without_provenance_mut(core)));
    init(executor.spawner());
    loop {
        // SAFETY: only this loop polls it.
        unsafe { executor.poll() };
        cortex_m::interrupt::free(|_| {
            if PENDING[core].swap(false, Ordering::Acquire) {
                // Two tasks that wait for room in one channel wake each other until its reader runs.
                an521::relax();
            } else {
                cortex_m::asm::wfi();
            }
        });
    }
}

#[unsafe(export_name = "__pender")]
fn pend(core: *mut ()) {
    PENDING[core.addr()].store(true, Ordering::Release);
    if core.addr() != usize::from(core_id()) {
        doorbell::ring(core.addr() as u8);
    }
}

/// Counts core 0's milliseconds.
struct Clock(Mutex<RefCell<(u64, Queue)>>);

embassy_time_driver::time_driver_impl!(static CLOCK: Clock = Clock(Mutex::new(RefCell::new((0, Queue::new())))));

impl embassy_time_driver::Driver for Clock {
    fn now(&self) -> u64 {
        critical_section::with(|held| self.0.borrow_ref(held).0)
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        critical_section::with(|held| self.0.borrow_ref_mut(held).1.schedule_wake(at, waker));
    }
}

/// Has the board's tick, which also calls `Tracer::tick`, keep embassy's time.
pub fn start_time() {
    static HOOKS: Hooks = Hooks { on_tick, ..Hooks::NONE };
    HOOKS.install();
}

/// Wakes the tasks whose timers have run out.
fn on_tick() {
    if core_id() == 0 {
        critical_section::with(|held| {
            let (now, timers) = &mut *CLOCK.0.borrow_ref_mut(held);
            *now += 1;
            timers.next_expiration(*now);
        });
    }
}
