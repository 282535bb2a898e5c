//! Merges the cores' items in order of time, as soon as nothing earlier can still arrive.

mod alignment;
mod backdate;
mod excess;
mod horizon;
mod logs;
mod queue;
mod skew;

use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use ipcscope_model::{Event, Manifest, Note};
use serde::{Deserialize, Serialize};

use crate::Opening;
use crate::decoder::{Decoded, DecodedCore, Decoder};
use crate::state::{Config, Need, State};
use crate::stream::{Item, Rare};
pub(crate) use alignment::Alignment;
use backdate::backdate;
pub use excess::Excess;
use queue::Queue;

/// After a late attach, how long to wait at least and at most for counters to become known.
const SETTLING: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(2));

/// The time of an item that comes before all others.
const BEFORE_ALL: i64 = i64::MIN / 2;

/// A trace that grows by rounds, whether they come from a probe or from a recording.
#[derive(Clone, Serialize, Deserialize)]
pub struct Trace {
    queues: Vec<Queue>,
    logs: logs::Logs,
    alignment: Alignment,
    state: State,
    /// The latest time that was reached before the latest round.
    confirmed: Option<i64>,
    /// The time that counts as zero.
    origin: Option<i64>,
    /// The target's time when the host began to watch, if that was not from a reset.
    attached_at: Option<i64>,
    /// `Some` until the backlog of a late attach is released, with the host's time at its start.
    settling: Option<Option<Duration>>,
    /// Whether it begins with an [`Opening`], which states all that settling would wait for.
    is_opened: bool,
    is_mustering: bool,
}

impl Trace {
    /// An empty trace of the system that `manifest` describes.
    pub fn new(manifest: &Manifest) -> Self {
        let cores = manifest.cores();
        let mut state = State::new(cores, manifest.from_reset);
        state.set_bench(manifest);
        Self {
            queues: (0..cores).map(|_| Queue::default()).collect(),
            logs: logs::Logs::default(),
            alignment: Alignment::new(cores),
            state,
            confirmed: None,
            origin: None,
            attached_at: None,
            settling: (!manifest.from_reset).then_some(None),
            is_opened: Opening::begins(manifest),
            is_mustering: false,
        }
    }

    /// Has its lints heed a project's configuration. It must come before the first round, and
    /// again after deserialising.
    pub fn configure(&mut self, config: Arc<Config>) {
        self.state.configure(config);
    }

    /// The system as of the latest event that has been given out.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// How much of the target's time has been watched. Unlike [`State::now_ns`], it leaves out
    /// what a flight recorder held from before.
    pub fn watched(&self) -> Duration {
        Duration::from_nanos(self.state.now_ns.saturating_sub(self.state.attached_ns))
    }

    /// Whether what follows a reset is held back, until all cores have been heard from.
    pub fn is_mustering(&self) -> bool {
        self.is_mustering
    }

    /// Follows each setting of `origin` or `attached_at`, which may come in either order.
    #[cold]
    fn place_attach(&mut self) {
        if let Some((attached, origin)) = self.attached_at.zip(self.origin) {
            self.state.attached_ns = (attached - origin).max(0) as u64;
        }
    }

    /// Takes in a round, and gives `sink` each event that is now certain, with the state after it.
    pub fn push(&mut self, mut round: Decoded, mut sink: impl FnMut(&State, &Event)) {
        // An opening's rounds have no host time. They settle alone, before the next one is queued.
        if self.settling.is_some() && self.is_opened && !round.host_time.is_zero() {
            self.settle();
        }
        self.state.link.count(&round);
        self.alignment.centre();
        self.is_mustering = round.is_mustering;
        self.enqueue_all(take(&mut round.earlier));
        // Whatever happened before an event of the previous round has been drained by now.
        self.confirmed = self.reached(|_| true).max();
        if round.cores.iter().any(|core| core.is_afresh) {
            self.start_afresh(&round, &mut sink);
        }
        let mut lines = Vec::new();
        for (index, mut core) in take(&mut round.cores).into_iter().enumerate() {
            for note in take(&mut core.notes) {
                match note {
                    Note::Log(line) => lines.push((index, line)),
                    note => self.state.learn(index, note),
                }
            }
            if let Some(tables) = &core.tables {
                if self.state.contradicts(index, tables) {
                    // The agent started afresh, so what is queued must be read the old way first.
                    self.release_items(i64::MAX, &mut sink);
                }
                self.state.define(index, tables);
            }
            self.enqueue(index, core);
        }
        self.state.skew_ns = self.alignment.skew_ns(self.state.now_ns);
        self.hold_lines(lines, &mut sink);
        if self.has_settled(&round) {
            self.release_with_lines(self.certain(false), &mut sink);
            self.state.diagnose();
        }
    }

