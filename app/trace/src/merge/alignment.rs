//! Aligns separate clocks by their messages.
//!
//! The timeline first aligns them by the host's time. A clock is then moved later whenever its core
//! would otherwise get a message before it was put, or much sooner than half a round trip after.

use std::collections::BTreeMap;

use ipcscope_wire::layout::MAX_CORES;
use serde::{Deserialize, Serialize};

use super::skew::Skew;
use crate::timeline::Clock;

/// How far apart two separate clocks may be before any messages have aligned them: an agent's
/// status is at most one heartbeat old.
const FIRST_ALIGNMENT_NS: i64 = 100_000_000;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Alignment {
    clocks: Vec<Option<Clock>>,
    /// What each core's clock has been moved by.
    pub offsets: [i64; MAX_CORES],
    /// How far apart the times of two cores' simultaneous events may be. 0 if all share a clock.
    pub tolerance_ns: i64,
    skew: Skew,
}

impl Alignment {
    pub fn new(cores: usize) -> Self {
        Self { clocks: vec![None; cores], offsets: [0; _], tolerance_ns: 0, skew: Skew::new(cores) }
    }

    /// Takes in a core's clock, which new firmware may change.
    pub fn learn(&mut self, core: usize, clock: Clock) {
        if self.clocks[core].is_some_and(|known| known.domain == clock.domain) {
            return;
        }
        let peer = self.on_domain(clock.domain).next();
        let furthest = self.offsets.iter().copied().max().unwrap_or_default();
        self.offsets[core] = peer.map_or(furthest, |peer| self.offsets[peer]);
        self.clocks[core] = Some(clock);
        self.skew.make_room_for(clock.domain);
        let is_shared = self.clocks.iter().flatten().all(|other| other.domain == clock.domain);
        let doubt_ns = self.clocks.iter().flatten().fold(0, |most, it| it.doubt_ns.max(most));
        self.tolerance_ns = if is_shared { 0 } else { FIRST_ALIGNMENT_NS + doubt_ns };
    }

    /// Each domain that is in use, and one of its cores.
    fn domains(&self) -> Vec<(usize, usize)> {
        let cores = self.clocks.iter().enumerate();
        let cores = cores.filter_map(|(core, clock)| Some((clock.as_ref()?.domain, core)));
        Vec::from_iter(BTreeMap::from_iter(cores))
    }

    fn on_domain(&self, domain: usize) -> impl Iterator<Item = usize> {
        (0..self.clocks.len())
            .filter(move |&core| self.clocks[core].is_some_and(|clock| clock.domain == domain))
    }

    /// The clocks of two cores, if they are separate.
    fn separate(&self, first: usize, second: usize) -> Option<(Clock, Clock)> {
        self.clocks[first]
            .zip(self.clocks[second])
            .filter(|(first, second)| first.domain != second.domain)
    }

    /// Moves `core` later by `ns`, to follow an event of `cause`, unless they share a clock.
    pub fn delay(&mut self, core: usize, cause: usize, ns: i64) {
        if let Some((clock, _)) = self.separate(core, cause) {
            for core in Vec::from_iter(self.on_domain(clock.domain)) {
                self.offsets[core] += ns;
            }
        }
    }

    /// Makes the quickest messages take about as long each way, which halves the worst error.
    /// Among more than two clocks, doing so for one pair could undo it for another, without end.
    pub fn centre(&mut self) {
        if self.tolerance_ns == 0 {
            return;
        }
        let [first, second] = self.domains()[..] else { return };
        for ((from, writer), (to, reader)) in [(first, second), (second, first)] {
            let moved = self.offsets[reader] - self.offsets[writer];
            if let Some(ns) = self.skew.shortfall(from, to, moved) {
                self.delay(reader, writer, ns);
            }
        }
    }

