//! Merges the cores' items in order of time, as soon as nothing earlier can still arrive.

use std::collections::VecDeque;
use std::time::Duration;

use ipcscope_model::{Event, Manifest, Round};

use crate::state::{Need, State};
use crate::stream::{Item, Rare, Stream, backdate};
use crate::timeline::Timeline;

/// After a late attach, how long to wait at least and at most for counters to become known.
const SETTLING: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(2));

/// The time of an item that comes before all others.
const BEFORE_ALL: i64 = i64::MIN / 2;

/// A trace that grows by rounds, whether they come from a probe or from a recording.
pub struct Trace {
    streams: Vec<Stream>,
    /// Each core's items from the present round.
    fresh: Vec<Vec<Item>>,
    /// Each core's items that wait to be merged.
    queues: Vec<VecDeque<Item>>,
    /// Each core's latest time as of the previous round.
    reached: Vec<Option<i64>>,
    timeline: Timeline,
    state: State,
    /// The time that counts as zero.
    origin: Option<i64>,
    /// The target's time when the host began to watch, if that was not from a reset.
    attached_at: Option<i64>,
    /// `Some` until the backlog of a late attach is released, with the host's time at its start.
    settling: Option<Option<Duration>>,
    behind: Vec<bool>,
}

impl Trace {
    /// An empty trace of the system that `manifest` describes.
    pub fn new(manifest: &Manifest) -> Self {
        let cores = manifest.cores();
        Self {
            streams: (0..cores).map(|_| Stream::new(manifest.from_reset)).collect(),
            fresh: (0..cores).map(|_| Vec::new()).collect(),
            queues: (0..cores).map(|_| VecDeque::new()).collect(),
            reached: vec![None; cores],
            timeline: Timeline::new(cores),
            state: State::new(cores),
            origin: None,
            attached_at: None,
            settling: (!manifest.from_reset).then_some(None),
            behind: vec![false; cores],
        }
    }

    /// The system as of the latest event that has been given out.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// How much of the target's time has been watched. Unlike [`State::now_ns`], it leaves out
    /// what a flight recorder held from before.
    pub fn watched(&self) -> Duration {
        let before = self
            .attached_at
            .zip(self.origin)
            .map_or(0, |(attached, origin)| (attached - origin).max(0));
        Duration::from_nanos(self.state.now_ns.saturating_sub(before as u64))
    }

    /// Takes in a round, and gives `sink` each event that is now certain, with the state after it.
    pub fn push(&mut self, round: Round, mut sink: impl FnMut(&State, &Event)) {
        self.state.link.count(&round);
        for (core, drained) in round.cores.into_iter().enumerate().take(self.streams.len()) {
            if let Some(tables) = &drained.tables {
                if self.state.contradicts(core, tables) {
                    // The agent started afresh, so what is queued must be read the old way first.
                    self.release(i64::MAX, &mut sink);
                }
                self.state.define(core, tables);
            }
            self.behind[core] = drained.behind;
            self.streams[core].decode(drained, &mut self.fresh[core]);
        }
        self.timeline.place(&self.streams, &mut self.fresh, round.host_time);

        // Whatever happened before an event of the previous round has been drained by now, except
        // on a core that is behind.
        let mut certain = self.latest(|_| true).max();
        for (core, fresh) in self.fresh.iter_mut().enumerate() {
            self.reached[core] =
                self.reached[core].max(fresh.iter().next_back().map(|item| item.time));
            self.queues[core].extend(fresh.drain(..));
        }
        if let Some(drained) = self.latest(|core| self.behind[core]).min() {
            // It may have more events from the same tick.
            certain = certain.min(Some(drained - 1));
        }
        if self.has_settled(round.host_time)
            && let Some(certain) = certain
        {
            self.release(certain, &mut sink);
        }
    }

    /// Ends the trace. Events that a further round would have had to confirm are left out, since
    /// what led to them may be missing.
    pub fn finish(&mut self, mut sink: impl FnMut(&State, &Event)) {
        if self.settling.is_some() {
            self.settle();
            let certain = self.latest(|_| true).max();
            self.release(certain.unwrap_or(BEFORE_ALL), &mut sink);
        }
    }

    fn latest(&self, include: impl Fn(usize) -> bool) -> impl Iterator<Item = i64> {
        let cores = (0..self.reached.len()).filter(move |&core| include(core));
        cores.filter_map(|core| Some(self.reached[core]? + self.timeline.offsets[core]))
    }

    fn has_settled(&mut self, host_time: Duration) -> bool {
        let Some(since) = &mut self.settling else { return true };
        let Some(now_ns) = self.timeline.now_ns(host_time) else { return false };
        self.attached_at.get_or_insert(now_ns);
        let waited = host_time.saturating_sub(*since.get_or_insert(host_time));
        let settled = waited >= SETTLING.1
            || waited >= SETTLING.0 && self.streams.iter().all(Stream::is_settled);
        if settled {
            self.settle();
        }
        settled
    }

    fn settle(&mut self) {
        self.settling = None;
        for (core, queue) in self.queues.iter_mut().enumerate() {
            backdate(queue, |slot| self.state.is_numbered(core, slot));
            // A core is unseen from the very start until its oldest block.
            if let Some(item) = queue
                .front_mut()
                .filter(|item| matches!(item.as_rare(), Some(Rare::GapStart { .. })))
            {
                item.time = BEFORE_ALL;
            }
        }
    }

    #[inline]
    fn head(&self, core: usize) -> Option<i64> {
        Some(self.queues[core].front()?.time + self.timeline.offsets[core])
    }

    /// Gives out everything up to `until`.
    fn release(&mut self, until: i64, sink: &mut impl FnMut(&State, &Event)) {
        let tolerance = self.timeline.tolerance_ns();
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
            self.release_one(first, sink);
        }
        if let Some(origin) = self.origin.filter(|_| until != i64::MAX) {
            self.state.advance((until - origin).max(0) as u64);
        }
    }

    /// How much a core's next item needs another core to go first.
    #[inline]
    fn need(&self, core: usize) -> Need {
        let next = self.queues[core].front().and_then(Item::point);
        match next.map_or(Need::None, |(slot, a)| self.state.need(core, slot, a)) {
            // Among equal timestamps a wrong guess costs nothing, but it would move a separate clock.
            Need::PerhapsTurn | Need::PerhapsPut if self.timeline.tolerance_ns() != 0 => Need::None,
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
            self.release_one(cause, sink);
            if let Some(early) =
                self.head(waiter).map(|head| time - head).filter(|&early| early > 0)
            {
                self.timeline.delay(waiter, cause, early);
            }
        }
    }

    #[inline]
    fn release_one(&mut self, core: usize, sink: &mut impl FnMut(&State, &Event)) {
        let Some(Item { time, what }) = self.queues[core].pop_front() else { return };
        if time != BEFORE_ALL {
            let time = time + self.timeline.offsets[core];
            self.state.advance((time - *self.origin.get_or_insert(time)).max(0) as u64);
        }
        self.state.apply(core, what, &mut self.timeline, sink);
    }
}