    fn enqueue_all(&mut self, cores: Vec<DecodedCore>) {
        cores.into_iter().enumerate().for_each(|(index, core)| self.enqueue(index, core));
    }

    #[inline]
    fn enqueue(&mut self, index: usize, core: DecodedCore) {
        core.clock.into_iter().for_each(|clock| self.alignment.learn(index, clock));
        if let Some(item) = core.items[..core.confirmed].last() {
            self.confirmed = self.confirmed.max(Some(item.time + self.alignment.offsets[index]));
        }
        self.queues[index].behind = core.behind;
        self.queues[index].extend(core.items);
    }

    /// Gives out what came before a `round` in which an agent has lost its memory. Each stream was cut
    /// off at another time, so those that ended first are in a gap meanwhile.
    #[cold]
    fn start_afresh(&mut self, round: &Decoded, sink: &mut impl FnMut(&State, &Event)) {
        let cut_at = |(index, queue): (usize, &Queue)| {
            // The end of a second gap would pass for a sign of life.
            let is_in_gap = queue.front().is_none() && self.state.cores[index].open_gaps != 0;
            queue.reached.filter(|_| !is_in_gap && (round.cores[index].is_afresh || queue.behind))
        };
        let cuts = Vec::from_iter(self.queues.iter().enumerate().map(cut_at));
        for edge in [Rare::GapStart { lost: 0, forgotten: true }, Rare::GapEnd] {
            for (queue, cut_at) in self.queues.iter_mut().zip(&cuts) {
                queue.extend(Vec::from_iter(cut_at.map(|time| Item::rare(time, edge.clone()))));
            }
            self.release_items(i64::MAX, sink);
        }
        for (index, _) in round.cores.iter().enumerate().filter(|(_, core)| core.is_afresh) {
            self.state.start_afresh(index);
            // A peer that comes back later must not cut it off again.
            self.queues[index].reached = None;
        }
    }

    /// Ends the trace, with what `decoder` still holds. Events that a further round would have had
    /// to confirm are left out, since what led to them may be missing.
    pub fn finish(&mut self, decoder: &mut Decoder, mut sink: impl FnMut(&State, &Event)) {
        self.enqueue_all(decoder.flush());
        if self.settling.is_some() {
            self.settle();
        }
        self.release_with_lines(self.certain(true), &mut sink);
        self.release_lines_beyond(0, &mut sink);
        self.state.hasten_review();
        self.state.diagnose();
        self.state.recall_findings();
    }

    /// The time up to which nothing more can arrive. Unless the trace `has_ended`, a core that is behind
    /// may have more events even from its latest tick, and one that has given none holds all back.
    fn certain(&self, has_ended: bool) -> i64 {
        let is_unheard = self.queues.iter().any(|queue| queue.behind && queue.reached.is_none());
        let confirmed = self.confirmed.filter(|_| has_ended || !is_unheard);
        let behind = self.reached(|queue| queue.behind).map(|it| it - i64::from(!has_ended));
        behind.fold(confirmed.unwrap_or(BEFORE_ALL - 1), i64::min)
    }

    fn reached(&self, include: impl Fn(&Queue) -> bool) -> impl Iterator<Item = i64> {
        let queues = self
            .queues
            .iter()
            .zip(&self.alignment.offsets)
            .filter(move |(queue, _)| include(queue));
        queues.filter_map(|(queue, offset)| Some(queue.reached? + offset))
    }

    fn has_settled(&mut self, round: &Decoded) -> bool {
        let Some(since) = &mut self.settling else { return true };
        let Some(now_ns) = round.now_ns else { return false };
        let waited = round.host_time.saturating_sub(*since.get_or_insert(round.host_time));
        self.attached_at.get_or_insert(now_ns);
        self.place_attach();
        let settled = waited >= SETTLING.1 || waited >= SETTLING.0 && round.is_settled;
        if settled {
            self.settle();
        }
        settled
    }

