//! What the host can tell a running agent: tunings, breakpoints and faults.
//!
//! All of them end with the lease of the reader that gave them.

use bytemuck::{Pod, Zeroable};

use crate::vocabulary::Class;

/// The empty function that the agent calls, with its number, when a [`Breakpoint`] holds.
pub const BREAK_SYMBOL: &str = "_ipcscope_break";

/// The most objects that a core holds a [`Tuning`] for.
pub const MAX_TUNINGS: usize = 32;
/// The most [`Breakpoint`]s that a core holds.
pub const MAX_BREAKPOINTS: usize = 4;
/// The most [`Test`]s in each.
pub const MAX_TESTS: usize = 4;
/// The most [`Arming`]s that wait on a core.
pub const MAX_FAULTS: usize = 8;

/// How one object is traced, in place of what the firmware asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tuning {
    /// The object's [`Class`].
    pub class: u8,
    /// [`Tuning::MUTES`] and the other flags below. With none, the firmware decides again.
    pub flags: u8,
    /// How many bytes of each message to record, with [`Tuning::CAPTURES`].
    pub bytes: u16,
}

impl Tuning {
    /// Its events are counted but left out.
    pub const MUTES: u8 = 1;
    /// `bytes` replaces the firmware's capture.
    pub const CAPTURES: u8 = 2;
    /// Each put and each get comes with a [`Checksum`].
    pub const CHECKSUMS: u8 = 4;
    /// It changes nothing, but keeps the object from its class's tuning.
    pub const EXEMPTS: u8 = 8;

    /// In `class`, with the key 0: it is for every object of that class that has no tuning of its
    /// own, whenever that is made. A core's sleep goes with its tasks.
    pub const WHOLE_CLASS: u8 = 0x80;
}

/// The 32-bit FNV-1a hash of a message. A change to any one byte changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checksum(pub u32);

impl Checksum {
    /// That of no bytes.
    pub const EMPTY: Self = Self(0x811c_9dc5);

    /// That of the same bytes, followed by `more`.
    #[inline]
    pub fn and(self, more: &[u8]) -> Self {
        let mix = |sum: u32, &byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self(more.iter().fold(self.0, mix))
    }
}

/// The start of a message breakpoint. Its [`Test`]s follow, and must all hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Breakpoint {
    /// Below [`MAX_BREAKPOINTS`]. It replaces any other with this number.
    pub number: u8,
    /// [`Breakpoint::PUT`], [`Breakpoint::GET`], both, or 0 to clear it.
    pub ops: u8,
    /// Zero.
    pub spare: u16,
}

impl Breakpoint {
    /// It stops puts.
    pub const PUT: u8 = 1;
    /// It stops gets.
    pub const GET: u8 = 2;
}

codes! {
    /// The outcomes of a comparison that pass it: 1 for less, 2 for equal and 4 for greater.
    Comparison {
        /// `<`
        Less = 1,
        /// `==`
        Equal = 2,
        /// `<=`
        AtMost = 3,
        /// `>`
        Greater = 4,
        /// `!=`
        Unequal = 5,
        /// `>=`
        AtLeast = 6,
    }
}

/// Compares a little-endian integer in a message with a constant. It fails on a message that is
/// too short to hold the integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Test {
    /// Where the integer starts.
    pub offset: u16,
    /// Its bytes, from 1 to 8.
    pub width: u8,
    /// A [`Comparison`], plus [`Test::SIGNED`].
    pub how: u8,
    /// The constant's 64 bits, low word first.
    pub value: [u32; 2],
}

impl Test {
    /// The integer and the constant are in two's complement.
    pub const SIGNED: u8 = 0x80;

    /// `None` unless `width` is from 1 to 8, and `value` fits 64 bits of that signedness.
    pub fn new(
        offset: u16,
        width: u8,
        is_signed: bool,
        comparison: Comparison,
        value: i128,
    ) -> Option<Self> {
        let (bits, sign) = match is_signed {
            true => (i64::try_from(value).ok()?.cast_unsigned(), Self::SIGNED),
            false => (u64::try_from(value).ok()?, 0),
        };
        let (how, value) = (comparison as u8 | sign, crate::tables::split(bits));
        (1..=8).contains(&width).then_some(Self { offset, width, how, value })
    }

