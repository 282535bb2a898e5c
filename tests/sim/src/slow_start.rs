//! Firmware with an error that turns out to be worth only a note.

use ipcscope_agent::{Refusal, Spec};

use crate::{Chip, Firmware};

/// Core 1 starts its agent at once, but reaches main only after 1.6 s.
#[derive(Default)]
pub struct SlowStart {
    ms: u64,
}

impl Firmware for SlowStart {
    fn run_until(&mut self, chip: &mut Chip, until_ns: u64) {
        while self.ms * 1_000_000 <= until_ns {
            let ns = self.ms * 1_000_000;
            match self.ms {
                0 => chip.boot(0, ns).point(Spec::main(0)).milestone(),
                10 => chip.set_time(0, ns).unwrap().point(Spec::launch(1)).milestone(),
                11 => _ = chip.boot(1, ns),
                1600 => chip.set_time(1, ns).unwrap().point(Spec::main(1)).milestone(),
                _ => chip.set_time(0, ns).unwrap().tick(|_, _| Err(Refusal::Unsupported)),
            }
            self.ms += 1;
        }
    }
}
