//! Where a ring lies.

mod spec;

use serde::{Deserialize, Serialize};

pub use self::spec::{parse_address, parse_number};

/// A link's shared memory. One that has been parsed lies within the address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Ring {
    /// Both directions of an rpmsg link.
    Rpmsg(Rpmsg),
    /// One direction of an icmsg link.
    Icmsg(Icmsg),
}

/// Two virtio rings that carry rpmsg.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rpmsg {
    /// The first carries messages to the host, and the second to the remote.
    pub vrings: [u32; 2],
    /// Of each ring. A power of two.
    pub entries: u32,
    /// Of each used ring.
    pub align: u32,
    /// The host's library.
    pub dialect: Dialect,
    /// Added to a descriptor's address, with wrapping, to give the probe's.
    pub offset: u32,
}

/// The library that set up an rpmsg link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// It fills both rings with buffers at the start, and has no `used_event`.
    RpmsgLite,
    /// It takes buffers for sending as it needs them, as Linux does.
    OpenAmp,
}

/// Zephyr's packet buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Icmsg {
    /// Where its read index is.
    pub base: u32,
    /// With its indexes.
    pub size: u32,
    /// How far the write index is from the read index.
    pub align: u32,
    /// Where its packets start, from `base`.
    pub data: u32,
}

impl Dialect {
    pub(crate) const ALL: [Self; 2] = [Self::RpmsgLite, Self::OpenAmp];

    fn name(self) -> &'static str {
        match self {
            Self::RpmsgLite => "rpmsg-lite",
            Self::OpenAmp => "openamp",
        }
    }
}

impl Rpmsg {
    pub(crate) const MAX_ENTRIES: u32 = 1 << 15;

    /// Where the used ring of the vring at `base` is.
    pub(crate) fn used_ring(&self, base: u32) -> u64 {
        let tail = if self.dialect == Dialect::RpmsgLite { 4 } else { 6 };
        (u64::from(base) + 18 * u64::from(self.entries) + tail).next_multiple_of(self.align.into())
    }

    /// Where the last entry of that used ring ends.
    pub(crate) fn end(&self, base: u32) -> u64 {
        self.used_ring(base) + 4 + 8 * u64::from(self.entries)
    }

    /// Whether `len` bytes at `start` have any in common with a vring.
    pub(crate) fn overlaps(&self, start: u64, len: u32) -> bool {
        let end = start + u64::from(len);
        self.vrings.iter().any(|&base| start < self.end(base) && u64::from(base) < end)
    }

    fn check(&self) -> Result<(), String> {
        let Self { vrings: [first, second], entries, align, .. } = *self;
        let (low, high) = (first.min(second), first.max(second));
        require(
            entries.is_power_of_two() && entries <= Self::MAX_ENTRIES,
            "`entries` must be a power of two, up to 32768",
        )?;
        require(align.is_power_of_two(), "`align` must be a power of two")?;
        require((first | second).is_multiple_of(2), "a vring's address must be even")?;
        require(self.end(high) < 1 << 32, "a vring would end beyond address 0xffffffff")?;
        require(
            self.end(low) <= high.into(),
            "the vrings overlap; check their addresses, `entries` and `align`",
        )
    }
}

impl Icmsg {
    const MAX_SIZE: u32 = 16 << 20;

    /// As Zephyr lays one out.
    pub fn new(base: u32, size: u32, align: u32) -> Self {
        let align = align.max(4);
        Self { base, size, align, data: align.saturating_add(4) }
    }

    fn check(&self) -> Result<(), String> {
        let Self { base, size, align, data } = *self;
        require(
            (base | size | align | data).is_multiple_of(4),
            "`base`, `size`, `align` and `data` must be multiples of 4",
        )?;
        require(data > align, "`data` must lie after the write index, which is at `align`")?;
        require(
            size.saturating_sub(data) >= 8,
            "`size` leaves no room for a packet; it includes the indexes",
        )?;
        require(size <= Self::MAX_SIZE, "`size` must be 16 MiB at most")?;
        require(base.checked_add(size - 1).is_some(), "it would end beyond address 0xffffffff")
    }
}

impl Ring {
    /// The address of each of its queues.
    pub fn addresses(&self) -> &[u32] {
        match self {
            Self::Rpmsg(rpmsg) => &rpmsg.vrings,
            Self::Icmsg(icmsg) => std::slice::from_ref(&icmsg.base),
        }
    }

    /// Itself, if its geometry is possible.
    pub fn checked(self) -> Result<Self, String> {
        match self {
            Self::Rpmsg(rpmsg) => rpmsg.check(),
            Self::Icmsg(icmsg) => icmsg.check(),
        }?;
        Ok(self)
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
