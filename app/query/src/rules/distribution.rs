//! Finds the value at a rank, to within 0.4%, among numbers of any sign and size.

use std::cmp::Ordering;

use ipcscope_model::slot;

/// Values share a bucket if they differ only in these last bits of an `f64`.
const IGNORED_BITS: u32 = 44;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The buckets of one sign and exponent.
type Octave = [Bucket; 1 << (FRACTION_BITS - IGNORED_BITS)];

/// By order to the limit, and then by sign and exponent.
#[derive(Clone, Debug, Default)]
pub struct Distribution([Vec<Option<Box<Octave>>>; 3]);

#[derive(Clone, Copy, Debug)]
struct Bucket {
    count: u64,
    largest: f64,
}

impl Distribution {
    /// `order` is how `value` compares with the limit. No bucket spans that, so what is shown never
    /// contradicts the verdict.
    #[inline(always)]
    pub fn record(&mut self, value: f64, order: Ordering) {
        let (octaves, bits) = (&mut self.0[(order as i8 + 1) as usize], value.to_bits());
        let octave = slot(octaves, (bits >> FRACTION_BITS) as usize).get_or_insert_with(empty);
        let bucket = &mut octave[(bits >> IGNORED_BITS) as usize % octave.len()];
        bucket.count += 1;
        if value > bucket.largest {
            bucket.largest = value;
        }
    }

    /// The smallest value has rank 1.
    pub fn at(&self, rank: u64) -> Option<f64> {
        let mut buckets = Vec::from_iter(self.0.iter().flatten().flatten().flat_map(|it| &**it));
        buckets.retain(|bucket| bucket.count != 0);
        buckets.sort_by(|left, right| left.largest.total_cmp(&right.largest));
        let mut below = 0;
        let reaches = |bucket: &&&Bucket| {
            below += bucket.count;
            below >= rank
        };
        buckets.iter().find(reaches).map(|bucket| bucket.largest)
    }
}

#[cold]
fn empty() -> Box<Octave> {
    Box::new([Bucket { count: 0, largest: f64::NEG_INFINITY }; _])
}
