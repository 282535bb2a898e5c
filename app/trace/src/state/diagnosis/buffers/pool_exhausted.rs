//! A pool that refuses allocs. Back-pressure does that for a moment, which is only worth a note.

use ipcscope_model::{ChannelId, PoolId, counted};
use serde::{Deserialize, Serialize};

use super::holders::{Hoard, hoards, may_be_unseen_ring};
use super::{Clue, Deed};
use crate::state::diagnosis::{FindingKind::PoolExhausted, Severity, Topic, Wording};
use crate::state::{State, Subject};

/// For how long a pool must refuse every alloc to be starved.
const STARVED_NS: u64 = 500_000_000;

/// The same if nothing has been freed since a halt, whose backlog may be waiting for its reader's turn.
const STARVED_AFTER_HALT_NS: u64 = 10 * STARVED_NS;

/// A pool's dry spells, in each of which all of it is out and no alloc succeeds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Spell {
    /// The latest refusal that was seen, and the pool's allocs by then.
    latest: Option<(Deed, u64)>,
    /// Who had the buffers at the first refusal.
    first: Option<Holding>,
    /// Whether a refusal since the latest review has been tried as that.
    has_looked: bool,
    /// The pool's refusals at the latest review.
    refused: u64,
    /// The pool's allocs during the present spell, and when that began.
    dry: Option<(u64, u64)>,
    has_starved: bool,
    /// The pool's frees when a debugger last held a core.
    frees_at_halt: Option<u64>,
}

impl Spell {
    pub fn note_halt(&mut self, frees: u64) {
        (self.latest, self.dry, self.frees_at_halt) = (None, None, Some(frees));
    }
}

/// Who had a pool's buffers when an alloc was refused.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Holding {
    refusal: Deed,
    words: String,
    evidence: Vec<Clue>,
    /// That which has, or brought, the most.
    channel: Option<ChannelId>,
}

impl State {
    #[inline(never)]
    pub(in crate::state) fn note_refused_alloc(&mut self, id: PoolId, refusal: Deed) {
        let spells = &mut self.diagnosis.buffers.spells;
        spells.resize_with(self.pools.len(), Default::default);
        let spell = &mut spells[id.index()];
        spell.latest = Some((refusal, self.pools[id.index()].allocs));
        if spell.first.is_none()
            && !std::mem::replace(&mut spell.has_looked, true)
            && !self.blind_spots.has_halted()
            && self.is_dry(id) == Some(true)
            && !self.is_tampered(id)
            && !self.is_topping_up(id, refusal)
        {
            self.diagnosis.buffers.spells[id.index()].first = Some(self.holding(id, refusal));
        }
    }

    fn is_dry(&self, id: PoolId) -> Option<bool> {
        let pool = &self.pools[id.index()];
        Some(pool.capacity != 0 && pool.in_use()? >= pool.capacity())
    }

    /// Whether the refused core has just been taking all that there is, as for a ring.
    fn is_topping_up(&self, id: PoolId, refusal: Deed) -> bool {
        let whole = (refusal.core, self.pools[id.index()].capacity());
        let is_ring = |it: &Hoard| (it.origin.core, it.taken.len()) == whole && it.is_stock();
        hoards(self, id, u64::MAX).iter().any(is_ring)
    }

    /// Whether a fault of the host's has refused its allocs, or may have held up its messages.
    fn is_tampered(&self, id: PoolId) -> bool {
        self.pools[id.index()].faults != 0
            || self.carriers(id).iter().any(|id| self.channels[id.index()].faults != 0)
    }

    /// Gives the latest refusal if the pool is starved.
    pub(super) fn follow_spell(&mut self, id: PoolId) -> Option<Deed> {
        let (is_dry, steady_ns) = (self.is_dry(id)?, self.diagnosis.buffers.steady_ns);
        let (pool, spell) =
            (&self.pools[id.index()], &mut self.diagnosis.buffers.spells[id.index()]);
        spell.has_looked = false;
        let is_refusing = std::mem::replace(&mut spell.refused, pool.refused) < pool.refused;
        let ended = spell.dry.take_if(|(allocs, _)| !is_dry || *allocs != pool.allocs);
        if is_dry && is_refusing {
            spell.dry.get_or_insert((pool.allocs, steady_ns));
        }
        let (refusal, allocs) = spell.latest?;
        let follows_halt = spell.frees_at_halt == Some(pool.frees);
        let limit_ns = if follows_halt { STARVED_AFTER_HALT_NS } else { STARVED_NS };
        let is_long = is_refusing && spell.dry.is_some_and(|dry| steady_ns - dry.1 >= limit_ns);
        // Firmware that takes a refusal for fatal asks no more.
        let is_fatal =
            is_dry && allocs == pool.allocs && self.cores[usize::from(refusal.core)].trap.is_some();
        if is_long || is_fatal {
            return (!self.is_tampered(id)).then_some(refusal);
        }
        if (ended.is_some() || is_refusing && allocs != pool.allocs) && !spell.has_starved {
            self.note_brief_exhaustion(id);
        }
        None
    }

