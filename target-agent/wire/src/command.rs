//! What the host writes: its lease on a ring, and commands.
//!
//! A command starts at offset 0 of the down-channel. Once the agent has read it, the host sets the
//! write offset back to 0, which the agent takes as padding to the end of the buffer. So a command
//! never wraps, and the agent uses it in place.

use bytemuck::{Pod, Zeroable};

/// While this word keeps changing, a full ring drops new events instead of old ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lease(pub u32);

impl Lease {
    /// No host is reading.
    pub const NONE: Self = Self(0);

    /// A lease lapses after this many seconds of target time without a change.
    pub const SECONDS: u32 = 2;

    const MAGIC: u32 = 0x4c << 24;

    /// Whether a host wrote this, as opposed to what RAM held at power-up.
    #[inline]
    pub const fn is_held(self) -> bool {
        self.0 >> 24 == Self::MAGIC >> 24
    }

    /// Which reader this is. A new one has the agent restate every point's counters.
    #[inline]
    pub const fn reader(self) -> u8 {
        (self.0 >> 16) as u8
    }

    /// The lease of the reader that comes after this one.
    pub const fn next_reader(self) -> Self {
        Self(Self::MAGIC | (self.reader().wrapping_add(1) as u32) << 16)
    }

    /// What a reader leaves behind. It keeps the reader's number, so that a core which sees
    /// nothing between two readers still tells them apart.
    pub const fn released(self) -> Self {
        Self(self.0 & 0x00ff_0000)
    }

    /// The same reader's lease, changed.
    pub const fn renewed(self) -> Self {
        Self(self.0 & !0xffff | self.0.wrapping_add(1) & 0xffff)
    }
}

codes! {
    /// What the host asks for.
    Request {
        /// Put the body on the channel, through the firmware's own put.
        Inject = 1,
        /// Call the handler that the key names, with the body's first byte as the id of the core that
        /// it goes to, and the rest as its arguments.
        Call = 2,
        /// Trace every object with the key as the [`Tuning`](crate::setting::Tuning) in the body says.
        Tune = 3,
        /// Set or clear the [`Breakpoint`](crate::setting::Breakpoint) in the body, on every channel
        /// with the key.
        Break = 4,
        /// Hold the [`Arming`](crate::setting::Arming) in the body for this one channel or pool.
        Arm = 5,
        /// As [`Request::Tune`], for a [whole class](crate::setting::Tuning::WHOLE_CLASS). An agent
        /// that would misread such a tuning does not know this request, and so refuses it.
        TuneClass = 6,
    }
}

/// The start of a command. Its body follows, padded to a whole word.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Head {
    /// Repeated in the [`Answer`].
    pub id: u8,
    /// A [`Request`].
    pub request: u8,
    /// The length of the body.
    pub len: u16,
    /// The key of the channel that it is about.
    pub key: u32,
    /// That channel's instance.
    pub instance: u32,
}

/// The result of the latest command. It is kept in the status, where a full ring cannot lose it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Answer {
    /// The command's id.
    pub id: u8,
    /// 0 if it was carried out, else a [`Refusal`](crate::vocabulary::Refusal).
    pub refusal: u8,
    /// Zero.
    pub spare: u16,
}