    fn settle(&mut self) {
        self.settling = None;
        for (core, queue) in self.queues.iter_mut().enumerate() {
            let mut items = queue.take_all();
            backdate(&mut items, |slot| self.state.is_numbered(core, slot));
            // A core is unseen from the very start until its oldest block. A reading of its tables
            // may be older still.
            let mut leading = items.iter().map_while(Item::as_rare);
            if let Some(gap) = leading.position(|it| matches!(it, Rare::GapStart { .. })) {
                items[..=gap].iter_mut().for_each(|item| item.time = BEFORE_ALL);
            }
            queue.extend(items);
        }
    }

    #[inline]
    fn head(&self, core: usize) -> Option<i64> {
        Some(self.queues[core].front()?.time + self.alignment.offsets[core])
    }

    /// Gives out everything up to `until`, and brings the state's time there.
    fn release(&mut self, until: i64, sink: &mut impl FnMut(&State, &Event)) {
        self.release_items(until, sink);
        if let Some(origin) = self.origin {
            self.state.advance(until - origin);
        }
    }

    fn release_items(&mut self, until: i64, sink: &mut impl FnMut(&State, &Event)) {
        let tolerance = self.alignment.tolerance_ns;
        loop {
            let (mut first, mut time, mut rival) = (0, i64::MAX, i64::MAX);
            for core in 0..self.queues.len() {
                match self.head(core) {
                    Some(head) if head < time => (first, rival, time) = (core, time, head),
                    Some(head) => rival = rival.min(head),
                    None => {}
                }
            }
            if time > until || time == i64::MAX {
                break;
            }
            if rival <= time + tolerance && self.need(first) != Need::None {
                self.release_causes(first, time + tolerance, sink);
            }
            self.release_run(first, until.min(rival - tolerance - 1), sink);
        }
    }

    /// How much a core's next item needs another core to go first.
    #[inline]
    fn need(&self, core: usize) -> Need {
        let next = self.queues[core].front().and_then(Item::point);
        match next.map_or(Need::None, |(slot, a)| self.state.need(core, slot, a)) {
            // Among equal timestamps a wrong guess costs nothing, but it would move a separate clock.
            Need::PerhapsTurn | Need::PerhapsPut if self.alignment.tolerance_ns != 0 => Need::None,
            need => need,
        }
    }

    /// Equal timestamps, and separate clocks, do not say what came first. So this lets other cores
    /// go ahead, as far as `until`, while `waiter`'s next item needs them to.
    #[cold]
    fn release_causes(&mut self, waiter: usize, until: i64, sink: &mut impl FnMut(&State, &Event)) {
        loop {
            let head = |core| {
                Some((self.need(core), self.head(core).filter(|&time| time <= until)?, core))
            };
            let next = (0..self.queues.len()).filter_map(head).min();
            let Some((_, time, cause)) = next.filter(|(need, ..)| *need < self.need(waiter)) else {
                return;
            };
            self.release_run(cause, i64::MIN, sink);
            if let Some(early) =
                self.head(waiter).map(|head| time - head).filter(|&early| early > 0)
            {
                self.alignment.delay(waiter, cause, early);
            }
        }
    }

    /// Gives out a core's next item, and then its others up to `until`.
    #[inline(never)]
    fn release_run(&mut self, core: usize, until: i64, sink: &mut impl FnMut(&State, &Event)) {
        let offset = self.alignment.offsets[core];
        if self.origin.is_none() {
            let first = self.queues[core].front().filter(|first| first.time != BEFORE_ALL);
            self.origin = first.map(|first| first.time + offset);
            self.place_attach();
        }
        // Until there is an origin, the run is just an item that comes before all others.
        let (shift, until) = self
            .origin
            .map_or((0, i64::MIN), |origin| (offset - origin, until.saturating_sub(offset)));
        self.queues[core].pop_run(until, |Item { time, what }| {
            self.state.advance(*time + shift);
            self.state.apply(core, what, &mut self.alignment, sink);
        });
    }
}
