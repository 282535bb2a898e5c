//! Each channel's latencies in one stretch.

use ipcscope_model::{ChannelId, Event, Kind};
use ipcscope_trace::State;
use serde::{Deserialize, Serialize};

/// Each doubling of a latency has 16 buckets.
const FINE_BITS: u32 = 4;

/// The latencies of one channel. A carrier's include those of the channels that it carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spread {
    /// Whose they are.
    pub channel: ChannelId,
    /// How many there are.
    pub count: u64,
    /// The median, to within 4%.
    pub p50_ns: u64,
    /// The 99th percentile, likewise.
    pub p99_ns: u64,
    /// The longest, exactly.
    pub max_ns: u64,
    /// The number of the get that had it.
    pub worst: u64,
}

/// By channel. A live trace asks for them often, so the buckets are far fewer than the state's.
#[derive(Clone, Default)]
pub(super) struct Spreads(Vec<Histogram>);

#[derive(Clone, Default)]
struct Histogram {
    buckets: Vec<u32>,
    max_ns: u64,
    worst: u64,
}

impl Spreads {
    #[inline]
    pub fn observe(&mut self, state: &State, event: &Event) {
        let (Kind::Get, Some(id), Some(latency)) = (event.kind, event.channel, event.latency)
        else {
            return;
        };
        self.record(state, id.index(), latency.ns);
        if let Some(carrier) = state.channels[id.index()].carrier {
            self.record(state, carrier.index(), latency.ns);
        }
    }

    #[inline]
    fn record(&mut self, state: &State, channel: usize, ns: u64) {
        if channel >= self.0.len() {
            self.0.resize_with(channel + 1, Histogram::default);
        }
        let (histogram, bucket) = (&mut self.0[channel], bucket_of(ns));
        if ns > histogram.max_ns || histogram.buckets.is_empty() {
            histogram.buckets.resize(bucket + 1, 0);
            (histogram.max_ns, histogram.worst) = (ns, state.events());
        }
        histogram.buckets[bucket] = histogram.buckets[bucket].saturating_add(1);
    }

    pub fn all(&self) -> Vec<Spread> {
        let used = ChannelId::all().zip(&self.0).filter(|(_, it)| !it.buckets.is_empty());
        used.map(|(channel, histogram)| histogram.spread(channel)).collect()
    }
}

impl Histogram {
    fn spread(&self, channel: ChannelId) -> Spread {
        let count: u64 = self.buckets.iter().copied().map(u64::from).sum();
        let [p50_ns, p99_ns] = [50, 99].map(|percent| {
            let mut left = (count * percent).div_ceil(100);
            let reaches = |&held: &u32| {
                left = left.saturating_sub(held.into());
                left == 0
            };
            self.buckets.iter().position(reaches).map_or(0, middle_of).min(self.max_ns)
        });
        Spread { channel, count, p50_ns, p99_ns, max_ns: self.max_ns, worst: self.worst }
    }
}

#[inline]
fn bucket_of(ns: u64) -> usize {
    let shift = (ns | 1).ilog2().saturating_sub(FINE_BITS);
    ((shift as usize) << FINE_BITS) + (ns >> shift) as usize
}

fn middle_of(bucket: usize) -> u64 {
    let shift = (bucket >> FINE_BITS).saturating_sub(1);
    (((bucket - (shift << FINE_BITS)) as u64) << shift) + (1 << shift) / 2
}
