//! Puts every core's ticks on one axis.
//!
//! Cores that read one counter form a domain, and agree exactly once each is given the right number
//! of wraps. A core with a counter of its own is a domain by itself. It is first aligned by the
//! host's time, and then moved later whenever it would otherwise get a message before its put.

mod domain;
mod skew;

use std::time::Duration;

use ipcscope_wire::tables::Status;

use crate::stream::{Item, Rare, Stream};
use domain::{Domain, Placed, Stretch};
use skew::Skew;

/// How far apart two separate clocks may be before any messages have aligned them: an agent's
/// status is at most one heartbeat old.
const FIRST_ALIGNMENT_NS: i64 = 100_000_000;

/// Between rounds that are further apart, the host was not watching.
const LONGEST_ROUND: Duration = Duration::from_millis(200);

pub(crate) struct Timeline {
    domains: Vec<Domain>,
    cores: Vec<Option<CoreClock>>,
    /// For each core, what its domain has been moved by. Added as items are merged.
    pub offsets: Vec<i64>,
    skew: Skew,
    /// The host's time in the previous round.
    previous_round: Duration,
}

struct CoreClock {
    domain: usize,
    placed: Option<Placed>,
    /// For how long the core's time has been seen to stand still.
    silence: Duration,
}

impl Timeline {
    pub fn new(cores: usize) -> Self {
        Self {
            domains: Vec::new(),
            cores: (0..cores).map(|_| None).collect(),
            offsets: vec![0; cores],
            skew: Skew::new(cores),
            previous_round: Duration::ZERO,
        }
    }

    /// Turns the times of each core's `fresh` items from ticks into nanoseconds.
    pub fn place(&mut self, streams: &[Stream], fresh: &mut [Vec<Item>], host_time: Duration) {
        let mut stretches = Vec::new();
        for (core, (stream, items)) in streams.iter().zip(fresh).enumerate() {
            let Some(status) = stream.status.filter(|_| !items.is_empty()) else { continue };
            let latest_boots_ago =
                (status.boot as u8).wrapping_sub(stream.boot().unwrap_or_default()) as i8;
            let is_boot = |item: &Item| matches!(item.as_rare(), Some(Rare::Boot));
            for (back, items) in items.chunk_by_mut(|_, next| !is_boot(next)).rev().enumerate() {
                let boots_ago = back as i64 + i64::from(latest_boots_ago.max(0));
                let last = items[items.len() - 1].time;
                let stated = stream.status_time().filter(|_| boots_ago == 0);
                let stretch = Stretch {
                    boots: is_boot(&items[0]),
                    first: items[0].time,
                    last,
                    now: stated.unwrap_or((last, host_time)),
                    is_current: boots_ago == 0,
                };
                stretches.push((boots_ago, core, status, stretch, items));
            }
        }
        // Earlier boots first; then cores that are already placed, which can tell the others that
        // the counter restarted; then the cores that were alive most recently.
        stretches.sort_by_key(|(boots_ago, core, _, stretch, _)| {
            let is_new = self.cores[*core].is_none();
            (-boots_ago, is_new && !stretch.boots, is_new, -stretch.now.0)
        });
        for (_, core, status, stretch, items) in stretches {
            self.place_stretch(core, &status, stretch, items, host_time);
        }
        let watched = host_time.saturating_sub(self.previous_round).min(LONGEST_ROUND);
        self.cores.iter_mut().flatten().for_each(|clock| clock.silence += watched);
        self.previous_round = host_time;
    }

    fn place_stretch(
        &mut self,
        core: usize,
        status: &Status,
        stretch: Stretch,
        items: &mut [Item],
        host_time: Duration,
    ) {
        let mut clock = self.cores[core].take().unwrap_or_else(|| CoreClock {
            domain: self.join(status, stretch.now),
            placed: None,
            silence: Duration::ZERO,
        });
        let domain = &mut self.domains[clock.domain];
        let has_moved = clock.placed.is_none_or(|placed| placed.is_passed_by(stretch));
        let silence = if has_moved { std::mem::take(&mut clock.silence) } else { Duration::ZERO };
        let placed = domain.place(clock.placed, stretch, host_time, silence);
        for item in items {
            item.time = domain.nanos(item.time.saturating_add(placed.shift));
        }
        (clock.placed, self.offsets[core]) = (Some(placed), domain.offset_ns);
        self.cores[core] = Some(clock);
    }

    /// The domain of a core that is seen for the first time, at `now` by its own counter.
    fn join(&mut self, status: &Status, (now, host_time): (i64, Duration)) -> usize {
        self.domains.iter().position(|domain| domain.is_shared_by(status)).unwrap_or_else(|| {
            let mut domain = Domain::new(status, now, host_time);
            domain.offset_ns =
                self.now_ns(host_time).map_or(0, |others| others - domain.nanos(now));
            self.domains.push(domain);
            self.domains.len() - 1
        })
    }

    /// The target's time at `host_time`, as far as can be told.
    pub fn now_ns(&self, host_time: Duration) -> Option<i64> {
        self.domains
            .iter()
            .map(|domain| domain.nanos(domain.now(host_time)) + domain.offset_ns)
            .max()
    }

    /// How far apart the times of two cores' simultaneous events may be.
    #[inline]
    pub fn tolerance_ns(&self) -> i64 {
        if self.domains.len() > 1 { FIRST_ALIGNMENT_NS } else { 0 }
    }

    fn domain_of(&self, core: usize) -> Option<usize> {
        self.cores[core].as_ref().map(|clock| clock.domain)
    }

    /// Moves `core` later by `ns`, to follow an event of `cause`, unless they share a clock.
    pub fn delay(&mut self, core: usize, cause: usize, ns: i64) {
        let Some(domain) =
            self.domain_of(core).filter(|&domain| Some(domain) != self.domain_of(cause))
        else {
            return;
        };
        self.domains[domain].offset_ns += ns;
        for core in 0..self.cores.len() {
            if self.domain_of(core) == Some(domain) {
                self.offsets[core] += ns;
            }
        }
    }

    /// How far off a latency from core `from` to core `to`, ending at `now_ns`, may be.
    #[inline]
    pub fn uncertainty_ns(&mut self, from: usize, to: usize, latency_ns: u64, now_ns: u64) -> u32 {
        if self.domains.len() == 1 {
            return 0;
        }
        let (Some(from), Some(to)) = (self.domain_of(from), self.domain_of(to)) else { return 0 };
        if from == to {
            return 0;
        }
        let ticks = [from, to].map(|domain| self.domains[domain].nanos(1).max(1) as u64);
        let round_trip =
            self.skew.round_trip(from, to, latency_ns, now_ns).unwrap_or(FIRST_ALIGNMENT_NS as u64);
        u32::try_from(round_trip + 2 * (ticks[0] + ticks[1])).unwrap_or(u32::MAX)
    }
}
