//! Counts of values, to within 1%.
//!
//! The buckets are HdrHistogram's for two figures. Every get adds a value, and a fixed layout
//! makes that a few inlined instructions.

/// Each doubling of the value has 2 to the power of this many buckets.
const PRECISION_BITS: u32 = 7;

#[derive(Clone, Debug, Default)]
pub(super) struct Histogram {
    /// By bucket, as far as the highest in use.
    counts: Vec<u64>,
    total: u64,
}

#[inline]
fn bucket(value: u64) -> usize {
    let dropped = (value | 1 << PRECISION_BITS).ilog2() - PRECISION_BITS;
    (dropped << PRECISION_BITS) as usize + (value >> dropped) as usize
}

fn highest_in(bucket: usize) -> u64 {
    let dropped = (bucket >> PRECISION_BITS).saturating_sub(1);
    ((bucket - (dropped << PRECISION_BITS)) as u64) << dropped | ((1 << dropped) - 1)
}

impl Histogram {
    #[inline(always)]
    pub fn record(&mut self, value: u64) {
        self.count(bucket(value), 1);
    }

    pub fn add(&mut self, others: &Self) {
        for (bucket, &count) in others.counts.iter().enumerate() {
            self.count(bucket, count);
        }
    }

    #[inline(always)]
    fn count(&mut self, bucket: usize, more: u64) {
        if bucket >= self.counts.len() {
            self.grow_to(bucket);
        }
        self.counts[bucket] += more;
        self.total += more;
    }

    #[cold]
    fn grow_to(&mut self, bucket: usize) {
        self.counts.resize(bucket + 1, 0);
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    /// The top of the bucket that `percent` of the values are in or below.
    pub fn percentile(&self, percent: f64) -> Option<u64> {
        let wanted = (((percent / 100.0).min(1.0) * self.total as f64).ceil() as u64).max(1);
        let mut seen = 0;
        let bucket = self.counts.iter().position(|count| {
            seen += count;
            seen >= wanted
        });
        bucket.map(highest_in)
    }
}

#[cfg(test)]
mod tests {
    use super::Histogram;

    #[test]
    fn percentiles_are_those_of_hdrhistogram() {
        let (mut ours, mut theirs) =
            (Histogram::default(), hdrhistogram::Histogram::<u64>::new(2).unwrap());
        assert_eq!(ours.percentile(50.0), None);
        let edges = (1..63).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]);
        let scattered =
            (0..2000_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (2 + n % 62));
        for value in (0..600).chain(edges).chain(scattered) {
            ours.record(value);
            theirs.record(value).unwrap();
            for percent in [1.0, 50.0, 99.0, 100.0] {
                assert_eq!(ours.percentile(percent), Some(theirs.value_at_percentile(percent)));
            }
        }
        ours.add(&ours.clone());
        theirs.add(theirs.clone()).unwrap();
        assert_eq!(ours.total(), theirs.len());
        assert_eq!(ours.percentile(99.0), Some(theirs.value_at_percentile(99.0)));
    }
}
