//! How many things are in a channel or out of a pool, by the counters of several points.

use serde::{Deserialize, Serialize};

use crate::stream::Slot;

/// Which way a point's events move a balance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Flow {
    /// Puts and allocs.
    In,
    /// Gets and frees.
    Out,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Balance {
    sum: i64,
    /// The points, by core, whose counts may be out of date since a gap.
    doubtful: Vec<(usize, Slot, Flow)>,
}

impl Balance {
    #[inline]
    pub fn add(&mut self, flow: Flow, events: i64) {
        self.sum += if flow == Flow::In { events } else { -events };
    }

    pub fn exact(&self) -> Option<u64> {
        self.doubtful.is_empty().then(|| self.at_least())
    }

    /// What is certain, since missing puts can only make it higher.
    #[inline]
    pub fn at_least(&self) -> u64 {
        if !self.doubtful.is_empty() && self.may_be_lower() { 0 } else { self.sum.max(0) as u64 }
    }

    #[cold]
    #[inline(never)]
    fn may_be_lower(&self) -> bool {
        self.doubtful.iter().any(|point| point.2 == Flow::Out)
    }

    /// Keeps up with a balance that is part of this one.
    pub fn follow(&mut self, before: &Self, after: &Self) {
        self.sum += after.sum - before.sum;
        self.doubtful.retain(|point| !before.doubtful.contains(point));
        self.doubtful.extend(&after.doubtful);
    }

    pub fn doubt(&mut self, core: usize, slot: Slot, flow: Flow) {
        self.trust(core, slot);
        self.doubtful.push((core, slot, flow));
    }

    pub fn trust(&mut self, core: usize, slot: Slot) {
        self.doubtful.retain(|point| (point.0, point.1) != (core, slot));
    }
}
