//! What `ipcscope_freertos.h` calls from inside the kernel.
//!
//! Every hook but those of interrupts runs in one of the kernel's critical sections. That is what
//! guards the cells here, also under SMP. Those that a task may call move to the main [`stack`].

mod buffer;
mod channel;
mod interrupt;
mod memory;
mod queue;
mod stack;
mod task;

use core::cell::Cell;

use ipcscope_agent::active_exception;

use crate::api::ipcscope_tick;

/// A static that only the hooks use.
struct Guarded<T>(T);

// SAFETY: the kernel's critical section lets one context at a time into the hooks.
unsafe impl<T> Sync for Guarded<T> {}

/// The exception in which the kernel's tick is running, or 0.
static TICKING: Guarded<Cell<u32>> = Guarded(Cell::new(0));

/// The firmware may also tick the agent, from an interrupt that must not call the kernel.
fn is_in_tick() -> bool {
    TICKING.0.get() != 0 && TICKING.0.get() == active_exception()
}

/// The kernel's tick. It also looks at one channel, for what no hook reports.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_freertos_tick(is_scheduler_suspended: bool) {
    // A task is making up for ticks that came while the scheduler was suspended.
    if active_exception() == 0 {
        return;
    }
    if let Some(channel) = memory::next_in_turn() {
        match channel.is_queue() {
            true => queue::notice_reset(channel),
            false => buffer::follow_if_new(channel),
        }
        channel.enter_if_named();
    }
    memory::report_if_full();
    TICKING.0.set(active_exception());
    // The kernel suspends its scheduler to wake a buffer's reader, which is still part of the write.
    match is_scheduler_suspended {
        true => buffer::as_if_writing(|| ipcscope_tick()),
        false => ipcscope_tick(),
    }
    TICKING.0.set(0);
}
