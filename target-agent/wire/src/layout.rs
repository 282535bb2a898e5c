//! Where the agent's memory is, and which build it belongs to.

mod stack;

use bytemuck::{Pod, Zeroable};

pub use stack::{Origin, Snapshot, Stack};

/// The symbol of the agent's memory, which starts with its RTT control block.
pub const MEMORY_SYMBOL: &str = "_IPCSCOPE_RTT";

/// The symbol of its [`Layout`].
pub const LAYOUT_SYMBOL: &str = "_IPCSCOPE_LAYOUT";

/// The most cores in a system.
pub const MAX_CORES: usize = 16;

/// The most entries in each of a core's tables.
pub const MAX_ENTRIES: usize = 1 << crate::compact::MAX_TAG_BITS;

/// The smallest and the largest ring. Its size is a power of two.
pub const RING_SIZES: (usize, usize) = (512, 1 << 24);

/// A run of equal entries.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Array {
    /// Where the first starts.
    pub offset: u32,
    /// The distance from one to the next.
    pub stride: u32,
    /// How many there are.
    pub len: u32,
}

/// A constant in the ELF, so that the host follows no pointer that it read from RAM.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Layout {
    /// The agent's [`VERSION`](crate::VERSION). It comes first in every version.
    pub version: u32,
    /// Each core's memory, from the control block. The offsets below are from a core's memory.
    pub cores: Array,
    /// The [`Lease`](crate::command::Lease).
    pub lease: u32,
    /// The [`Status`](crate::tables::Status).
    pub status: u32,
    /// The [`Trap`](crate::tables::Trap).
    pub trap: u32,
    /// The [`Point`](crate::tables::Point)s.
    pub points: Array,
    /// The [`Object`](crate::tables::Object)s.
    pub objects: Array,
    /// The bytes of the up-channel.
    pub ring: Array,
    /// The bytes of the down-channel.
    pub commands: Array,
    /// The [`Stack`]. An agent's layout may end before this, and then it has none.
    pub stack: u32,
    /// The [`Snapshot`], likewise.
    pub snapshot: u32,
    /// The size of a point's entry, which the agent's own data follows. If the layout ends before
    /// this, the entries end before their lines.
    pub point_size: u32,
    /// The [`Tip`](crate::block::Tip). If the layout ends before this, the blocks have no sums.
    pub tip: u32,
}

/// A digest of the firmware's code and constants, which the host repeats over the ELF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Identity {
    /// The address and length of each range that was digested.
    pub ranges: [[u32; 2]; 2],
    /// The result of [`Identity::digest`].
    pub digest: u32,
}

impl Identity {
    /// Mixes `words` in order. A change to any one word changes the result.
    pub fn digest(words: impl Iterator<Item = u32>) -> u32 {
        words.fold(0x811c_9dc5, |digest, word| {
            (digest.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1)
        })
    }
}
