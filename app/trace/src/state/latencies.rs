//! The distribution of a channel's latencies.

use ipcscope_model::Latency;

use super::histogram::Histogram;

/// The times from put to get, to within 1%.
#[derive(Clone, Debug, Default)]
pub struct Latencies {
    times: Histogram,
    max_ns: u64,
    /// Only of those between separate clocks.
    uncertainties: Histogram,
}

impl Latencies {
    #[inline(always)]
    pub(crate) fn record(&mut self, latency: Latency) {
        self.times.record(latency.ns);
        self.max_ns = self.max_ns.max(latency.ns);
        if latency.uncertainty_ns != 0 {
            self.uncertainties.record(latency.uncertainty_ns.into());
        }
    }

    /// Adds round trips, which are each timed by one clock and so have no uncertainty.
    pub(crate) fn add(&mut self, others: &Self) {
        self.times.add(&others.times);
        self.max_ns = self.max_ns.max(others.max_ns);
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        self.times.total()
    }

    /// The latency that `percent` of messages stayed within. 100 gives the longest, exactly.
    pub fn percentile(&self, percent: f64) -> Option<u64> {
        Some(self.times.percentile(percent)?.min(self.max_ns))
    }

    /// How far off 99% of those between separate clocks may be. 0 if there are none.
    pub fn uncertainty_ns(&self) -> u64 {
        self.uncertainties.percentile(99.0).unwrap_or(0)
    }
}
