//! Puts every core's ticks on one axis.
//!
//! Cores that read one counter form a domain, and agree exactly once each is given the right number
//! of wraps. A core with a counter of its own is a domain by itself, aligned by the host's time.

mod domain;
mod freeze;

use std::cmp::Reverse;
use std::mem::take;
use std::time::Duration;

use ipcscope_model::Note;
use ipcscope_wire::tables::Status;
use serde::{Deserialize, Serialize};

use crate::decoder::DecodedCore;
use crate::stream::{Item, Stream};
use domain::{Domain, Placed, SLACK, Stretch};
use freeze::Freeze;

/// Between rounds that are further apart, the host was not watching.
const LONGEST_ROUND: Duration = Duration::from_millis(200);

/// So many different counters can only come of damage.
const MAX_DOMAINS: usize = 256;

/// A counter that lags the others by more than this after a halt has stood still during it.
const HALT_LAG_NS: i64 = 20_000_000;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Timeline {
    domains: Vec<Domain>,
    cores: Vec<Option<CoreClock>>,
    /// The host's time in the previous round.
    previous_round: Duration,
}

/// Which counter a core reads. The first that is seen is domain 0.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Clock {
    pub domain: usize,
    pub tick_ns: u64,
    /// How far a stall may have misplaced it, as it was first aligned by the host's time.
    pub doubt_ns: i64,
}

#[derive(Clone, Serialize, Deserialize)]
struct CoreClock {
    domain: usize,
    placed: Option<Placed>,
    /// For how long the core's time has been seen to stand still.
    silence: Duration,
    /// The core has been halted since its time last moved.
    was_halted: bool,
    freeze: Freeze,
}

impl Timeline {
    pub fn new(cores: usize) -> Self {
        Self {
            domains: Vec::new(),
            cores: (0..cores).map(|_| None).collect(),
            previous_round: Duration::ZERO,
        }
    }

    /// Turns the times of each core's items from ticks into nanoseconds.
    pub fn place(&mut self, streams: &[Stream], cores: &mut [DecodedCore], host_time: Duration) {
        let mut stretches = Vec::new();
        for (core, (stream, DecodedCore { items, .. })) in
            streams.iter().zip(&mut *cores).enumerate()
        {
            let Some(status) = stream.status.filter(|_| !items.is_empty()) else { continue };
            let latest_boots_ago =
                (status.boot as u8).wrapping_sub(stream.boot().unwrap_or_default()) as i8;
            let mut boots = stream.by_boot(items).enumerate().peekable();
            while let Some((back, items)) = boots.next() {
                let is_new = self.cores[core].is_none() && boots.peek().is_none();
                let boots_ago = back as i64 + i64::from(latest_boots_ago.max(0));
                let last = items[items.len() - 1].time;
                let stated = stream.status_time().filter(|_| boots_ago == 0);
                let stretch = Stretch {
                    boots: items[0].is_boot(),
                    first: items[0].time,
                    last,
                    now: stated.unwrap_or((last, host_time)),
                    boots_ago: boots_ago as u32,
                };
                stretches.push((is_new, core, status, stretch, items));
            }
        }
        // Earlier boots first; then cores that are already placed, which can tell the others that
        // the counter restarted, as the one whose count has fallen furthest does best; then the cores
        // that were alive most recently.
        stretches.sort_by_key(|&(is_new, core, _, stretch, _)| {
            let placed = self.cores[core].as_ref().and_then(|clock| clock.placed);
            let before = placed.map_or(0, Placed::own_last);
            let rise = (stretch.boots && !is_new).then_some(stretch.first - before);
            (Reverse(stretch.boots_ago), is_new && !stretch.boots, is_new, rise, -stretch.now.0)
        });
        for (_, core, status, stretch, items) in stretches {
            self.place_stretch(core, &status, stretch, items, host_time);
        }
        self.watch_for_freezes(streams, cores, host_time);
        let watched = host_time.saturating_sub(self.previous_round).min(LONGEST_ROUND);
        for ((clock, decoded), stream) in self.cores.iter_mut().zip(cores).zip(streams) {
            if let Some(CoreClock { domain, silence, was_halted, .. }) = clock {
                *silence += watched;
                *was_halted |= stream.is_halted();
                let (tick_ns, doubt_ns) =
                    (self.domains[*domain].tick_ns(), self.domains[*domain].doubt_ns);
                decoded.clock = Some(Clock { domain: *domain, tick_ns, doubt_ns });
            }
        }
        self.previous_round = host_time;
    }

