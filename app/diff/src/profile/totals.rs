//! A flow's totals through time, by the target's counters, and how many of them the trace lacks.

use super::Slices;

/// The drain reads the counters each second, unless the link is too busy for all events.
const READING_NS: u64 = 1_500_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub sent: u64,
    pub received: u64,
}

/// What the counters say at one time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    pub counts: Counts,
    /// They may be behind, since a gap or while muted.
    pub is_stale: bool,
}

#[derive(Clone, Copy, Debug)]
struct Mark {
    counts: Counts,
    /// When they held.
    time_ns: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// The puts that were seen, and the gets that were timed.
    pub seen: Counts,
    /// The puts after which the depth was known.
    pub gauged: u64,
    latest: Reading,
    /// When the counters last moved or were exact, and how many events had been lost by then.
    confirmed: (u64, u64),
    /// The events that have been lost since, any of which may be its own.
    unaccounted: u64,
    /// At each bound of a slice. `None` after an attach, until its counters are known.
    marks: Vec<Option<Mark>>,
}

impl Totals {
    /// For a flow that is first met after `marks` bounds. `is_new` if it can have had no traffic.
    pub fn new(marks: impl Iterator<Item = u64>, is_new: bool) -> Self {
        let mark = |time_ns| is_new.then_some(Mark { counts: Counts::default(), time_ns });
        Self { marks: marks.map(mark).collect(), ..Self::default() }
    }

    pub fn read(&mut self, reading: Reading, now_ns: u64, lost: u64) {
        if !reading.is_stale || reading.counts.sent != self.latest.counts.sent {
            self.confirmed.0 = now_ns;
        }
        if !reading.is_stale {
            self.confirmed.1 = lost;
        } else if lost == 0 {
            self.confirmed.0 = self.confirmed.0.max(now_ns.saturating_sub(READING_NS));
        }
        (self.latest, self.unaccounted) = (reading, lost - self.confirmed.1);
    }

    pub fn mark(&mut self, time_ns: u64, is_from_reset: bool) {
        let Reading { counts, is_stale } = self.latest;
        let is_known = is_from_reset || !is_stale || counts.sent > 0;
        let time_ns = time_ns.min(self.confirmed.0);
        self.marks.push(is_known.then_some(Mark { counts, time_ns }));
    }

    /// What was counted in `slices`, and over how much of their time.
    pub fn over(&self, slices: Slices) -> (Counts, u64) {
        let mut marks =
            self.marks.iter().take(slices.end.saturating_add(1)).skip(slices.start).flatten();
        let Some((first, last)) = marks.next().zip(marks.next_back()) else {
            return Default::default();
        };
        let counts = Counts {
            sent: last.counts.sent.saturating_sub(first.counts.sent),
            received: last.counts.received.saturating_sub(first.counts.received),
        };
        (counts, last.time_ns.saturating_sub(first.time_ns))
    }

    pub fn sent(&self) -> u64 {
        self.over(0..usize::MAX).0.sent.max(self.seen.sent)
    }

    /// At most how many puts the trace lacks.
    pub fn unseen(&self) -> u64 {
        self.lacking(self.sent(), self.seen.sent)
    }

    /// The same for latencies.
    pub fn untimed(&self) -> u64 {
        self.lacking(self.over(0..usize::MAX).0.received, self.seen.received)
    }

    /// The same for depths.
    pub fn ungauged(&self) -> u64 {
        self.lacking(self.sent(), self.gauged)
    }

    fn lacking(&self, counted: u64, seen: u64) -> u64 {
        counted.saturating_sub(seen).saturating_add(self.unaccounted)
    }
}
