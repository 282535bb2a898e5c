//! The distribution of a channel's latencies.

use hdrhistogram::Histogram;
use ipcscope_model::Latency;
use serde::{Deserialize, Serialize};

/// The times from put to get, to within 1%.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Latencies {
    #[serde(with = "crate::stored")]
    times: Histogram<u64>,
    max_ns: u64,
    /// Only of those between separate clocks.
    #[serde(with = "crate::stored")]
    uncertainties: Option<Box<Histogram<u64>>>,
}

fn histogram() -> Histogram<u64> {
    Histogram::new(2).expect("two figures are allowed")
}

/// Each value that was recorded, as its distance from the one before, and its count.
impl crate::stored::Stored for Histogram<u64> {
    type Form = Vec<(u64, u64)>;

    fn store(&self) -> Self::Form {
        let mut before = 0;
        let values = self.iter_recorded().map(|it| (it.value_iterated_to(), it.count_at_value()));
        values
            .map(|(value, count)| (value - std::mem::replace(&mut before, value), count))
            .collect()
    }

    fn restore(counts: Self::Form) -> Option<Self> {
        let (mut all, mut value) = (histogram(), 0);
        for (step, count) in counts {
            value += step;
            all.record_n(value, count).ok()?;
        }
        Some(all)
    }
}

impl Default for Latencies {
    fn default() -> Self {
        Self { times: histogram(), max_ns: 0, uncertainties: None }
    }
}

impl Latencies {
    #[inline]
    pub(crate) fn record(&mut self, latency: Latency) {
        // A histogram that resizes itself takes any time that a trace can hold.
        _ = self.times.record(latency.ns);
        self.max_ns = self.max_ns.max(latency.ns);
        if latency.uncertainty_ns != 0 {
            _ = self
                .uncertainties
                .get_or_insert_with(|| histogram().into())
                .record(latency.uncertainty_ns.into());
        }
    }

    /// Adds round trips, which are each timed by one clock and so have no uncertainty.
    pub(crate) fn add(&mut self, others: &Self) {
        _ = self.times.add(&others.times);
        self.max_ns = self.max_ns.max(others.max_ns);
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        self.times.len()
    }

    /// The latency that `percent` of messages stayed within. 100 gives the longest, exactly.
    pub fn percentile(&self, percent: f64) -> Option<u64> {
        (self.count() > 0).then(|| self.times.value_at_percentile(percent).min(self.max_ns))
    }

    /// The shortest, or 0 if there are none.
    pub fn min_ns(&self) -> u64 {
        self.times.min()
    }

    /// The longest, exactly.
    pub fn max_ns(&self) -> u64 {
        self.max_ns
    }

    /// Each latency that occurs and how often, shortest first.
    pub fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let all = self.times.iter_recorded();
        all.map(|it| (it.value_iterated_to().min(self.max_ns), it.count_at_value()))
    }

    /// How far off 99% of those between separate clocks may be. 0 if there are none.
    pub fn uncertainty_ns(&self) -> u64 {
        self.uncertainties.as_ref().map_or(0, |all| all.value_at_percentile(99.0))
    }
}
