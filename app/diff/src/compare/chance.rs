//! Whether a difference could be chance.

/// The most that two runs of one firmware should risk differing by chance.
const RISK: f64 = 0.01;

/// How unlikely a difference must be, as the negative logarithm of its probability.
#[derive(Clone, Copy, Debug)]
pub struct Chance(f64);

impl Chance {
    /// The more flows there are, the likelier it is that one of them looks odd.
    pub fn among(flows: usize) -> Self {
        Self(-RISK.ln()).shared_by(flows)
    }

    pub fn shared_by(self, tests: usize) -> Self {
        Self(self.0 + (tests.max(1) as f64).ln())
    }

    /// For trials that come in batches of this size, each of which counts as one.
    pub fn in_batches(self, size: f64) -> Self {
        Self(self.0 * size)
    }

    /// Ten times the risk, which is enough to withhold a pass.
    pub fn suspicious(self) -> Self {
        Self(self.0 - 10_f64.ln())
    }

    /// For values that are well beyond all of the other run's, each of which counts twice.
    pub fn for_outliers(self) -> Self {
        Self(self.0 / 2.0)
    }

    /// Whether `more`, as hits and trials, is a greater share than `fewer`. This is the G-test, with
    /// Chernoff's bound for its probability, which errs towards chance.
    pub fn is_greater(self, more: (u64, u64), fewer: (u64, u64)) -> bool {
        let [more, fewer] = [more, fewer].map(|(hits, trials)| (hits as f64, trials as f64));
        let term =
            |count: f64, all: f64| if count > 0.0 { count * (count / all).ln() } else { 0.0 };
        let fit = |(hits, trials)| term(hits, trials) + term(trials - hits, trials);
        let gain = fit(more) + fit(fewer) - fit((more.0 + fewer.0, more.1 + fewer.1));
        more.0 * fewer.1 > fewer.0 * more.1 && gain >= self.0
    }

    /// How often something must happen in one run for its absence from the other to count.
    pub fn times(self) -> usize {
        (self.0 / 2_f64.ln()).ceil() as usize
    }

    /// How far a figure with this variance may stray.
    pub fn margin(self, variance: f64) -> f64 {
        (2.0 * self.0 * variance).sqrt()
    }
}
