//! An error that its lint later lowers to a note.

use ipcscope_agent::{Refusal, Spec};
use ipcscope_sim::{Chip, Firmware};

use crate::world::Run;

/// Core 1 starts its agent at once, but reaches main only after 1.6 s.
struct SlowStart {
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

#[test]
fn it_counts_as_what_the_report_shows() {
    let once = "count(finding == core-never-started) == 1";
    Run::of(SlowStart { ms: 0 }, 1_500_000).assert(&[
        ("never finding", "fail"),
        ("never severity == note", "pass"),
        (once, "pass"),
    ]);
    Run::of(SlowStart { ms: 0 }, 2_000_000).assert(&[
        ("never finding", "pass"),
        ("never severity == note", "fail: 1 event"),
        (once, "pass"),
    ]);
}
