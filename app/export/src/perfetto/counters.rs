//! How many messages wait in each channel, and how many of each pool's descriptors are in use.

use foldhash::HashMap;
use ipcscope_model::Event;
use ipcscope_trace::State;

use super::Perfetto;
use super::protos::{TYPE_COUNTER, TrackEvent};
use super::tracks::Track;

/// After an exported event, its counters follow this many changes that the filter leaves out.
/// With none, a filter such as `put` would show a depth that never falls; with all, a short window
/// of a long recording would not be small.
const HIDDEN_CHANGES: u32 = 1000;

/// By track.
pub type Counters = HashMap<u64, Counter>;

#[derive(Default)]
pub struct Counter {
    written: Option<u64>,
    changes_left: u32,
}

impl Perfetto {
    /// Brings up to date the counters that `event` may have moved.
    #[inline]
    pub(super) fn count(&mut self, state: &State, event: &Event, is_exported: bool) {
        let carrier = event.channel.and_then(|id| state.channels[id.index()].carrier);
        for id in [event.channel, carrier].into_iter().flatten() {
            self.set(state, Track::Depth(id), state.channels[id.index()].depth(), is_exported);
        }
        if let Some(id) = event.pool {
            let in_use = state.pools[id.index()].in_use().map(|count| count as u64);
            self.set(state, Track::InUse(id), in_use, is_exported);
        }
    }

    /// A counter cannot say that it is unknown, so it then keeps its value.
    #[inline]
    fn set(&mut self, state: &State, track: Track, value: Option<u64>, is_exported: bool) {
        let counter = self.counters.entry(track.uuid()).or_default();
        if is_exported {
            counter.changes_left = HIDDEN_CHANGES;
        }
        if value.is_none() || value == counter.written || counter.changes_left == 0 {
            return;
        }
        counter.written = value;
        counter.changes_left -= u32::from(!is_exported);
        let sample = TrackEvent {
            r#type: TYPE_COUNTER,
            track_uuid: self.tracks.open(track, state, &mut self.sequence),
            counter_value: value.map(|value| value as i64),
            ..TrackEvent::default()
        };
        self.sequence.event(state.now_ns, sample);
    }
}
