//! The distribution of a channel's latencies.

use histogram::{Bucket, Histogram};
use ipcscope_model::Latency;
use serde::{Deserialize, Serialize};

/// Each power of two has 2^7 buckets, so a bucket is narrower than 1% of its times.
const GROUPING_POWER: u8 = 7;

/// The times from put to get, to within 1%.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Latencies {
    #[serde(with = "crate::stored")]
    times: Times,
    count: u64,
    max_ns: u64,
    /// Only of those between separate clocks.
    #[serde(with = "crate::stored")]
    uncertainties: Option<Box<Times>>,
}

/// A histogram that is only as wide as its longest time needs.
#[derive(Clone, Debug)]
struct Times(Histogram);

impl Default for Times {
    fn default() -> Self {
        Self::holding(0)
    }
}

impl Times {
    fn holding(ns: u64) -> Self {
        let power = ((u64::BITS - ns.leading_zeros()) as u8).max(GROUPING_POWER + 1);
        Self(Histogram::new(GROUPING_POWER, power).expect("the powers are in range"))
    }

    #[inline(always)]
    fn add(&mut self, ns: u64, count: u64) {
        if self.0.add(ns, count).is_err() {
            self.widen_to_add(ns, count);
        }
    }

    #[cold]
    fn widen_to_add(&mut self, ns: u64, count: u64) {
        let Self(mut wider) = Self::holding(ns);
        wider.as_mut_slice()[..self.0.as_slice().len()].copy_from_slice(self.0.as_slice());
        wider.add(ns, count).expect("it was made to hold that");
        self.0 = wider;
    }

    fn at(&self, percent: f64) -> Option<Bucket> {
        self.0.quantile_bucket((percent / 100.0).clamp(0.0, 1.0)).ok().flatten()
    }

    /// The longest time of each bucket that has any, and its count.
    fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter().filter(|it| it.count() != 0).map(|it| (it.end(), it.count()))
    }
}

/// Each time that was recorded, as its distance from the one before, and its count.
impl crate::stored::Stored for Times {
    type Form = Vec<(u64, u64)>;

    fn store(&self) -> Self::Form {
        let mut before = 0;
        self.counts().map(|(ns, count)| (ns - std::mem::replace(&mut before, ns), count)).collect()
    }

    fn restore(counts: Self::Form) -> Option<Self> {
        let longest = counts.iter().try_fold(0, |ns: u64, (step, _)| ns.checked_add(*step))?;
        let (mut all, mut ns) = (Self::holding(longest), 0);
        for (step, count) in counts {
            ns += step;
            all.add(ns, count);
        }
        Some(all)
    }
}

impl Latencies {
    #[inline(always)]
    pub(crate) fn record(&mut self, latency: Latency) {
        self.times.add(latency.ns, 1);
        self.count += 1;
        if latency.ns > self.max_ns {
            self.max_ns = latency.ns;
        }
        if latency.uncertainty_ns != 0 {
            std::hint::cold_path();
            self.record_uncertainty(latency.uncertainty_ns.into());
        }
    }

    #[inline(never)]
    fn record_uncertainty(&mut self, ns: u64) {
        self.uncertainties.get_or_insert_default().add(ns, 1);
    }

    /// Adds round trips, which are each timed by one clock and so have no uncertainty.
    pub(crate) fn add(&mut self, others: &Self) {
        others.times.counts().for_each(|(ns, count)| self.times.add(ns, count));
        self.count += others.count;
        self.max_ns = self.max_ns.max(others.max_ns);
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The latency that `percent` of messages stayed within. 100 gives the longest, exactly.
    pub fn percentile(&self, percent: f64) -> Option<u64> {
        self.times.at(percent).map(|bucket| bucket.end().min(self.max_ns))
    }

    /// The shortest, or 0 if there are none.
    pub fn min_ns(&self) -> u64 {
        self.times.at(0.0).map_or(0, |bucket| bucket.start())
    }

    /// The longest, exactly.
    pub fn max_ns(&self) -> u64 {
        self.max_ns
    }

    /// Each latency that occurs and how often, shortest first.
    pub fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        self.times.counts().map(|(ns, count)| (ns.min(self.max_ns), count))
    }

    /// How far off 99% of those between separate clocks may be. 0 if there are none.
    pub fn uncertainty_ns(&self) -> u64 {
        self.uncertainties.as_ref().and_then(|all| all.at(99.0)).map_or(0, |bucket| bucket.end())
    }
}
