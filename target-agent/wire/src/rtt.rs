//! The standard RTT control block, laid out for 32-bit targets.

use core::sync::atomic::AtomicU32;

use crate::block::{NUMBER_BITS, NUMBER_MASK};

/// What a control block starts with.
pub const ID: [u8; 16] = *b"SEGGER RTT\0\0\0\0\0\0";

/// The start of the control block. The up-channels follow it, then the down-channels.
#[repr(C)]
pub struct Header {
    /// [`ID`], once the rest is valid.
    pub id: [AtomicU32; 4],
    /// How many up-channels there are.
    pub up: AtomicU32,
    /// How many down-channels there are.
    pub down: AtomicU32,
}

/// One channel's descriptor.
#[repr(C)]
pub struct Channel {
    /// The address of its name.
    pub name: AtomicU32,
    /// The address of its buffer.
    pub buffer: AtomicU32,
    /// The size of its buffer.
    pub size: AtomicU32,
    /// Where the writer goes on.
    pub write: AtomicU32,
    /// Where the reader goes on.
    pub read: AtomicU32,
    /// RTT's mode in the low two bits; for an up-channel, its [`Progress`] above them.
    pub flags: AtomicU32,
}

/// What an up-channel's flags say, so that one transfer tells the host all it polls for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Progress(pub u32);

impl Progress {
    const DROPPING: u32 = 1 << 2;
    const REVISION: u32 = 1 << 3;
    const NUMBER_SHIFT: u32 = u32::BITS - NUMBER_BITS;
    const REVISIONS: u32 = (1 << Self::NUMBER_SHIFT) - Self::REVISION;

    /// The newest block's number. It is stated before the block's first byte is written.
    #[inline]
    pub const fn block(self) -> u32 {
        self.0 >> Self::NUMBER_SHIFT & NUMBER_MASK
    }

    /// Changes whenever the tables gain something that the host must read.
    pub const fn revision(self) -> u32 {
        self.0 & Self::REVISIONS
    }

    /// Whether events have been dropped since the newest block filled.
    #[inline]
    pub const fn is_dropping(self) -> bool {
        self.0 & Self::DROPPING != 0
    }

    /// One block on, and no longer dropping.
    #[inline]
    pub const fn next_block(self) -> Self {
        Self(self.0.wrapping_add(1 << Self::NUMBER_SHIFT) & !Self::DROPPING)
    }

    /// One revision on.
    #[inline]
    pub const fn revised(self) -> Self {
        Self(self.0 & !Self::REVISIONS | self.0.wrapping_add(Self::REVISION) & Self::REVISIONS)
    }

    /// Marked as dropping.
    #[inline]
    pub const fn dropping(self) -> Self {
        Self(self.0 | Self::DROPPING)
    }
}
