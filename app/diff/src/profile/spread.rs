//! The distribution of a latency or a depth, each value of which may be known only within bounds.

use std::collections::BTreeMap;

use foldhash::HashMap;

/// Values keep this many of their highest bits, which is within 1%.
const BITS: u32 = 8;

/// Which of a value's three readings is meant.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Least,
    Measured,
    Most,
}

/// How often each value came, by [`Bound`]. There is one for each slice of each channel, so unlike
/// an HDR histogram it takes room only for the values that it has.
#[derive(Clone, Debug, Default)]
pub struct Tally(HashMap<u64, [u64; 3]>);

impl Tally {
    /// `readings` is by [`Bound`].
    #[inline]
    pub fn add(&mut self, readings: [u64; 3]) {
        let mut counts = |value: u64, bounds: std::ops::Range<usize>| {
            let dropped = (u64::BITS - value.leading_zeros()).saturating_sub(BITS);
            let counts = self.0.entry(value >> dropped << dropped).or_default();
            counts[bounds].iter_mut().for_each(|count| *count += 1);
        };
        if readings[0] == readings[2] {
            counts(readings[0], 0..3);
        } else {
            (0..3).for_each(|bound| counts(readings[bound], bound..bound + 1));
        }
    }
}

/// Several tallies together, and the values that they lack.
#[derive(Clone, Debug)]
pub struct Spread {
    counts: BTreeMap<u64, [u64; 3]>,
    pub seen: u64,
    /// Each of these may be anything up to `ceiling`.
    pub missing: u64,
    ceiling: u64,
}

impl Spread {
    pub fn new<'a>(tallies: impl Iterator<Item = &'a Tally>, missing: u64, ceiling: u64) -> Self {
        let mut counts = BTreeMap::<u64, [u64; 3]>::new();
        for (&value, more) in tallies.flat_map(|tally| &tally.0) {
            let sums = counts.entry(value).or_default();
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        }
        let seen = counts.values().map(|counts| counts[0]).sum();
        Self { counts, seen, missing, ceiling }
    }

    pub fn total(&self) -> u64 {
        self.seen.saturating_add(self.missing)
    }

    /// The value that `share` of them stay within. [`Bound::Measured`] is of those that were seen.
    pub fn quantile(&self, share: f64, bound: Bound) -> u64 {
        let rank = |count: u64| (share * count as f64).ceil() as u64;
        let rank = match bound {
            Bound::Least => rank(self.total()).saturating_sub(self.missing),
            Bound::Measured => rank(self.seen),
            Bound::Most => rank(self.total()),
        };
        let mut below = 0;
        let found = self.counts.iter().find(|(_, counts)| {
            below += counts[bound as usize];
            below >= rank
        });
        if rank == 0 { 0 } else { found.map_or(self.ceiling, |(&value, _)| value) }
    }

    /// How many are greater than `limit`.
    pub fn above(&self, limit: u64, bound: Bound) -> u64 {
        let seen = self.counts.iter().filter(|(value, _)| **value > limit);
        let missing = if let Bound::Most = bound { self.missing } else { 0 };
        missing.saturating_add(seen.map(|(_, counts)| counts[bound as usize]).sum())
    }
}