    fn note_brief_exhaustion(&mut self, id: PoolId) {
        let Some(first) = self.diagnosis.buffers.spells[id.index()].first.clone() else { return };
        if self.blind_spots.has_halted() || self.is_tampered(id) {
            return;
        }
        let pool = &self.pools[id.index()];
        let message = format!(
            "pool `{}` has run out at times and refused {}, first to {}: {}",
            pool.name,
            counted(pool.refused, "alloc"),
            first.refusal.by(self),
            first.words
        );
        let fix = "if those allocs are not tried again, give the pool more buffers".into();
        let Holding { refusal, evidence, channel, .. } = first;
        let severity = Some(Severity::Note);
        let wording = Wording { message, fix, evidence, channel, severity, ..Wording::default() };
        self.affirm(topic(id, refusal).case(1), wording);
    }

    pub(super) fn name_exhaustion(&mut self, id: PoolId, refusal: Deed) {
        if self.is_topping_up(id, refusal) && self.cores[usize::from(refusal.core)].trap.is_none() {
            return;
        }
        let pool = &self.pools[id.index()];
        let Holding { words, evidence, channel, .. } = self.holding(id, refusal);
        let message =
            format!("pool `{}` has no buffer left for {}: {words}", pool.name, refusal.by(self));
        let fix = "have the holders give them back sooner, or give them a pool of their own; \
                   keep each queue shallower than a pool that it shares"
            .into();
        // One finding for the pool, though several lines may be refused in turn.
        let severity = may_be_unseen_ring(self, id, refusal).then_some(Severity::Note);
        let topic = topic(id, refusal).case(if severity.is_some() { 2 } else { 0 });
        let is_its =
            |it: &&Topic| Topic { core: topic.core, source: topic.source, ..**it } == topic;
        let known = self.diagnosis.places.keys().find(is_its).copied();
        if known.is_none_or(|known| known == topic) {
            let wording =
                Wording { message, fix, evidence, channel, severity, ..Wording::default() };
            self.affirm(topic, wording);
        }
        self.diagnosis.buffers.spells[id.index()].has_starved = true;
    }

    fn holding(&self, id: PoolId, refusal: Deed) -> Holding {
        let pool = &self.pools[id.index()];
        let (mut shares, mut evidence) = (Vec::new(), Vec::new());
        for channel_id in self.carriers(id) {
            let channel = &self.channels[channel_id.index()];
            let depth = channel.depth().unwrap_or(0) as usize;
            let words = format!("waiting in `{}`", channel.name);
            evidence.extend(channel.waiting().first().map(|oldest| {
                let put = Deed { time_ns: oldest.since_ns, core: oldest.writer, source: None };
                let text = format!("put the oldest that is {words}");
                Clue { message: Some(oldest.message), ..put.clue(text) }
            }));
            shares.extend(
                (depth != 0).then(|| (depth.min(pool.capacity()), words, Some(channel_id))),
            );
        }
        for hoard in hoards(self, id, u64::MAX).iter().filter(|hoard| hoard.origin.is_followed) {
            evidence.extend(hoard.clues(self, id).next());
            shares.push((hoard.taken.len(), hoard.words(self), hoard.origin.channel));
        }
        shares.sort_by_key(|share| std::cmp::Reverse(share.0));
        shares.truncate(3);
        let rest = pool.capacity().saturating_sub(shares.iter().map(|share| share.0).sum());
        let channel = shares.first().and_then(|share| share.2);
        let elsewhere = if shares.is_empty() { "held outside any queue" } else { "held elsewhere" };
        shares.extend((rest != 0).then(|| (rest, elsewhere.into(), None)));
        let say = |(count, words, _): &(usize, String, _)| {
            format!("{count} {} {words}", if *count == 1 { "was" } else { "were" })
        };
        let shares = Vec::from_iter(shares.iter().map(say));
        evidence.sort_by_key(|clue| clue.time_ns);
        evidence.truncate(6);
        evidence.push(refusal.clue(format!("was refused a buffer of `{}`", pool.name)));
        let words =
            format!("of its {}, {}", counted(pool.capacity() as u64, "buffer"), shares.join(", "));
        Holding { refusal, words, evidence, channel }
    }
}

fn topic(id: PoolId, refusal: Deed) -> Topic {
    PoolExhausted.on(refusal.core.into()).about(Subject::Pool(id)).at(refusal.source)
}
