//! The layout of all that the cores share.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;

use crate::directory::Entry;
use crate::lane::Lane;
use crate::pool::{Descriptor, PoolEntry};
use crate::sync::{AtomicU16, AtomicU32};
use crate::{MAX_CORES, MAX_POOLS};

/// Rises whenever the layout or the meaning of the shared state changes.
const VERSION: usize = 1;

/// Every buffer starts on a multiple of this.
pub(crate) const ALIGN: usize = align_of::<Arena<0>>();

/// The runtime's whole state, for `CORES` cores.
///
/// It has room for `CHANNELS` channels that each hold up to `DEPTH` messages from each core, and
/// for pools of `BUFFERS` buffers and `BYTES` bytes in all. It holds no pointers and needs no
/// initial value. One image can keep it in a `static`; several agree on an address outside all of
/// their sections.
#[repr(C)]
pub struct Shared<
    const CORES: usize,
    const CHANNELS: usize = 8,
    const DEPTH: usize = 8,
    const BUFFERS: usize = 32,
    const BYTES: usize = 4096,
> {
    seal: AtomicU32,
    pools: [PoolEntry; MAX_POOLS],
    channels: [Entry; CHANNELS],
    slots: [[[AtomicU16; DEPTH]; CORES]; CHANNELS],
    descriptors: [Descriptor; BUFFERS],
    arena: Arena<BYTES>,
}

#[repr(C, align(8))]
struct Arena<const BYTES: usize>(UnsafeCell<[u8; BYTES]>);

// SAFETY: each byte is used only through the one `Buffer` that owns its descriptor.
unsafe impl<const BYTES: usize> Sync for Arena<BYTES> {}

impl<const CORES: usize, const C: usize, const DEPTH: usize, const B: usize, const BYTES: usize>
    Shared<CORES, C, DEPTH, B, BYTES>
{
    /// Differs between images that would misread each other.
    const SEAL: u32 = {
        assert!(CORES >= 1 && CORES <= MAX_CORES, "CORES must be from 1 to 4");
        assert!(DEPTH.is_power_of_two() && DEPTH <= 1 << 15, "DEPTH must be a power of two");
        let facts = [VERSION, size_of::<Self>(), CORES, C, DEPTH, B, BYTES];
        let (mut seal, mut index) = (u32::from_be_bytes(*b"ipcs"), 0);
        while index < facts.len() {
            seal = (seal.rotate_left(13) ^ facts[index] as u32).wrapping_mul(0x9e37_79b1);
            index += 1;
        }
        seal | 1
    };

    /// A value for a `static`.
    #[cfg(not(test))]
    #[allow(clippy::new_without_default, reason = "it is only of use as a static")]
    pub const fn new() -> Self {
        // SAFETY: it is all integers, and one enum whose first variant is 0.
        unsafe { core::mem::zeroed() }
    }

    /// loom's atomics cannot be zeroed.
    #[cfg(test)]
    pub(crate) fn new() -> Self {
        use core::array::from_fn;
        Self {
            seal: Default::default(),
            pools: Default::default(),
            channels: from_fn(|_| Default::default()),
            slots: from_fn(|_| from_fn(|_| from_fn(|_| Default::default()))),
            descriptors: from_fn(|_| Default::default()),
            arena: Arena(UnsafeCell::new([0; BYTES])),
        }
    }

    /// What [`Board::memory`](crate::Board::memory) returns.
    #[inline(always)]
    pub fn memory(&'static self) -> Memory {
        Memory {
            seal: &self.seal,
            expected_seal: Self::SEAL,
            cores: CORES as u8,
            depth: DEPTH as u16,
            pools: &self.pools,
            channels: &self.channels,
            slots: self.slots.as_flattened().as_flattened(),
            descriptors: &self.descriptors,
            arena: self.arena.0.get(),
        }
    }
}

/// A [`Shared`], with its sizes no longer in its type.
#[derive(Clone, Copy)]
pub struct Memory {
    pub(crate) seal: &'static AtomicU32,
    pub(crate) expected_seal: u32,
    pub(crate) cores: u8,
    pub(crate) depth: u16,
    pub(crate) pools: &'static [PoolEntry; MAX_POOLS],
    pub(crate) channels: &'static [Entry],
    slots: &'static [AtomicU16],
    pub(crate) descriptors: &'static [Descriptor],
    pub(crate) arena: *mut [u8],
}

impl Memory {
    /// The lane that `core` writes in the channel at `index`.
    #[inline(always)]
    pub(crate) fn lane(self, index: usize, core: u8) -> Lane {
        let (core, depth) = (usize::from(core), usize::from(self.depth));
        let first = (index * usize::from(self.cores) + core) * depth;
        Lane { counts: &self.channels[index].lanes[core], slots: &self.slots[first..][..depth] }
    }
}
