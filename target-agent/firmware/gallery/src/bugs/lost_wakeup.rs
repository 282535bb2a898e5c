//! A core masks its doorbell while it saves a setting, and an early return leaves it masked.
#![allow(unsafe_code)]

use an521::ipc::connect_typed;
use an521::time::sleep_ticks;
use cortex_m::interrupt::InterruptNumber;
use cortex_m::peripheral::NVIC;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{Ending, spawn};

#[derive(Clone, Copy)]
struct Doorbell;

// SAFETY: it is always this interrupt.
unsafe impl InterruptNumber for Doorbell {
    fn number(self) -> u16 {
        6
    }
}

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("small", 20, 4)]);
    spawn("storage", move || {
        let mut volumes = runtime.create_typed::<u32>(ChannelConfig::new("volume", "small"))?;
        let mut saved = 0;
        loop {
            let volume = *runtime.block_on(volumes.get_async());
            if fixed && volume == saved {
                continue;
            }
            save(&mut saved, volume);
        }
    });
    let volumes = connect_typed::<u32>(runtime, "volume");
    loop {
        for volume in [3, 4, 5, 5, 6, 7] {
            sleep_ticks(40);
            if volumes.has_room() {
                volumes.send(&volume)?;
            }
        }
    }
}

fn save(saved: &mut u32, volume: u32) {
    NVIC::mask(Doorbell);
    if *saved == volume {
        return;
    }
    *saved = volume;
    // SAFETY: no critical section relies on its being masked.
    unsafe { NVIC::unmask(Doorbell) };
}
