//! Bounds how far one separate clock is ahead of another.
//!
//! A message's **lead** is the reader's clock at the get less the writer's at the put, before
//! either is moved. No latency is negative, so the reader's clock is ahead by at most that. Messages
//! the other way bound it from below, and the quickest give the closest bounds.

use serde::{Deserialize, Serialize};

/// How fast two crystals may drift apart. A bound loosens at this rate.
const DRIFT_PPM: u64 = 200;

/// Newer messages replace a bound after one to two of these, in case the drift is faster.
const WINDOW_NS: u64 = 100_000_000;

/// A slower round trip is mostly waiting in queues, which is seldom the same both ways.
const SYMMETRIC_BELOW_NS: i64 = 200_000;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Skew {
    domains: usize,
    /// By source and then destination: the best of the latest window, and of the one before.
    quickest: Vec<Option<[Sample; 2]>>,
    /// The quickest that there has ever been.
    round_trip_ns: i64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sample {
    lead_ns: i64,
    at_ns: u64,
}

impl Sample {
    fn bound(self, now_ns: u64) -> i64 {
        self.lead_ns + ((now_ns - self.at_ns) / (1_000_000 / DRIFT_PPM)) as i64
    }

    fn better(self, other: Self) -> Self {
        let now_ns = self.at_ns.max(other.at_ns);
        if self.bound(now_ns) <= other.bound(now_ns) { self } else { other }
    }
}

impl Skew {
    pub fn new(domains: usize) -> Self {
        Self { domains, quickest: vec![None; domains * domains], round_trip_ns: i64::MAX }
    }

    /// New firmware may bring a new counter, so there can be more domains than cores. All bounds are
    /// then learnt again.
    pub fn make_room_for(&mut self, domain: usize) {
        if domain >= self.domains {
            *self = Self::new(domain + 1);
        }
    }

    fn best(&self, from: usize, to: usize) -> Option<Sample> {
        self.quickest[from * self.domains + to].map(|[latest, before]| latest.better(before))
    }

    /// The least and the most that `to` is ahead of `from`, once messages have gone both ways.
    pub fn bounds(&self, from: usize, to: usize, now_ns: u64) -> Option<[i64; 2]> {
        Some([-self.best(to, from)?.bound(now_ns), self.best(from, to)?.bound(now_ns)])
    }

    /// Takes in a message's lead, rounded up, and gives the [`bounds`](Self::bounds).
    pub fn observe(
        &mut self,
        from: usize,
        to: usize,
        lead_ns: i64,
        now_ns: u64,
    ) -> Option<[i64; 2]> {
        let new = Sample { lead_ns, at_ns: now_ns };
        let samples = self.quickest[from * self.domains + to].get_or_insert([new; 2]);
        let [latest, before] = *samples;
        *samples = match now_ns / WINDOW_NS - latest.at_ns / WINDOW_NS {
            0 => [new.better(latest), before],
            1 => [new, latest],
            _ => [new; 2],
        };
        let [least, most] = self.bounds(from, to, now_ns)?;
        if least > most {
            // A clock has jumped since the messages back.
            self.quickest[to * self.domains + from] = None;
            return None;
        }
        self.round_trip_ns = self.round_trip_ns.min(most - least);
        Some([least, most])
    }

    /// How much later `to` should be for the quickest message to it to take half a round trip, if
    /// that is much. So far it has been moved by `moved_ns` more than `from`.
    ///
    /// Taking the quickest round trip ever leaves slack whenever traffic is slower, so that the two
    /// clocks do not push each other on in turn.
    pub fn shortfall(&self, from: usize, to: usize, moved_ns: i64) -> Option<i64> {
        let (out, back) = (self.best(from, to)?.lead_ns, self.best(to, from)?.lead_ns);
        let round_trip = self.round_trip_ns.min(out + back);
        let shortfall = round_trip / 2 - (out + moved_ns);
        ((0..SYMMETRIC_BELOW_NS).contains(&round_trip) && shortfall > round_trip / 8)
            .then_some(shortfall)
    }
}