    fn watch_for_freezes(
        &mut self,
        streams: &[Stream],
        cores: &mut [DecodedCore],
        host_time: Duration,
    ) {
        for (clock, decoded) in self.cores.iter_mut().zip(&mut *cores) {
            clock.iter_mut().for_each(|clock| clock.freeze.follow(&mut decoded.items, host_time));
        }
        let latest =
            self.cores.iter().flatten().map(|clock| clock.freeze.time()).max().unwrap_or(0);
        let is_halted = streams.iter().any(Stream::is_halted);
        for ((clock, decoded), stream) in self.cores.iter_mut().zip(cores).zip(streams) {
            let is_shared = stream.status.is_some_and(|status| status.clock_shared != 0);
            let Some(CoreClock { domain, freeze, .. }) = clock.as_mut().filter(|_| is_shared)
            else {
                continue;
            };
            if freeze.prove(host_time, self.domains[*domain].tick_ns(), is_halted) {
                decoded.notes.push(Note::Frozen {});
            }
            decoded.behind |= !stream.is_halted() && freeze.is_suspected(host_time, latest);
        }
        // A counter that stands still does not wrap, however long its cores are silent.
        if self.cores.iter().flatten().any(|clock| clock.freeze.is_proven) {
            self.cores.iter_mut().flatten().for_each(|clock| clock.silence = Duration::ZERO);
        }
    }

    fn place_stretch(
        &mut self,
        core: usize,
        status: &Status,
        stretch: Stretch,
        items: &mut [Item],
        host_time: Duration,
    ) {
        // New firmware may read another counter.
        let is_kept = |clock: &CoreClock| {
            !stretch.boots
                || self.domains[clock.domain].counts_as(status)
                || self.domains.len() >= MAX_DOMAINS
        };
        let mut clock = self.cores[core].take().filter(is_kept).unwrap_or_else(|| CoreClock {
            domain: self.join(status, stretch.now),
            placed: None,
            silence: Duration::ZERO,
            was_halted: false,
            freeze: Freeze::default(),
        });
        let has_moved = clock.placed.is_none_or(|placed| placed.is_passed_by(stretch));
        let silence = if has_moved { take(&mut clock.silence) } else { Duration::ZERO };
        let resumes = has_moved && take(&mut clock.was_halted);
        // A core's own counter, such as of its cycles, may stand still while the core is halted.
        let has_own_counter = resumes && status.clock_shared == 0;
        let others =
            self.domains.iter().enumerate().filter(|it| has_own_counter && it.0 != clock.domain);
        let others_ns = others.map(|(_, other)| other.nanos(other.now(host_time))).max();
        // In a short silence, a core that runs has surely ticked.
        let is_unticked = others_ns.is_none() && (resumes || silence > SLACK);
        let unticked = if is_unticked { silence } else { Duration::ZERO };
        let domain = &mut self.domains[clock.domain];
        let placed = domain.place(clock.placed, stretch, host_time, unticked);
        let last = stretch.last + placed.shift;
        if let Some(now_ns) = others_ns.filter(|now_ns| now_ns - domain.nanos(last) > HALT_LAG_NS) {
            domain.align(last, host_time, now_ns);
        }
        // What the tables add has times of its own, which what follows must not come before.
        let mut latest = i64::MIN;
        for item in items {
            latest = latest.max(item.time);
            item.time = domain.nanos(latest + placed.shift);
        }
        clock.placed = Some(placed);
        self.cores[core] = Some(clock);
    }

    /// The domain of a core that is seen for the first time, at `now` by its own counter.
    fn join(&mut self, status: &Status, (now, host_time): (i64, Duration)) -> usize {
        self.domains.iter().position(|domain| domain.is_shared_by(status)).unwrap_or_else(|| {
            let mut domain = Domain::new(status, now, host_time);
            if let Some(others_ns) = self.now_ns(host_time) {
                domain.align(now, host_time, others_ns);
                let heard_at = self.domains.iter().map(Domain::heard_at).max().unwrap_or_default();
                let span =
                    host_time.max(heard_at) - host_time.min(heard_at).min(self.previous_round);
                domain.doubt_ns = span.min(SLACK).as_nanos() as i64;
            }
            self.domains.push(domain);
            self.domains.len() - 1
        })
    }

    /// Where it puts `ticks` of a core's latest boot.
    pub fn nanos(&self, core: usize, ticks: i64) -> Option<i64> {
        let clock = self.cores[core].as_ref()?;
        Some(self.domains[clock.domain].nanos(ticks + clock.placed?.shift))
    }

    /// The target's time at `host_time`, as far as can be told.
    pub fn now_ns(&self, host_time: Duration) -> Option<i64> {
        self.domains.iter().map(|domain| domain.nanos(domain.now(host_time))).max()
    }
}
