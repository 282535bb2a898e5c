//! Puts every core's ticks on one axis.
//!
//! Cores that read one counter form a domain, and agree exactly once each is given the right number
//! of wraps. A core with a counter of its own is a domain by itself, aligned by the host's time.

mod domain;
mod freeze;
mod muster;
mod part;

use std::cmp::Reverse;
use std::mem::take;
use std::time::Duration;

use ipcscope_model::Note;
use ipcscope_wire::tables::Status;
use serde::{Deserialize, Serialize};

use crate::decoder::DecodedCore;
use crate::stream::{Item, Stream};
use domain::{Domain, Placed, SLACK};
use freeze::Freeze;
pub(crate) use muster::Muster;
use part::Part;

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
    muster: Option<Muster>,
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
            muster: None,
        }
    }

    pub fn muster(&self) -> Option<&Muster> {
        self.muster.as_ref()
    }

    /// Gives and places what is held back, without waiting any longer.
    pub fn flush(&mut self, streams: &[Stream]) -> Vec<DecodedCore> {
        let Some(muster) = self.muster.take() else { return Vec::new() };
        let mut cores = Vec::from_iter(streams.iter().map(|_| DecodedCore::default()));
        muster.dismiss(&mut cores);
        self.place_parts(streams, &mut cores, true, self.previous_round);
        self.state_clocks(&mut cores);
        cores
    }

    /// Turns the times of each core's items from ticks into nanoseconds.
    pub fn place(&mut self, streams: &[Stream], cores: &mut [DecodedCore], host_time: Duration) {
        let watched = host_time.saturating_sub(self.previous_round).min(LONGEST_ROUND);
        let may_have_boots = self.muster.is_some() || streams.iter().any(Stream::has_booted);
        if may_have_boots {
            self.hold_back(streams, cores, watched);
        }
        self.place_parts(streams, cores, may_have_boots, host_time);
        self.watch_for_freezes(streams, cores, host_time);
        for (clock, stream) in self.cores.iter_mut().zip(streams) {
            if let Some(CoreClock { silence, was_halted, .. }) = clock {
                *silence += watched;
                *was_halted |= stream.is_halted();
            }
        }
        self.state_clocks(cores);
        self.previous_round = host_time;
    }

    fn state_clocks(&self, cores: &mut [DecodedCore]) {
        for (clock, decoded) in self.cores.iter().zip(cores) {
            decoded.clock = clock.as_ref().map(|&CoreClock { domain, .. }| {
                let counter = &self.domains[domain];
                Clock { domain, tick_ns: counter.tick_ns(), doubt_ns: counter.doubt_ns }
            });
        }
    }

    #[cold]
    fn hold_back(&mut self, streams: &[Stream], cores: &mut [DecodedCore], watched: Duration) {
        let is_new = |core: usize| self.cores[core].is_none();
        let has_rebooted = cores.iter().enumerate().any(|(core, decoded)| {
            let is_first = is_new(core) && self.muster.is_none();
            decoded.items.iter().skip(is_first.into()).any(Item::is_boot)
        });
        if has_rebooted {
            self.muster.get_or_insert_with(|| Muster::new(cores.len()));
        }
        let is_over = |it: &mut Muster| it.take(streams, cores, is_new, has_rebooted, watched);
        if let Some(muster) = self.muster.take_if(is_over) {
            muster.dismiss(cores);
        }
    }

    fn place_parts(
        &mut self,
        streams: &[Stream],
        cores: &mut [DecodedCore],
        may_have_boots: bool,
        host_time: Duration,
    ) {
        let mut parts = Vec::new();
        for (core, (stream, DecodedCore { items, .. })) in streams.iter().zip(cores).enumerate() {
            let held = self.muster().map_or(0, |muster| muster.boots_held(core));
            let Some(whole) = Part::new(core, stream, items, held, host_time) else { continue };
            if may_have_boots { parts.extend(whole.split(host_time)) } else { parts.push(whole) }
        }
        parts.sort_by_key(Part::rank);
        for peers in parts.chunk_by_mut(|a, b| a.rank() == b.rank()) {
            peers.sort_by_key(|part| self.turn(part));
            peers.iter_mut().for_each(|part| self.place_part(part, host_time));
        }
    }

    /// Among parts of one rank. Cores that are already placed can tell the others that the counter has
    /// restarted: best one that has seen every restart, and whose count has fallen furthest. Then come
    /// the cores that were alive most recently.
    fn turn(&self, &Part { core, status, stretch, .. }: &Part<'_>) -> impl Ord + use<> {
        let placed = self.cores[core].as_ref().and_then(|clock| clock.placed);
        let rise = |it: Placed| (Reverse(it.restarts), stretch.first - it.own_last());
        // A core's first boot is in the first run that lasted long enough.
        let has_it = |it: &Domain| it.is_shared_by(status) && it.has_counted_to(stretch.first);
        let is_of_this_run = stretch.boots && !stretch.is_latest && self.domains.iter().any(has_it);
        let is_new = placed.is_none() && !is_of_this_run;
        let rise = placed.filter(|_| stretch.boots).map(rise);
        (is_new && !stretch.boots, is_new, rise, -stretch.now.0)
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

    fn place_part(&mut self, part: &mut Part<'_>, host_time: Duration) {
        let Part { core, status, stretch, ref mut items, .. } = *part;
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
        for item in items.iter_mut() {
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
