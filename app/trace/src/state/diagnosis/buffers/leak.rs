//! Buffers that are taken and never freed.
//!
//! Age alone proves nothing, since firmware keeps rings, windows and batches on purpose. A hoard is
//! a leak once it has starved its pool. One that only keeps growing may still be a batch, and is a
//! note. So is any that comes back after all.

use std::collections::BTreeMap;

use ipcscope_model::{Nanos, PoolId, counted};
use serde::{Deserialize, Serialize};

use super::Deed;
use super::holders::{Hoard, Origin, hoards, may_be_unseen_ring, queued, takers};
use crate::state::diagnosis::{FindingKind::Leak, REVIEW_NS, Severity, Wording};
use crate::state::{State, Subject};

/// Fewer buffers are no leak, nor is a hoard that has grown fewer times.
const FEWEST: usize = 4;
/// For how long a hoard must have grown to be worth a note.
const LONG_NS: u64 = 10_000_000_000;

pub(super) type Growths = BTreeMap<Origin, Growth>;

/// What a hoard has done since its oldest buffer became the oldest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Growth {
    oldest_ns: u64,
    since_steady_ns: u64,
    /// Its greatest size, and when it reached that.
    peak: (usize, u64),
    /// The peaks before which its line's other buffers were freed.
    rises: usize,
}

impl State {
    /// `starved` is the latest refusal, if the pool is starved.
    pub(super) fn check_leak(&mut self, id: PoolId, starved: Option<Deed>) {
        let Some(in_use) = self.pools[id.index()].in_use() else { return };
        self.drop_charges(id, in_use);
        let before = std::mem::take(&mut self.diagnosis.buffers.growths[id.index()]);
        if in_use == 0 {
            return;
        }
        let queued = queued(self, id);
        let loose = in_use.saturating_sub(queued.unwrap_or(0));
        let is_drained = starved.is_some() && queued == Some(0);
        // The newest may just be in use.
        let young_ns = if is_drained { 0 } else { REVIEW_NS + self.skew_ns };
        let mut unexplained = loose;
        for hoard in hoards(self, id, self.now_ns.saturating_sub(young_ns)) {
            let (size, Origin { is_followed, .. }) = (hoard.taken.len(), hoard.origin);
            if is_followed || hoard.is_stock() {
                unexplained = unexplained.saturating_sub(size);
            }
            if !is_followed {
                continue;
            }
            let growth = self.grow(id, &hoard, before.get(&hoard.origin));
            self.diagnosis.buffers.growths[id.index()].insert(hoard.origin, growth);
            let age_ns = self.diagnosis.buffers.steady_ns - growth.since_steady_ns;
            let is_growing = growth.rises >= FEWEST && age_ns >= LONG_NS;
            let is_proven = is_drained && !hoard.is_stock();
            // The counters must agree, since a free within its alloc's tick can be misplaced.
            if (FEWEST..=loose).contains(&size) && (is_growing || is_proven) {
                self.name_leak(id, &hoard, is_proven);
            }
        }
        if let Some(refusal) = starved.filter(|_| is_drained && unexplained >= FEWEST) {
            self.name_unseen_leak(id, unexplained, may_be_unseen_ring(self, id, refusal));
        }
    }

    fn grow(&self, id: PoolId, hoard: &Hoard, before: Option<&Growth>) -> Growth {
        let (oldest_ns, peak) = (hoard.taken[0].0, (hoard.taken.len(), self.now_ns));
        match before.filter(|before| before.oldest_ns == oldest_ns) {
            None => {
                let since_steady_ns = self.diagnosis.buffers.steady_ns;
                Growth { oldest_ns, since_steady_ns, peak, rises: 0 }
            }
            Some(&before) if peak.0 <= before.peak.0 => before,
            Some(&before) => {
                let mut frees = self.pools[id.index()].descriptors.iter().filter_map(|it| it.freed);
                let is_passed = frees.any(|it| {
                    it.taken_at == hoard.origin.source && it.deed.time_ns > before.peak.1
                });
                Growth { peak, rises: before.rises + usize::from(is_passed), ..before }
            }
        }
    }

    fn name_leak(&mut self, id: PoolId, hoard: &Hoard, is_proven: bool) {
        let (Origin { core, channel, source, .. }, size) = (hoard.origin, hoard.taken.len());
        let topic = Leak.on(core.into()).about(Subject::Pool(id)).at(source);
        if !self.charge(id, topic, (size, hoard.taken.clone()), is_proven) {
            return;
        }
        let (mut message, mut fix) = self.leak_words(id, size, &hoard.words(self));
        if !is_proven {
            let pool = &self.pools[id.index()];
            let left = pool.capacity().saturating_sub(pool.in_use().unwrap_or(0)) as u64;
            let left_ns = ((self.now_ns - hoard.taken[0].0) / size as u64).saturating_mul(left);
            message = format!(
                "pool `{}` may be leaking: {size} buffers {} have piled up, and at that rate it is empty in {}",
                pool.name,
                hoard.words(self),
                Nanos(left_ns)
            );
            fix = format!("unless they are a batch that is still being gathered, {fix}");
        }
        let (evidence, severity) =
            (hoard.clues(self, id).collect(), (!is_proven).then_some(Severity::Note));
        self.declare(topic, Wording { message, fix, evidence, channel, severity, figure: vec![] });
    }

    /// For buffers that left the pool before the trace began, or before a gap.
    fn name_unseen_leak(&mut self, id: PoolId, count: usize, may_be_ring: bool) {
        let subject = Subject::Pool(id);
        let mut takers = Vec::from_iter(takers(self, id));
        takers.sort_by_key(|(_, point)| std::cmp::Reverse(point.count));
        let Some(&(core, point)) = takers.first() else { return };
        let source = point.source.filter(|_| takers.len() == 1);
        let place = |(core, point): &(usize, &crate::state::Point)| {
            format!("{} on {}", self.at_line(point.source), self.core_label(*core))
        };
        let places = Vec::from_iter(takers.iter().take(4).map(place)).join(", or");
        let pool = &self.pools[id.index()];
        let (mut message, mut fix) = self.leak_words(id, count, &format!("taken{places}"));
        if may_be_ring {
            message = message.replacen("is leaking", "is leaking, or is kept whole as a ring", 1);
            fix = format!("a trace from the reset tells which; if it is a leak, {fix}");
        }
        let text =
            format!("counters say {} allocs, {} frees, and none queued", pool.allocs, pool.frees);
        let counters = Deed { time_ns: self.now_ns, core: core as u8, source };
        let (evidence, severity) =
            (vec![counters.clue(text)], may_be_ring.then_some(Severity::Note));
        let wording = Wording { message, fix, evidence, severity, ..Wording::default() };
        let mut known = self.findings.iter().filter(|it| (it.kind, it.subject) == (Leak, subject));
        let topic = Leak.on(core).about(subject).at(source).case(may_be_ring.into());
        if !known.any(|it| may_be_ring || it.severity == Severity::Error)
            && self.charge(id, topic, (count, Vec::new()), !may_be_ring)
        {
            self.declare(topic, wording);
        }
    }

    fn leak_words(&self, id: PoolId, count: usize, taken: &str) -> (String, String) {
        let (pool, buffers) = (&self.pools[id.index()].name, counted(count as u64, "buffer"));
        (
            format!("pool `{pool}` is leaking: {buffers} {taken} were never freed"),
            "free or send the buffer on every path, those of errors and early returns too".into(),
        )
    }
}
