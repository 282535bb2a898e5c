//! The ring is a sequence of numbered blocks, each of which decodes with nothing before it.

use bytemuck::{Pod, Zeroable};

/// The size of a block. Block `n` lies at `n * SIZE` modulo the size of the ring.
pub const SIZE: usize = 256;

/// Block numbers wrap at this many bits.
pub const NUMBER_BITS: u32 = 20;

/// The bits of a block number that the target states.
pub const NUMBER_MASK: u32 = (1 << NUMBER_BITS) - 1;

/// The byte that follows a block's last event.
pub const END: u8 = 0;

/// The decoder's state, which opens each block and is repeated in a
/// [`Sync`](crate::record::Kind::Sync) record.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    packed: u32,
    /// How many events came before, dropped ones included. A jump is the exact loss.
    pub events: u32,
    time: [u32; 2],
}

impl Header {
    /// Its size in bytes.
    pub const SIZE: usize = size_of::<Self>();

    /// Packs a header. Only the low bits of `number` and `boot` are kept.
    #[inline]
    pub const fn new(number: u32, tag_bits: u8, boot: u32, events: u32, time: u64) -> Self {
        Self {
            packed: number & NUMBER_MASK | (tag_bits as u32) << NUMBER_BITS | boot << 24,
            events,
            time: crate::tables::split(time),
        }
    }

    /// The block's number.
    pub const fn number(&self) -> u32 {
        self.packed & NUMBER_MASK
    }

    /// The width of the tags that follow.
    pub const fn tag_bits(&self) -> u8 {
        (self.packed >> NUMBER_BITS) as u8 & 0xf
    }

    /// The low byte of the core's boot count.
    pub const fn boot(&self) -> u8 {
        (self.packed >> 24) as u8
    }

    /// The core's counter, extended to 64 bits since the boot.
    pub const fn time(&self) -> u64 {
        crate::tables::join(self.time)
    }
}
