//! Boards of one core. Each test's thread has its own, and its own clock.
#![allow(unsafe_code)]

use std::cell::Cell;

use ipcscope_runtime::{Board, Memory, PoolConfig, Runtime, Shared};

const BUFFERS: u16 = 24;
pub const BUFFER_SIZE: usize = 32;

type State = Shared<1, 8, 8, 64, 2048>;

pub struct Device<const N: usize>;

pub type Near = Device<0>;
pub type Far = Device<1>;

thread_local! {
    static STATES: &'static [State; 2] = Box::leak(Box::new([State::new(), State::new()]));
    static MILLISECONDS: Cell<u32> = const { Cell::new(u32::MAX - 500) };
}

// SAFETY: nothing of a device leaves its thread, which has no interrupts.
unsafe impl<const N: usize> Board for Device<N> {
    const TICK_HZ: u32 = 1000;

    fn memory() -> Memory {
        STATES.with(|states| states[N].memory())
    }

    fn core() -> u8 {
        0
    }

    fn ring(_: u8) {}

    fn sleep() {}

    fn ticks() -> u32 {
        MILLISECONDS.get()
    }
}

pub fn pass_a_millisecond() {
    MILLISECONDS.set(MILLISECONDS.get().wrapping_add(1));
}

/// Starts a device with the pools `out`, `in` and `tiny`.
pub fn boot<B: Board>() -> Runtime<B> {
    let pool = |name| PoolConfig::new(name, BUFFERS, BUFFER_SIZE as u16);
    // SAFETY: tests keep nothing of a device across its next boot.
    unsafe { Runtime::init(&[pool("out"), pool("in"), PoolConfig::new("tiny", 2, 4)]) }.unwrap()
}

#[track_caller]
pub fn assert_nothing_leaked<B: Board>(runtime: Runtime<B>) {
    for (name, buffers) in [("out", BUFFERS), ("in", BUFFERS), ("tiny", 2)] {
        let pool = runtime.pool(name).unwrap();
        let free = Vec::from_iter(std::iter::from_fn(|| pool.alloc(0).ok()));
        assert_eq!(free.len(), buffers.into(), "in {name}");
    }
}
