//! Too few messages to reach a watermark, and no timer to release them.

use ipcscope_model::{ChannelId, counted};
use ipcscope_wire::tables::Binding;

use super::{FindingKind, Wording};
use crate::state::{Accumulator, State, Subject};

/// With no put and no get. A batch that is still filling is what an accumulator is for.
const LIMIT_NS: u64 = 1_000_000_000;

impl State {
    /// `occupied` are the live channels in which messages wait.
    pub(super) fn review_accumulators(&mut self, occupied: &[ChannelId]) {
        for &id in occupied {
            let channel = &self.channels[id.index()];
            let Some(Accumulator { watermark, timeout_ns: None }) = channel.accumulator else {
                continue;
            };
            let depth = channel.depth().filter(|depth| (1..watermark.into()).contains(depth));
            let Some((depth, core)) = depth.zip(channel.readers.iter().next()) else { continue };
            let is_timed =
                |(core, wait): (usize, _)| self.point_of_wait(core, &wait).has(Binding::TIMED);
            if channel.faults != 0 || self.receivers_waiting(id).any(is_timed) {
                continue;
            }
            let topic = FindingKind::AccumulatorStall.on(core).about(Subject::Channel(id));
            let (topic, progress) = (topic.at(channel.source), channel.sent + channel.received);
            if self.diagnosis.vigil.has_lasted(topic, progress, LIMIT_NS) {
                self.raise(topic, |state| state.word_stall(id, core, depth, watermark));
            }
        }
    }

    fn word_stall(&self, id: ChannelId, core: usize, depth: u64, watermark: u32) -> Wording {
        let name = &self.channels[id.index()].name;
        let waits = self.receivers_waiting(id);
        let waits = waits.map(|(core, wait)| self.wait_clue(core, &wait, &format!("`{name}`")));
        let mut evidence = Vec::from_iter(waits.chain(self.oldest_put(id)));
        evidence.sort_by_key(|clue| clue.time_ns);
        Wording {
            message: format!(
                "`{name}` holds {} back from {}: no more have come, and its watermark of {watermark} has no timeout",
                counted(depth, "message"),
                self.core_label(core)
            ),
            fix:
                "give the accumulator a timeout, so that a batch that stays short is delivered too"
                    .into(),
            evidence,
            ..Wording::default()
        }
    }
}
