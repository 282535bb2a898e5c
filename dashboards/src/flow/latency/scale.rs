//! A logarithmic axis of time.

use crate::round;

/// From one round figure to another, and a decade at least.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub low_ns: u64,
    pub high_ns: u64,
}

impl Scale {
    /// Latencies below a nanosecond count as one.
    pub fn holding(least_ns: u64, most_ns: u64) -> Self {
        let low_ns = round::down(least_ns);
        let high_ns = round::figures().find(|&ns| ns > most_ns && ns / 10 >= low_ns);
        Self { low_ns, high_ns: high_ns.unwrap_or(u64::MAX) }
    }

    /// Which of `cells` has `ns`.
    pub fn cell(self, ns: u64, cells: usize) -> usize {
        let decades = |ns: u64| (ns.max(self.low_ns) as f64 / self.low_ns as f64).log10();
        ((decades(ns) / decades(self.high_ns) * cells as f64) as usize).min(cells.saturating_sub(1))
    }

    /// The figures to label it with, the more telling first.
    pub fn ticks(self) -> Vec<u64> {
        let within = round::figures().filter(|ns| (self.low_ns..=self.high_ns).contains(ns));
        let mut ticks = Vec::from_iter(within);
        ticks.sort_by_key(|&ns| {
            (ns != self.low_ns && ns != self.high_ns, ns / 10_u64.pow(ns.ilog10()))
        });
        ticks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_every_latency_and_spans_a_decade() {
        let scale = Scale::holding(23_000, 1_630_000);
        assert_eq!([scale.low_ns, scale.high_ns].map(round::time), ["20 µs", "2 ms"]);
        assert_eq!(
            [0, 20_000, 201_000, 1_999_999, u64::MAX].map(|ns| scale.cell(ns, 10)),
            [0, 0, 5, 9, 9]
        );
        assert_eq!(Scale::holding(0, 0), Scale { low_ns: 1, high_ns: 10 });
        assert_eq!(Scale::holding(u64::MAX, u64::MAX).cell(u64::MAX, 4), 3);
    }
}
