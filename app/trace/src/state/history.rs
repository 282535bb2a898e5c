//! The recent past of a figure, for rates and charts.

/// The stretch of time that one sample covers.
pub const SAMPLE_NS: u64 = 100_000_000;

const KEPT: u64 = 256;

/// The samples over which a rate is taken.
const RATE_SAMPLES: u64 = 10;

/// The last 256 samples. It costs nothing while nothing happens.
#[derive(Clone, Debug, Default)]
pub struct History<T> {
    samples: Vec<T>,
    /// The number of the first sample that has not been begun.
    end: u64,
}

impl<T: Copy + Default> History<T> {
    /// The sample for `now_ns`. Those that are new since the last call start as `quiet`.
    #[inline]
    pub(crate) fn at(&mut self, now_ns: u64, quiet: T) -> &mut T {
        let number = now_ns / SAMPLE_NS;
        if number >= self.end {
            self.extend(number + 1, quiet);
        }
        &mut self.samples[(number % KEPT) as usize]
    }

    #[cold]
    fn extend(&mut self, end: u64, quiet: T) {
        self.samples.resize(end.min(KEPT) as usize, T::default());
        for number in self.end.max(end.saturating_sub(KEPT))..end {
            self.samples[(number % KEPT) as usize] = quiet;
        }
        self.end = end;
    }

    /// The samples up to `now_ns`, oldest first. The last is still growing.
    pub(crate) fn samples(&self, now_ns: u64, quiet: T) -> impl DoubleEndedIterator<Item = T> {
        let end = (now_ns / SAMPLE_NS + 1).max(self.end);
        let sample = move |number| {
            if number < self.end { self.samples[(number % KEPT) as usize] } else { quiet }
        };
        (end.saturating_sub(KEPT)..end).map(sample)
    }

    /// The sum of `figure` over about the last second, for each second.
    pub(crate) fn rate(&self, now_ns: u64, quiet: T, figure: impl Fn(T) -> u64) -> f64 {
        let whole = (now_ns / SAMPLE_NS).min(RATE_SAMPLES);
        let sum: u64 = self.samples(now_ns, quiet).rev().take(whole as usize + 1).map(figure).sum();
        sum as f64 * 1e9 / (whole * SAMPLE_NS + now_ns % SAMPLE_NS).max(1) as f64
    }
}
