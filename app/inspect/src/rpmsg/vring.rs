//! One virtio ring as it lies in memory.

use crate::reader::{u16_at, u32_at};
use crate::{Dialect, Missing, Reader, Rpmsg};

/// The flag of a buffer that the remote may write.
pub(crate) const WRITABLE: u16 = 2;
pub(crate) const DESCRIPTOR_BYTES: u32 = 16;

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// It sets up the rings, and reads the first.
    Host,
    /// It reads the second.
    Remote,
}

impl Side {
    /// As reports have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Remote => "remote",
        }
    }

    pub(crate) fn peer(self) -> Self {
        match self {
            Self::Host => Self::Remote,
            Self::Remote => Self::Host,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Descriptor {
    pub address: u64,
    pub len: u32,
    pub flags: u16,
    pub next: u16,
}

impl Descriptor {
    pub fn of(bytes: &[u8; 16]) -> Self {
        Self {
            address: u64::from(u32_at(bytes, 0)) | u64::from(u32_at(bytes, 4)) << 32,
            len: u32_at(bytes, 8),
            flags: u16_at(bytes, 12),
            next: u16_at(bytes, 14),
        }
    }

    /// Whether the host has ever given it a buffer.
    pub fn has_buffer(&self) -> bool {
        self.address != 0 || self.len != 0
    }
}

/// The available ring or the used ring.
pub(crate) struct Track {
    pub name: &'static str,
    /// How many entries have been written, modulo 65536.
    pub index: u16,
    /// Descriptors' numbers, by slot.
    pub slots: Vec<u32>,
}

impl Track {
    /// The descriptors that it names, oldest first: all that were written, and `at_least` that many.
    pub fn history(&self, at_least: usize) -> Vec<u32> {
        let (entries, index) = (self.slots.len(), usize::from(self.index));
        // A small index has either just wrapped, or has not yet reached the other slots.
        let is_first_lap = self.slots.get(index..).is_some_and(|rest| {
            rest.iter().all(|&id| id == 0) || rest.iter().any(|&id| id as usize >= entries)
        });
        let written = if is_first_lap { index.max(at_least) } else { entries };
        (entries - written..entries).map(|place| self.slots[(index + place) % entries]).collect()
    }
}

pub(crate) struct Vring {
    pub descriptors: Vec<Descriptor>,
    /// Where its writer puts messages.
    pub sent: Track,
    /// Where its reader gives their buffers back.
    pub returned: Track,
    /// Whether buffers come to it only as they are first sent.
    pub is_lazy: bool,
}

impl Vring {
    /// The one that `reader` reads.
    pub fn read(memory: &mut Reader, link: &Rpmsg, reader: Side) -> Result<Self, Missing> {
        let (base, entries) = (link.vrings[reader as usize], link.entries);
        // The two indexes are read close together, for the sake of a ring that keeps moving.
        let used = memory.bytes(link.used_ring(base) as u32, 4 + 8 * entries)?;
        let available = memory.bytes(base + DESCRIPTOR_BYTES * entries, 4 + 2 * entries)?;
        let table = memory.bytes(base, DESCRIPTOR_BYTES * entries)?;
        let used = Track {
            name: "used",
            index: u16_at(&used, 2),
            slots: used[4..].chunks(8).map(|entry| u32_at(entry, 0)).collect(),
        };
        let available = Track {
            name: "available",
            index: u16_at(&available, 2),
            slots: available[4..].chunks(2).map(|entry| u16_at(entry, 0).into()).collect(),
        };
        let (sent, returned) =
            if reader == Side::Host { (used, available) } else { (available, used) };
        Ok(Self {
            descriptors: table.as_chunks().0.iter().map(Descriptor::of).collect(),
            sent,
            returned,
            is_lazy: reader == Side::Remote && link.dialect == Dialect::OpenAmp,
        })
    }

    /// The descriptors that have buffers, which are the first ones.
    pub fn pool(&self) -> &[Descriptor] {
        let last = self.descriptors.iter().rposition(Descriptor::has_buffer);
        &self.descriptors[..last.map_or(0, |last| last + 1)]
    }

    /// How many buffers the reader has not given back. Fewer than none, if it gave too many.
    pub fn outstanding(&self) -> i32 {
        let filled = if self.is_lazy { 0 } else { self.pool().len() as u16 };
        let count = self.sent.index.wrapping_add(filled).wrapping_sub(self.returned.index);
        // A ring of the greatest size may have all its 32768 out.
        if usize::from(count) == self.pool().len() { count.into() } else { (count as i16).into() }
    }
}
