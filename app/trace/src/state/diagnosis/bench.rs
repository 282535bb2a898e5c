//! What the debugger and an emulator add to a trace, which is not the firmware's doing.

use ipcscope_model::Manifest;
use serde::{Deserialize, Serialize};

use crate::state::{Blindness, State};

/// For how long the firmware may be catching up after a halt, or be thrown by a fault.
const RECOVERY_NS: u64 = 250_000_000;

/// What runs the firmware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Bench {
    #[default]
    Chip,
    /// Emulated cores take turns, so each one's instructions add to the time of all. While they all
    /// sleep, time follows the host's.
    InTurns,
    /// The emulator's host can delay a core at any moment, and nothing shows that.
    Parallel,
}

impl State {
    pub(crate) fn set_bench(&mut self, manifest: &Manifest) {
        self.diagnosis.is_excerpt = manifest.labels.contains_key(crate::Opening::LABEL);
        self.diagnosis.bench = match (manifest.is_emulated(), manifest.is_parallel()) {
            (false, _) => Bench::Chip,
            (true, false) => Bench::InTurns,
            (true, true) => Bench::Parallel,
        };
    }

    /// A fault has struck, or the host has sent something.
    pub(in crate::state) fn note_meddling(&mut self) {
        self.diagnosis.meddled_ns = Some(self.now_ns);
    }

    /// Whether what began at `since_ns` may have gone otherwise but for a halt, a fault or an
    /// injection.
    pub(in crate::state) fn is_disturbed(&self, since_ns: u64) -> bool {
        let since_ns = since_ns.saturating_sub(RECOVERY_NS);
        self.diagnosis.meddled_ns.is_some_and(|it| it >= since_ns)
            || self.blind_spots.between(since_ns, self.now_ns).any(|it| it.cause == Blindness::Halt)
    }

    /// Whether a blind spot that `matters` has lain anywhere between `since_ns` and now.
    pub(super) fn was_blind(
        &self,
        since_ns: u64,
        matters: impl Fn(usize, Blindness) -> bool,
    ) -> bool {
        since_ns < self.blind_spots.forgotten_ns
            || self.blind_spots.between(since_ns, self.now_ns).any(|it| matters(it.core, it.cause))
    }
}
