//! Bounds the error between two separate clocks.
//!
//! An error that makes messages one way look slower makes those the other way look faster by as
//! much. Neither may look negative, so the error is at most the quickest round trip.

/// A quickest latency is forgotten after one to two of these, since clocks drift.
const WINDOW_NS: u64 = 100_000_000;

/// How fast two crystals may drift apart, which is allowed for while messages go only one way.
const DRIFT_PPM: u64 = 200;

pub(super) struct Skew {
    domains: usize,
    /// By source and then destination.
    quickest: Vec<Option<Quickest>>,
}

#[derive(Clone, Copy)]
struct Quickest {
    window: u64,
    current: u64,
    previous: u64,
}

impl Skew {
    pub fn new(domains: usize) -> Self {
        Self { domains, quickest: vec![None; domains * domains] }
    }

    /// Takes in a latency, and gives the quickest recent round trip if messages go both ways.
    pub fn round_trip(
        &mut self,
        from: usize,
        to: usize,
        latency_ns: u64,
        now_ns: u64,
    ) -> Option<u64> {
        let window = now_ns / WINDOW_NS;
        let fresh = Quickest { window, current: latency_ns, previous: latency_ns };
        let out = self.quickest[from * self.domains + to].get_or_insert(fresh);
        match window - out.window {
            0 => out.current = out.current.min(latency_ns),
            1 => *out = Quickest { previous: out.current, ..fresh },
            _ => *out = fresh,
        }
        let out = *out;
        let back = self.quickest[to * self.domains + from]?;
        let drift = (window - back.window).saturating_sub(1) * (WINDOW_NS / 1_000_000 * DRIFT_PPM);
        Some(out.current.min(out.previous) + back.current.min(back.previous) + drift)
    }
}
