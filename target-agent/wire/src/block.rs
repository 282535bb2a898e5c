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

/// Where a block that has ended keeps its [`Sum`].
pub const SUM_AT: usize = SIZE - size_of::<Sum>();

/// A checksum of a block so far. The agent takes it over what it means to write, not over memory,
/// so it shows any later change to the ring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Sum(u32);

impl Sum {
    /// Before a block's header.
    pub const EMPTY: Self = Self(0);
    /// Of a block that a reset cut short in the middle of an event. It agrees with any sum.
    pub const UNKNOWN: Self = Self(0x6d75_733f);

    /// With one more word of a header or a record.
    #[inline(always)]
    pub const fn and_word(self, word: u32) -> Self {
        Self(self.0.wrapping_add(word))
    }

    /// With a whole header or record, whose last word is filled up with zeros.
    pub fn and_bytes(self, bytes: &[u8]) -> Self {
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        bytes.chunks(4).map(word).fold(self, Self::and_word)
    }

    /// With one more compact event, in one instruction. `head` is all below its delay, from the
    /// marker bit on. That makes it odd, so the product keeps all of the earlier sum.
    #[inline(always)]
    pub const fn and_event(self, head: u32, delay: u32) -> Self {
        Self(self.0.wrapping_mul(head).wrapping_add(delay))
    }

    /// Whether this, which the agent stated, vouches for bytes that add up to `found`.
    pub fn vouches_for(self, found: Self) -> bool {
        self == found || self == Self::UNKNOWN
    }
}

/// How far the agent has written its newest block, and the sum up to there. It stores the cursor,
/// then the sum, then the write offset.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tip {
    /// An offset in the ring.
    pub cursor: u32,
    /// Of the block up to that.
    pub sum: Sum,
}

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