    /// Whether it holds for the message's bytes from [`Test::offset`] on.
    #[inline]
    pub fn holds(&self, bytes: &[u8]) -> bool {
        let Some(bytes @ [.., last]) = bytes.get(..self.width.into()) else { return false };
        let is_signed = self.how & Self::SIGNED != 0;
        let above = if is_signed && last.cast_signed() < 0 { u64::MAX } else { 0 };
        let integer = bytes.iter().rfold(above, |high, &byte| high << 8 | u64::from(byte));
        let bias = u64::from(is_signed) << 63;
        let order = (integer ^ bias).cmp(&(crate::tables::join(self.value) ^ bias));
        self.how >> (order as i8 + 1) & 1 != 0
    }
}

/// Something that the host has the firmware's IPC layer get wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Fault {
    /// A put succeeds, but its message never arrives.
    Drop,
    /// A message arrives late.
    Delay {
        /// By how much, up to [`Fault::MAX_MICROS`].
        micros: u32,
    },
    /// A message arrives twice.
    Duplicate,
    /// One byte of a message changes on its way.
    Corrupt {
        /// Which.
        offset: u16,
        /// The bits that are inverted.
        mask: u8,
    },
    /// A channel's reader is not signalled.
    Swallow,
    /// An alloc fails as if its pool were empty.
    Starve,
}

impl Fault {
    /// The longest delay.
    pub const MAX_MICROS: u32 = u32::MAX >> Self::KIND_BITS;

    const KIND_BITS: u32 = 4;

    /// Its kind in the low four bits, and its details above.
    #[inline]
    pub const fn to_word(self) -> u32 {
        let (kind, details) = match self {
            Self::Drop => (1, 0),
            Self::Delay { micros } => (2, micros),
            Self::Duplicate => (3, 0),
            Self::Corrupt { offset, mask } => (4, (offset as u32) << 8 | mask as u32),
            Self::Swallow => (5, 0),
            Self::Starve => (6, 0),
        };
        details << Self::KIND_BITS | kind
    }

    /// `None` for a kind that this version does not know.
    #[inline]
    pub const fn from_word(word: u32) -> Option<Self> {
        let details = word >> Self::KIND_BITS;
        Some(match word % (1 << Self::KIND_BITS) {
            1 => Self::Drop,
            2 => Self::Delay { micros: details },
            3 => Self::Duplicate,
            4 => Self::Corrupt { offset: (details >> 8) as u16, mask: details as u8 },
            5 => Self::Swallow,
            6 => Self::Starve,
            _ => return None,
        })
    }

    /// Whether the two differ in nothing but their details.
    #[inline]
    pub fn is_like(self, other: Self) -> bool {
        core::mem::discriminant(&self) == core::mem::discriminant(&other)
    }

    /// What it strikes.
    #[inline]
    pub const fn class(self) -> Class {
        if matches!(self, Self::Starve) { Class::Pool } else { Class::Channel }
    }
}

/// A [`Fault`], and how often it is to strike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Arming {
    /// See [`Fault::to_word`].
    pub fault: u32,
    /// 0 takes back the object's waiting faults of that kind.
    pub times: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checksum_is_fnv_1a_however_the_bytes_are_divided() {
        assert_eq!(Checksum::EMPTY.and(b"foo").and(b"bar"), Checksum(0xbf9c_f968));
    }

    #[test]
    fn a_test_compares_as_rust_does() {
        use Comparison::*;
        let edges = [i64::MIN, -32_769, -129, -128, -1, 0, 1, 127, 128, 255, 1 << 32, i64::MAX];
        for (bits, constant) in edges.iter().flat_map(|&a| edges.map(|b| (a, b))) {
            for (width, is_signed) in (1..=8).flat_map(|width| [(width, false), (width, true)]) {
                let unused = 64 - 8 * width;
                let (integer, constant): (i128, i128) = match is_signed {
                    true => ((bits << unused >> unused).into(), constant.into()),
                    false => (((bits << unused) as u64 >> unused).into(), (constant as u64).into()),
                };
                for (comparison, expected) in [
                    (Less, integer < constant),
                    (Equal, integer == constant),
                    (AtMost, integer <= constant),
                    (Greater, integer > constant),
                    (Unequal, integer != constant),
                    (AtLeast, integer >= constant),
                ] {
                    let test = Test::new(0, width, is_signed, comparison, constant).unwrap();
                    assert_eq!(test.holds(&bits.to_le_bytes()), expected, "{test:?} on {bits}");
                    assert!(!test.holds(&bits.to_le_bytes()[..usize::from(width) - 1]));
                }
            }
        }
    }
}
