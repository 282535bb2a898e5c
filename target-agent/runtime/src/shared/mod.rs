//! The layout of all that the cores share.
#![allow(unsafe_code)]

pub(crate) mod claim;
pub(crate) mod lane;
pub(crate) mod name;
pub(crate) mod sync;

use core::cell::UnsafeCell;
use core::ops::Range;

use crate::channel::directory::Entry;
use crate::heap::{Descriptor, PoolEntry};
use crate::port::Mailboxes;
use crate::resource::Grant;
use crate::{MAX_CORES, MAX_POOLS};
use sync::{AtomicU8, AtomicU16, AtomicU32};

/// Rises whenever the layout or the meaning of the shared state changes.
const VERSION: usize = 3;

/// The runtime's whole state, for `CORES` cores.
///
/// | Parameter | Room for |
/// |---|---|
/// | `CHANNELS` | Queues: one for each channel that is not virtual, and each [`Queue`](crate::Queue) |
/// | `DEPTH` | Messages from each core in each queue |
/// | `BUFFERS` | Buffers, in all pools |
/// | `BYTES` | Those buffers' bytes, and [regions](crate::Need::region) |
/// | `VIRTUALS` | Virtual channels |
/// | `PORTS` | [Ports](crate::Port) |
/// | `GRANTS` | The [needs](crate::Need) of a plan |
///
/// It holds no pointers and needs no initial value. One image can keep it in a `static`; several
/// agree on an address outside all of their sections.
#[repr(C)]
pub struct Shared<
    const CORES: usize,
    const CHANNELS: usize = 8,
    const DEPTH: usize = 8,
    const BUFFERS: usize = 32,
    const BYTES: usize = 4096,
    const VIRTUALS: usize = 0,
    const PORTS: usize = 0,
    const GRANTS: usize = 0,
> {
    seal: AtomicU32,
    traps: [[AtomicU8; MAX_CORES]; MAX_CORES],
    requests: [AtomicU16; MAX_CORES],
    pools: [PoolEntry; MAX_POOLS],
    directory: Directory<CHANNELS, VIRTUALS, PORTS>,
    slots: [[[AtomicU16; DEPTH]; CORES]; CHANNELS],
    mailboxes: [Mailboxes; PORTS],
    grants: [Grant; GRANTS],
    descriptors: [Descriptor; BUFFERS],
    arena: Arena<BYTES>,
}

/// One array, whose length stable Rust cannot write as a sum.
#[repr(C)]
struct Directory<const C: usize, const V: usize, const P: usize>(
    [Entry; C],
    [Entry; V],
    [Entry; P],
);

#[repr(C, align(8))]
struct Arena<const BYTES: usize>(UnsafeCell<[u8; BYTES]>);

// SAFETY: each byte is used only through the one `Buffer` that owns its descriptor, or atomically.
unsafe impl<const BYTES: usize> Sync for Arena<BYTES> {}

impl<
    const CORES: usize,
    const C: usize,
    const DEPTH: usize,
    const B: usize,
    const BYTES: usize,
    const V: usize,
    const P: usize,
    const G: usize,
> Shared<CORES, C, DEPTH, B, BYTES, V, P, G>
{
    /// Differs between images that would misread each other.
    const SEAL: u32 = {
        assert!(CORES >= 1 && CORES <= MAX_CORES, "CORES must be from 1 to 4");
        assert!(DEPTH.is_power_of_two() && DEPTH <= 1 << 15, "DEPTH must be a power of two");
        assert!(B < 1 << 16 && C + V + P < 1 << 16, "there are too many buffers or channels");
        let facts = [VERSION, size_of::<Self>(), CORES, C, DEPTH, B, BYTES, V, P, G];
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
        // SAFETY: it is all integers, flags, and enums that have a variant 0.
        unsafe { core::mem::zeroed() }
    }

    /// loom's atomics cannot be zeroed.
    #[cfg(test)]
    pub(crate) fn new() -> Self {
        fn all<T: Default, const N: usize>() -> [T; N] {
            core::array::from_fn(|_| T::default())
        }
        Self {
            seal: Default::default(),
            traps: all(),
            requests: all(),
            pools: all(),
            directory: Directory(all(), all(), all()),
            slots: [(); C].map(|()| [(); CORES].map(|()| all())),
            mailboxes: all(),
            grants: all(),
            descriptors: all(),
            arena: Arena(UnsafeCell::new([0; BYTES])),
        }
    }

    /// What [`Board::memory`](crate::Board::memory) returns.
    #[inline(always)]
    pub fn memory(&'static self) -> Memory {
        let entries = (&raw const self.directory).cast();
        Memory {
            seal: &self.seal,
            expected_seal: Self::SEAL,
            cores: CORES as u8,
            depth: DEPTH as u16,
            traps: &self.traps,
            requests: &self.requests,
            pools: &self.pools,
            // SAFETY: arrays of one type follow each other with no padding.
            directory: unsafe { core::slice::from_raw_parts(entries, C + V + P) },
            first_virtual: C as u16,
            first_port: (C + V) as u16,
            slots: self.slots.as_flattened().as_flattened(),
            mailboxes: &self.mailboxes,
            grants: &self.grants,
            descriptors: &self.descriptors,
            arena: self.arena.0.get(),
            buffers: None,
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
    /// By core: how many of each core's traps it knows of. Its own are those that it has broadcast.
    pub(crate) traps: &'static [[AtomicU8; MAX_CORES]; MAX_CORES],
    /// How many requests each core's routers have made, which outlasts a router and its program.
    pub(crate) requests: &'static [AtomicU16; MAX_CORES],
    pub(crate) pools: &'static [PoolEntry; MAX_POOLS],
    /// The queues, then the virtual channels, then the ports.
    pub(crate) directory: &'static [Entry],
    first_virtual: u16,
    first_port: u16,
    slots: &'static [AtomicU16],
    pub(crate) mailboxes: &'static [Mailboxes],
    pub(crate) grants: &'static [Grant],
    pub(crate) descriptors: &'static [Descriptor],
    pub(crate) arena: *mut [u8],
    /// Where the pools are, if not in the arena.
    pub(crate) buffers: Option<*mut [u8]>,
}

impl Memory {
    /// Keeps the pools' buffers in `bytes` instead. Unlike the rest they may be cached, if the
    /// board has a [`CACHE_LINE`](crate::Board::CACHE_LINE).
    ///
    /// # Safety
    /// `bytes` must be RAM that every core sees at that address, and that nothing else uses. If it
    /// is cached, a [`Buffer`](crate::Buffer) must reach another core only through a channel.
    #[inline(always)]
    pub unsafe fn with_buffers(self, bytes: *mut [u8]) -> Self {
        Self { buffers: Some(bytes), ..self }
    }

    pub(crate) fn queues(self) -> Range<u16> {
        0..self.first_virtual
    }

    pub(crate) fn virtuals(self) -> Range<u16> {
        self.first_virtual..self.first_port
    }

    pub(crate) fn ports(self) -> Range<u16> {
        self.first_port..self.directory.len() as u16
    }
}
