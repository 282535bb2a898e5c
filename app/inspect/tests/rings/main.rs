//! Rings that are built here, read as dumps and as running targets.

mod cursors;
mod damage;
mod discovery;
mod files;
mod icmsg;
mod live;
mod made;
mod rpmsg;

use fastrand::Rng;
use ipcscope_inspect::{Inspection, Queue, Snapshot};

/// Runs `test` once for each seed, and names the one that fails.
fn for_seeds(count: u64, test: impl Fn(&mut Rng)) {
    for seed in 0..count {
        let run = std::panic::AssertUnwindSafe(|| test(&mut Rng::with_seed(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "with seed {seed}");
    }
}

fn payloads(queue: &Queue) -> Vec<&[u8]> {
    queue.waiting().map(|(message, _)| &message.payload[..]).collect()
}

/// Checks that there is one finding, which is of corruption and says `words`.
#[track_caller]
fn assert_corrupt(snapshot: &Snapshot, words: &str) {
    let findings = Inspection::of(snapshot).findings;
    let [finding] = &findings[..] else { panic!("{findings:?}") };
    assert!(
        finding.kind.name() == "ring-corrupt" && finding.message.contains(words),
        "{finding:?}"
    );
}
