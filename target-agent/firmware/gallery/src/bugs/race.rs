//! An interrupt counts a wheel's pulses, and the main loop reads the count and clears it. A pulse
//! that comes between the two is lost.

use core::time::Duration;

use an521::ipc::{An521, connect_typed};
use an521::metronome;
use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, PoolConfig, Unguarded, atomic};

use crate::{Ending, spawn};

static PULSES: Unguarded<An521> = Unguarded::new("pulses", 0);

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("words", 8, 4)]);
    spawn("display", move || {
        let mut speeds = runtime.create_typed::<u32>(ChannelConfig::new("speed", "words"))?;
        loop {
            speeds.get();
        }
    });
    let speeds = connect_typed::<u32>(runtime, "speed");
    metronome::start("wheel", Duration::from_millis(7), || PULSES.set(PULSES.get() + 1));
    loop {
        sleep_ticks(50);
        let pulses = if fixed { atomic(|_| take_pulses()) } else { take_pulses() };
        _ = speeds.send(&pulses);
    }
}

fn take_pulses() -> u32 {
    let pulses = PULSES.get();
    PULSES.set(0);
    pulses
}
