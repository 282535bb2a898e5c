//! A port to a board with data caches has its `clean` but not its `invalidate`, whose default does
//! nothing. So the reader goes on seeing what its cache held before.
#![allow(unsafe_code)]

use core::time::Duration;

use an521::cache::Cached;
use an521::time::sleep_ticks;
use ipcscope_runtime::{Board, ChannelConfig, Memory, PoolConfig, Runtime};

use crate::{Ending, spawn};

struct HastyPort;

// SAFETY: as for `Cached`, but for the missing method.
unsafe impl Board for HastyPort {
    const TICK_HZ: u32 = Cached::TICK_HZ;
    const CACHE_LINE: usize = Cached::CACHE_LINE;

    fn memory() -> Memory {
        Cached::memory()
    }

    fn core() -> u8 {
        Cached::core()
    }

    fn ring(core: u8) {
        Cached::ring(core);
    }

    fn sleep() {
        Cached::sleep();
    }

    fn ticks() -> u32 {
        Cached::ticks()
    }

    fn relax() {
        Cached::relax();
    }

    fn clean(bytes: *const [u8]) {
        Cached::clean(bytes);
    }
}

pub fn run(fixed: bool) -> Ending {
    if fixed { measure::<Cached>() } else { measure::<HastyPort>() }
}

fn measure<B: Board>() -> Ending {
    // SAFETY: once, before core 1 starts.
    let runtime = unsafe { Runtime::<B>::init(&[PoolConfig::new("blocks", 8, 32)]) }.unwrap();
    spawn("filter", move || {
        let mut samples = runtime.create(ChannelConfig::new("samples", "blocks").checksums())?;
        loop {
            samples.get();
        }
    });
    let (samples, mut level) = (runtime.find_timeout("samples", Duration::MAX)?, 0u8);
    loop {
        level = level.wrapping_add(1);
        _ = samples.send(&[level; 32]);
        sleep_ticks(10);
    }
}