    /// How far off a latency may be that ends on core `reader` at `now_ns`. The put was on core
    /// `writer`, whose clock had then been moved by `offset_ns`.
    pub fn uncertainty_ns(
        &mut self,
        (writer, offset_ns): (usize, i64),
        reader: usize,
        latency_ns: u64,
        now_ns: u64,
    ) -> u32 {
        let moved = self.offsets[reader] - offset_ns;
        let error_ns = self.separate(writer, reader).map_or(moved, |(from, to)| {
            let lead = latency_ns as i64 - moved + to.tick_ns as i64;
            let rounding = from.tick_ns.max(to.tick_ns) as i64;
            match self.skew.observe(from.domain, to.domain, lead, now_ns) {
                Some(bounds) => error(bounds, moved) + rounding,
                None => self.tolerance_ns + self.offsets[writer] - offset_ns + 2 * rounding,
            }
        });
        u32::try_from(error_ns).unwrap_or(u32::MAX)
    }

    /// How far off the time between any two cores' events may be at `now_ns`.
    pub fn skew_ns(&self, now_ns: u64) -> u64 {
        let cores = if self.tolerance_ns == 0 { 0 } else { self.clocks.len() };
        let pairs = (0..cores).flat_map(|first| (0..first).map(move |second| (first, second)));
        let errors = pairs.filter_map(|(first, second)| {
            let (from, to) = self.separate(first, second)?;
            let moved = self.offsets[second] - self.offsets[first];
            let bounds = self.skew.bounds(from.domain, to.domain, now_ns);
            let rounding = from.tick_ns.max(to.tick_ns) as i64;
            Some(bounds.map_or(self.tolerance_ns, |bounds| error(bounds, moved)) + rounding)
        });
        errors.fold(0, i64::max) as u64
    }
}

/// How far off two clocks may be, of which one has been moved by `moved_ns` more than the other.
fn error([least, most]: [i64; 2], moved_ns: i64) -> i64 {
    (most + moved_ns).max(-(least + moved_ns))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of `changes` is one of two cores, and the domain that it reads from then on.
    fn after(changes: &[(usize, usize)]) -> Alignment {
        let mut alignment = Alignment::new(2);
        for &(core, domain) in changes {
            alignment.learn(core, Clock { domain, tick_ns: 1, doubt_ns: 0 });
        }
        alignment
    }

    #[test]
    fn a_core_may_first_start_after_its_peer_has_changed_its_counter() {
        let uncertainty_ns = after(&[(0, 0), (0, 1), (1, 2)]).uncertainty_ns((1, 0), 0, 5, 10);
        assert_eq!(i64::from(uncertainty_ns), FIRST_ALIGNMENT_NS + 2);
    }

    #[test]
    fn new_firmware_may_part_two_clocks_and_join_them_again() {
        let mut alignment = after(&[(0, 0), (1, 0), (0, 1)]);
        assert_eq!(alignment.skew_ns(0), FIRST_ALIGNMENT_NS as u64 + 1);
        alignment.delay(0, 1, 700);
        alignment.learn(1, Clock { domain: 1, tick_ns: 1, doubt_ns: 0 });
        assert_eq!((alignment.tolerance_ns, &alignment.offsets[..2]), (0, &[700, 700][..]));
    }

    #[test]
    fn a_stall_as_a_clock_is_first_read_adds_to_the_uncertainty() {
        let mut alignment = after(&[(0, 0)]);
        alignment.learn(1, Clock { domain: 1, tick_ns: 1, doubt_ns: 300_000_000 });
        assert_eq!(alignment.uncertainty_ns((1, 0), 0, 5, 10), 400_000_002);
    }

    #[test]
    fn the_clocks_of_new_firmware_are_centred() {
        let mut alignment = after(&[(0, 0), (1, 1), (1, 2)]);
        // A message seems to take no time one way and 40 µs the other.
        alignment.uncertainty_ns((0, 0), 1, 0, 10);
        alignment.uncertainty_ns((1, 0), 0, 40_000, 10);
        alignment.centre();
        assert_eq!(alignment.offsets[..2], [0, 20_000]);
    }
}
