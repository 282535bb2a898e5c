//! The recent past of a figure, for rates and charts.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// The stretch of time that one sample covers.
pub const SAMPLE_NS: u64 = 100_000_000;

const KEPT: usize = 256;

/// The samples over which a rate is taken.
const RATE_SAMPLES: u64 = 10;

/// The last 256 samples. It costs nothing while nothing happens.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct History<T> {
    /// The latest sample that has been begun, and when it ends.
    latest: T,
    ends_ns: u64,
    earlier: VecDeque<T>,
}

impl<T: Copy> History<T> {
    /// Whether the sample for `now_ns` has been begun.
    #[inline]
    pub fn covers(&self, now_ns: u64) -> bool {
        now_ns < self.ends_ns
    }

    /// The sample for `now_ns`. Those that are new since the last call start as `quiet`.
    #[inline]
    pub fn at(&mut self, now_ns: u64, quiet: T) -> &mut T {
        if !self.covers(now_ns) {
            self.extend(now_ns, quiet);
        }
        &mut self.latest
    }

    /// The latest sample that has been begun.
    #[inline(always)]
    pub fn latest(&mut self) -> &mut T {
        &mut self.latest
    }

    #[cold]
    fn extend(&mut self, now_ns: u64, quiet: T) {
        self.earlier.extend((self.ends_ns != 0).then_some(self.latest));
        self.earlier.extend(std::iter::repeat_n(quiet, self.missing(now_ns) - 1));
        self.earlier.drain(..self.earlier.len().saturating_sub(KEPT - 1));
        (self.latest, self.ends_ns) =
            (quiet, (now_ns - now_ns % SAMPLE_NS).saturating_add(SAMPLE_NS));
    }

    /// How many samples up to `now_ns` have not been begun, as far as they are kept.
    fn missing(&self, now_ns: u64) -> usize {
        (now_ns / SAMPLE_NS + 1).saturating_sub(self.ends_ns / SAMPLE_NS).min(KEPT as u64) as usize
    }

    /// The samples up to `now_ns`, oldest first. The last is still growing.
    pub fn samples(&self, now_ns: u64, quiet: T) -> impl DoubleEndedIterator<Item = T> {
        let begun = self.earlier.len() + usize::from(self.ends_ns != 0);
        let count = begun + self.missing(now_ns);
        let sample = move |index| {
            if index < begun { *self.earlier.get(index).unwrap_or(&self.latest) } else { quiet }
        };
        (count.saturating_sub(KEPT)..count).map(sample)
    }

    /// The sum of `figure` over about the last second, for each second.
    pub fn rate(&self, now_ns: u64, quiet: T, figure: impl Fn(T) -> u64) -> f64 {
        let whole = (now_ns / SAMPLE_NS).min(RATE_SAMPLES);
        let sum: u64 = self.samples(now_ns, quiet).rev().take(whole as usize + 1).map(figure).sum();
        sum as f64 * 1e9 / (whole * SAMPLE_NS + now_ns % SAMPLE_NS).max(SAMPLE_NS / 100) as f64
    }
}
