//! How far apart checkpoints are. It goes by an estimate of the work to play a stretch, in events,
//! and not by the clock, so that a busy host cuts a trace as an idle one does.

use ipcscope_model::Round;
use ipcscope_trace::State;

use crate::Mark;

const ROUND: u64 = 32;
/// Of a table that was read.
const ENTRY: u64 = 8;
const NOTE: u64 = 64;
/// Counting bytes also bounds the size of a stretch of large payloads.
const BYTES_PER_EVENT: u64 = 16;
/// The lints look at every channel and other named thing this often, even if nothing happens.
const REVIEW_NS: u64 = 50_000_000;
const REVIEWED: u64 = 4;

/// How much work there is between two checkpoints, which is the most that a seek has to do.
#[derive(Clone, Copy, Debug)]
pub struct Spacing(pub(crate) u64);

impl Spacing {
    /// As much as playing this many events.
    pub fn events(events: u64) -> Self {
        Self(events)
    }
}

impl Default for Spacing {
    fn default() -> Self {
        Self(320_000)
    }
}

/// What it takes to decode a round and take in its tables and notes.
pub(crate) fn work_to_decode(round: &Round) -> u64 {
    let cores = round.cores.iter().map(|core| {
        let entries = core.tables.as_ref().map_or(0, |it| it.points.len() + it.objects.len());
        core.bytes.len() as u64 / BYTES_PER_EVENT
            + entries as u64 * ENTRY
            + core.notes.len() as u64 * NOTE
    });
    ROUND + cores.sum::<u64>()
}

/// What it took to get to `state` from the end of the round `before`.
pub(crate) fn work_to_analyse(before: Mark, state: &State) -> u64 {
    let is_reviewed = state.now_ns / REVIEW_NS != before.now_ns / REVIEW_NS;
    let reviewed = if is_reviewed { state.channels.len() + state.contexts.len() } else { 0 };
    state.events().saturating_sub(before.events) + reviewed as u64 * REVIEWED
}
