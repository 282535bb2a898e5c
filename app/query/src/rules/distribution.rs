//! Finds the value at a rank, to within 0.4%, among numbers of any sign and size.

use std::cmp::Ordering;

use foldhash::HashMap;

/// Values share a bucket if they differ only in these last bits of an `f64`.
const IGNORED_BITS: u32 = 44;

#[derive(Clone, Debug, Default)]
pub struct Distribution(HashMap<u32, Bucket>);

#[derive(Clone, Copy, Debug)]
struct Bucket {
    count: u64,
    largest: f64,
}

impl Distribution {
    /// `order` is how `value` compares with the limit. No bucket spans that, so what is shown never
    /// contradicts the verdict.
    #[inline]
    pub fn record(&mut self, value: f64, order: Ordering) {
        let key = ((value.to_bits() >> IGNORED_BITS) as u32) << 2 | (order as i32 + 1) as u32;
        let bucket = self.0.entry(key).or_insert(Bucket { count: 0, largest: value });
        bucket.count += 1;
        bucket.largest = bucket.largest.max(value);
    }

    /// The smallest value has rank 1.
    pub fn at(&self, rank: u64) -> Option<f64> {
        let mut buckets = Vec::from_iter(self.0.values());
        buckets.sort_by(|left, right| left.largest.total_cmp(&right.largest));
        let mut below = 0;
        let reaches = |bucket: &&&Bucket| {
            below += bucket.count;
            below >= rank
        };
        buckets.iter().find(reaches).map(|bucket| bucket.largest)
    }
}
