//! A pool, and who has each of its descriptors.

use ipcscope_model::{ChannelId, MessageId, SourceId};
use serde::{Deserialize, Serialize};

use super::balance::{Balance, Flow};
use super::diagnosis::Deed;
use super::tally::add;

/// A pool of descriptors.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pool {
    /// Safe to print. Its key, if no name is known.
    pub name: String,
    /// The size of each buffer.
    pub buffer_size: u32,
    /// Whether it no longer exists.
    pub deleted: bool,
    /// By the target's counters, so it includes allocs that were lost or came before the trace.
    pub allocs: u64,
    /// Likewise.
    pub frees: u64,
    /// Allocs that failed.
    pub refused: u64,
    /// How many of those were seen to be the host's doing.
    pub faults: u64,
    pub(crate) capacity: u16,
    pub(crate) instance: u32,
    /// Allocs less frees of the present instance.
    pub(crate) balance: Balance,
    /// Some of its events are counted but not recorded, so its descriptors cannot be followed.
    pub(crate) filtered: bool,
    /// What a descriptor is until it is first seen.
    pub(crate) untouched: Descriptor,
    pub(crate) descriptors: Vec<Descriptor>,
}

/// Where a descriptor is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Custody {
    /// It has not been seen.
    #[default]
    Unknown,
    /// In its pool.
    Free,
    /// With the core, by index, that allocated it.
    Allocated(u8),
    /// In a channel.
    Queued(ChannelId),
    /// With the core, by index, that got it from a channel.
    Received(u8, ChannelId),
}

/// What was last seen of a descriptor; see [`State::is_followed`](crate::State::is_followed).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Descriptor {
    /// Where it is.
    pub custody: Custody,
    /// The message in it.
    pub message: Option<MessageId>,
    /// When it left its pool.
    pub allocated_ns: Option<u64>,
    /// The line that allocated it.
    pub source: Option<SourceId>,
    /// Whether the state's links for it hold.
    pub(crate) is_chained: bool,
    /// How many gaps had begun or ended when it was last seen.
    pub(crate) era: u32,
    /// While it is free, if its free was surely the last thing done with it.
    pub(crate) freed: Option<Freed>,
}

/// How a descriptor went back to its pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Freed {
    pub deed: Deed,
    /// The line that had allocated it.
    pub taken_at: Option<SourceId>,
}

/// How the trace's gaps stand.
#[derive(Clone, Copy)]
pub(super) struct Sight {
    /// How many have begun or ended.
    pub era: u32,
    /// Whether none is open.
    pub is_clear: bool,
}

impl Sight {
    /// Whether all that now happens to a pool's descriptors is seen.
    #[inline(always)]
    pub fn watches(self, pool: &Pool) -> bool {
        self.is_clear && !pool.filtered
    }

    /// A descriptor that is seen now, with all forgotten that a gap may have changed.
    #[inline(always)]
    pub fn see(self, pool: &mut Pool, index: u16) -> &mut Descriptor {
        let is_watched = self.watches(pool);
        let descriptor = pool.get_mut(index);
        if !is_watched || descriptor.era != self.era {
            std::hint::cold_path();
            *descriptor = Descriptor { era: self.era, ..Descriptor::default() };
        }
        descriptor
    }
}

impl Pool {
    /// How many descriptors it has.
    pub fn capacity(&self) -> usize {
        self.descriptors.len().max(self.capacity.into())
    }

    /// How many are out of the pool. `None` from a gap until its counters are known again.
    pub fn in_use(&self) -> Option<usize> {
        self.balance.exact().map(|in_use| in_use as usize)
    }

    /// Each of its descriptors, by index.
    pub fn descriptors(&self) -> impl Iterator<Item = &Descriptor> {
        self.descriptors.iter().chain(std::iter::repeat(&self.untouched)).take(self.capacity())
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: u16) -> &Descriptor {
        self.descriptors.get(usize::from(index)).unwrap_or(&self.untouched)
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: u16) -> &mut Descriptor {
        if usize::from(index) >= self.descriptors.len() {
            return self.grow_to(index);
        }
        &mut self.descriptors[usize::from(index)]
    }

    #[cold]
    fn grow_to(&mut self, index: u16) -> &mut Descriptor {
        self.descriptors.resize(usize::from(index), self.untouched);
        self.descriptors.push_mut(self.untouched)
    }

    #[inline(always)]
    pub(crate) fn count(&mut self, instance: u32, flow: Flow, events: i64) {
        let total = if flow == Flow::In { &mut self.allocs } else { &mut self.frees };
        add(total, events);
        if instance == self.instance {
            self.balance.add(flow, events);
        }
    }
}
