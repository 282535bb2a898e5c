//! How long a suspicious state has lasted, with nothing changing.

use std::collections::HashMap;

use ipcscope_model::ChannelId;
use serde::{Deserialize, Serialize};

use super::{FindingKind, Topic};
use crate::state::{State, Subject};

/// The most that one review adds. An emulator's clock can jump while no core gets to run.
const MAX_STEP_NS: u64 = 150_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Vigil {
    suspicions: HashMap<(FindingKind, usize, Subject), Suspicion>,
    reviewed_ns: u64,
    /// What the present review adds.
    pub step_ns: u64,
    /// The reviews in a row at which the target's time has stood still.
    standstill: u32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Suspicion {
    progress: u64,
    held_ns: u64,
    reviews: u32,
    is_raised: bool,
}

impl Vigil {
    /// Whether `topic`, which holds now, has just come to have held for `limit_ns`. `progress` is a
    /// sum of the target's counters, so if it is the same after a gap, nothing happened in that.
    pub fn has_lasted(&mut self, topic: Topic, progress: u64, limit_ns: u64) -> bool {
        self.watch(topic, progress, |it| it.held_ns >= limit_ns)
    }

    /// The same, for what may keep the cores from their ticks, and so stop the trace's time.
    pub fn has_lasted_or_frozen(&mut self, topic: Topic, progress: u64, limit_ns: u64) -> bool {
        const READINGS: u32 = 6;
        let is_frozen = self.standstill >= READINGS;
        self.watch(topic, progress, |it| {
            it.held_ns >= limit_ns || is_frozen && it.reviews >= READINGS
        })
    }

    fn watch(&mut self, topic: Topic, progress: u64, is_due: impl Fn(&Suspicion) -> bool) -> bool {
        let it = self.suspicions.entry((topic.kind, topic.core, topic.subject)).or_default();
        if it.reviews == 0 || it.progress != progress {
            *it = Suspicion { progress, ..Suspicion::default() };
        } else {
            it.held_ns += self.step_ns;
        }
        it.reviews = it.reviews.saturating_add(1);
        is_due(it) && !std::mem::replace(&mut it.is_raised, true)
    }
}

impl State {
    /// Runs the lints on who waits for whom.
    pub(super) fn review_waits(&mut self) {
        let vigil = &mut self.diagnosis.vigil;
        let passed_ns = self.now_ns - std::mem::replace(&mut vigil.reviewed_ns, self.now_ns);
        vigil.step_ns = passed_ns.min(MAX_STEP_NS);
        vigil.standstill = if passed_ns == 0 { vigil.standstill.saturating_add(1) } else { 0 };
        self.sample_users();
        if self.is_debugger_holding() {
            return self.excuse_waits();
        }
        self.review_deadlocks();
        let has_messages =
            |id: &ChannelId| self.channels[id.index()].depth().is_some_and(|depth| depth != 0);
        let occupied = Vec::from_iter(self.live_channels().iter().copied().filter(has_messages));
        self.review_wakeups(&occupied);
        self.review_accumulators(&occupied);
        self.review_overflows();
    }

    /// A debugger holds a core, for which anything may have to wait.
    pub(in crate::state) fn excuse_waits(&mut self) {
        self.diagnosis.vigil.suspicions.retain(|_, it| it.is_raised);
        self.diagnosis.overflows.excuse(self.now_ns);
    }
}
