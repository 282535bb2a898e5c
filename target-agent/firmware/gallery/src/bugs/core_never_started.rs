//! Core 1's start-up sleeps until the clocks are ready. Core 0 releases it before they are, and
//! nothing wakes it afterwards.

use core::sync::atomic::{AtomicBool, Ordering};

use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{AGENT, Ending};

static CLOCKS_READY: AtomicBool = AtomicBool::new(false);

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("samples", 8, 16)]);
    if fixed {
        set_up_clocks();
    }
    an521::spawn(move || {
        while !CLOCKS_READY.load(Ordering::Acquire) {
            cortex_m::asm::wfi();
        }
        an521::start(&AGENT, "dsp");
        let mut audio = runtime.create(ChannelConfig::new("audio", "samples")).unwrap();
        loop {
            audio.get();
        }
    });
    if !fixed {
        set_up_clocks();
    }
    while runtime.find("audio").is_err() {
        sleep_ticks(20);
    }
    let audio = runtime.find("audio")?;
    loop {
        // A block that finds no buffer is skipped.
        _ = audio.send(&[0; 16]);
        sleep_ticks(10);
    }
}

fn set_up_clocks() {
    // The time that a PLL takes to lock.
    sleep_ticks(5);
    CLOCKS_READY.store(true, Ordering::Release);
}
