//! Who has the buffers that are out of a pool.

use std::collections::{BTreeMap, BTreeSet};

use ipcscope_model::{ChannelId, PoolId, SourceId};
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::{Clue, Deed, buffer};
use crate::state::{Custody, Descriptor, Point, State, Subject};

/// Allocs that are no further apart than this are one burst, as when a ring is filled.
const BURST_NS: u64 = 500_000;

/// What the buffers of one hoard have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Origin {
    /// The core that has them.
    pub core: u8,
    /// The channel that it got them from.
    pub channel: Option<ChannelId>,
    /// The line that took them from their pool.
    pub source: Option<SourceId>,
    /// Whether no gap has come since they were seen.
    pub is_followed: bool,
}

/// Buffers that one core came by in one way, and has kept.
pub(super) struct Hoard {
    pub origin: Origin,
    /// When each was allocated, and its index. Oldest first, and never empty.
    pub taken: Vec<(u64, u16)>,
}

impl Hoard {
    /// Whether its core took them in a few bursts, as firmware does with what it means to keep.
    pub fn is_stock(&self) -> bool {
        let pauses = self.taken.windows(2).filter(|pair| pair[1].0 - pair[0].0 > BURST_NS);
        self.origin.channel.is_none() && pauses.count() < 3
    }

    /// `taken at a.rs:8 on core 1 (dsp)`.
    pub fn words(&self, state: &State) -> String {
        let Origin { core, channel, source, .. } = self.origin;
        let (taken, core) = (state.at_line(source), state.core_label(core.into()));
        match channel.map(|id| &state.channels[id.index()].name) {
            None => format!("taken{taken} on {core}"),
            Some(name) => format!("taken{taken} and got from `{name}` on {core}"),
        }
    }

    /// For the oldest few.
    pub fn clues(&self, state: &State, pool: PoolId) -> impl Iterator<Item = Clue> {
        let Origin { core, channel, source, .. } = self.origin;
        self.taken.iter().take(3).map(move |&(time_ns, index)| {
            let verb = if channel.is_some() { "was to get and keep" } else { "took" };
            let text = format!("{verb} {}", buffer(state, pool, index));
            let message = state.pools[pool.index()].get(index).message;
            Clue { message, ..Deed { time_ns, core, source }.clue(text) }
        })
    }
}

/// Largest first. What was taken after `until_ns`, or before a core's latest start, is left out.
pub(super) fn hoards(state: &State, id: PoolId, until_ns: u64) -> Vec<Hoard> {
    let (pool, since_ns) = (&state.pools[id.index()], latest_boot_ns(state));
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for (index, descriptor) in pool.descriptors.iter().enumerate() {
        let Descriptor { custody, allocated_ns, source, .. } = *descriptor;
        let (core, channel) = match custody {
            Custody::Allocated(core) => (core, None),
            Custody::Received(core, channel) => (core, Some(channel)),
            _ => continue,
        };
        if let Some(time_ns) = allocated_ns.filter(|ns| (since_ns..=until_ns).contains(ns)) {
            let is_followed = state.is_followed(pool, descriptor);
            let origin = Origin { core, channel, source, is_followed };
            all.entry(origin).or_default().push((time_ns, index as u16));
        }
    }
    let mut hoards = Vec::from_iter(all.into_iter().map(|(origin, taken)| Hoard { origin, taken }));
    hoards.iter_mut().for_each(|hoard| hoard.taken.sort_unstable());
    hoards.sort_by_key(|hoard| std::cmp::Reverse(hoard.taken.len()));
    hoards
}

/// Whether the refused core has the whole pool, by the counters, and some of it was taken unseen.
/// That is how a ring looks that is topped up until it is refused, and also a leak on that core.
pub(super) fn may_be_unseen_ring(state: &State, id: PoolId, refusal: Deed) -> bool {
    let (core, carriers) = (usize::from(refusal.core), state.carriers(id));
    let gain = |point: &Point| match (point.op, point.subject) {
        (Some(Op::Alloc | Op::Copy), _) if point.pool == Some(id) => point.count,
        (Some(Op::Free), _) if point.pool == Some(id) => point.count.wrapping_neg(),
        (Some(Op::Get), Some(Subject::Channel(it))) if carriers.contains(&it) => point.count,
        (Some(Op::Put), Some(Subject::Channel(it))) if carriers.contains(&it) => {
            point.count.wrapping_neg()
        }
        _ => 0,
    };
    let kept = state.points[core].iter().map(gain).fold(0, u32::wrapping_add) as i32;
    let seen =
        Vec::from_iter(hoards(state, id, u64::MAX).into_iter().filter(|it| it.origin.is_followed));
    let capacity = state.pools[id.index()].capacity();
    state.cores[core].trap.is_none()
        && usize::try_from(kept).is_ok_and(|kept| kept >= capacity)
        && seen.iter().all(Hoard::is_stock)
        && seen.iter().map(|it| it.taken.len()).sum::<usize>() < capacity
}

pub(super) fn latest_boot_ns(state: &State) -> u64 {
    state.cores.iter().filter_map(|core| core.start.booted_ns).fold(0, i64::max) as u64
}

/// Each point that has done `op` with the pool's descriptors, after its core.
pub(super) fn users(state: &State, id: PoolId, op: Op) -> impl Iterator<Item = (usize, &Point)> {
    let all = state
        .points
        .iter()
        .enumerate()
        .flat_map(|(core, all)| all.iter().map(move |it| (core, it)));
    all.filter(move |(_, point)| (point.op, point.pool) == (Some(op), Some(id)) && point.count != 0)
}

/// Those that have taken its buffers. A copy takes the one that it fills.
pub(super) fn takers(state: &State, id: PoolId) -> impl Iterator<Item = (usize, &Point)> {
    users(state, id, Op::Alloc).chain(users(state, id, Op::Copy))
}

impl State {
    /// The channels that the pool's buffers are put to.
    pub(in crate::state::diagnosis) fn carriers(&self, pool: PoolId) -> Vec<ChannelId> {
        let all = self.points.iter().flatten().filter_map(|point| match point.subject? {
            Subject::Channel(id) if (point.op, point.pool) == (Some(Op::Put), Some(pool)) => {
                Some(id)
            }
            _ => None,
        });
        BTreeSet::from_iter(all).into_iter().collect()
    }
}

/// The channel that carries the pool's buffers, if there is just one.
pub(super) fn only_carrier(state: &State, id: PoolId) -> Option<ChannelId> {
    <[_; 1]>::try_from(state.carriers(id)).ok().map(|[only]| only)
}

/// How many of the pool's buffers may wait in channels, by their counters.
pub(super) fn queued(state: &State, id: PoolId) -> Option<usize> {
    let depths = state.carriers(id).into_iter().map(|id| state.channels[id.index()].depth());
    let heads = depths.sum::<Option<u64>>()? as usize;
    // As parts of chains, any number may be in any channel.
    let is_chained = users(state, id, Op::Chain).next().is_some();
    (!is_chained || state.channels.iter().all(|it| it.depth() == Some(0))).then_some(heads)
}
