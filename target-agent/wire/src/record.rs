//! Rare events and notes. Each states its length, so a host skips the kinds it does not know.

use bytemuck::{Pod, Zeroable};

/// The most bytes that follow a record's head, which bounds the time with interrupts masked.
pub const MAX_BODY: usize = 32;

const NOTE: u8 = 0x10;
const EVENT: u8 = 0x20;
const KIND_BITS: u32 = 6;

codes! {
    /// What a record holds. Kinds below 32 are events: they are counted, and their first word is
    /// the ticks since the previous event. The rest are notes, which are neither.
    Kind {
        /// An event that does not fit the compact form: `a`, then `b`.
        Wide = 1,
        /// An object was made: its class, key and instance.
        Create = 2,
        /// An object was deleted: its class, key and instance.
        Delete = 3,
        /// The point's latest put did not happen.
        Retract = 4,
        /// A [`Fault`](crate::setting::Fault) strikes: its word, and its object's key and instance.
        Fault = 5,
        /// A [`Header`](crate::block::Header), restating the time and the count of events.
        Sync = 32,
        /// A [`Tally`] that carries on from the point's previous event in the stream.
        Tally = 33,
        /// A [`Tally`] after events that are not in the stream, or for a new instance.
        TallyAfterBreak = 34,
        /// The first bytes of the message in the point's next event.
        Payload = 35,
        /// More of those bytes.
        MorePayload = 36,
        /// The point's next event is of a message that came from the host.
        Injected = 37,
        /// A [`Tally`], after which the point's events are counted but left out.
        Filtered = 38,
        /// The [`Checksum`](crate::setting::Checksum) of the message in the point's next event,
        /// then 1 if it may have taken in padding.
        Checksum = 39,
        /// A key, and the [`Tuning`](crate::setting::Tuning) that now holds for it.
        Tuned = 40,
        /// All tunings, breakpoints and faults have ended with the lease that they were given under.
        Forgot = 41,
        /// A [`LineNote`], which holds for the point's events from here on.
        Line = 42,
    }
}

impl Kind {
    /// Whether it is an event, not a note.
    #[inline]
    pub const fn is_event(self) -> bool {
        (self as u8) < Self::Sync as u8
    }
}

/// The first four bytes of a record.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Head {
    marker: u8,
    /// How many bytes follow.
    pub len: u8,
    kind_and_tag: u16,
}

impl Head {
    /// Its size in bytes.
    pub const SIZE: usize = size_of::<Self>();

    /// The head of a record about the point `tag`, which is 0 where none applies.
    #[inline]
    pub const fn new(kind: Kind, tag: u16, len: usize) -> Self {
        Self {
            marker: if kind.is_event() { EVENT } else { NOTE },
            len: len as u8,
            kind_and_tag: kind as u16 | tag << KIND_BITS,
        }
    }

    /// Whether these bytes are a record's head at all.
    pub const fn is_valid(self) -> bool {
        matches!(self.marker, NOTE | EVENT)
    }

    /// Whether the record is counted and timed, which holds for unknown kinds too.
    pub const fn is_event(self) -> bool {
        self.marker == EVENT
    }

    /// `None` for a kind from a newer agent.
    pub const fn kind(self) -> Option<Kind> {
        Kind::from_code(self.kind_and_tag as u8 & ((1 << KIND_BITS) - 1))
    }

    /// Whether it is the head of this kind of note.
    pub const fn is_note_of(self, kind: Kind) -> bool {
        self.marker == NOTE && self.kind_and_tag % (1 << KIND_BITS) == kind as u16
    }

    /// The point that the record is about.
    pub const fn tag(self) -> usize {
        (self.kind_and_tag >> KIND_BITS) as usize
    }
}

/// A point's counters, as they stand before its next event. A last word of zero is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tally {
    /// The instance of the object that the point traces.
    pub instance: u32,
    /// The point's events for that instance, recorded or not.
    pub count: u32,
    /// The message numbers that went to other points. The next is `count + skipped`, or later.
    pub skipped: u32,
}

/// A line in one of the files of a point's [`Lines`](crate::tables::Lines).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LineNote {
    /// 0 for no line.
    pub line: u16,
    /// Which of the files.
    pub file: u8,
    /// Zero, and left out of the record.
    pub spare: u8,
}

impl LineNote {
    /// Its size in a record.
    pub const SIZE: usize = 3;
    /// No line.
    pub const NONE: Self = Self { line: 0, file: 0, spare: 0 };
}
