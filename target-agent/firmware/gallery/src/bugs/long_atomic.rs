//! An interrupt gathers samples, and the main loop signs them. It keeps interrupts masked for all of
//! that, where a copy would have needed only a moment.

use core::time::Duration;

use an521::ipc::{An521, connect_typed};
use an521::metronome;
use an521::time::{now, sleep_ticks};
use ipcscope_runtime::{ChannelConfig, Guarded, PoolConfig, atomic};

use crate::{Ending, spawn};

static SAMPLES: Guarded<An521, [u32; 8]> = Guarded::new("samples", 0, [0; _]);

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("words", 8, 4)]);
    spawn("radio", move || {
        let mut digests = runtime.create_typed::<u32>(ChannelConfig::new("digests", "words"))?;
        loop {
            digests.get();
        }
    });
    let digests = connect_typed::<u32>(runtime, "digests");
    metronome::start("sampler", Duration::from_millis(10), sample);
    loop {
        sleep_ticks(100);
        let signature = if fixed {
            sign(atomic(|section| SAMPLES.get(section)))
        } else {
            atomic(|section| sign(SAMPLES.get(section)))
        };
        _ = digests.send(&signature);
    }
}

fn sample() {
    atomic(|section| {
        let mut samples = SAMPLES.get(section);
        samples.rotate_right(1);
        samples[0] = now();
        SAMPLES.set(section, samples);
    });
}

/// Takes some milliseconds.
fn sign(samples: [u32; 8]) -> u32 {
    let rounds = samples.into_iter().cycle().take(100_000);
    rounds.fold(0, |digest, word| (digest ^ word).wrapping_mul(0x0100_0193).rotate_left(5))
}
