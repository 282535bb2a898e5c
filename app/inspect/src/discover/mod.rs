//! Finding rings that nobody has named. Each search takes time in proportion to the memory.

mod config;
mod packets;
mod table;
mod vrings;

use ipcscope_model::Memory;

use crate::{Dump, Located, Reader, Ring, Snapshot};

impl Snapshot {
    /// More than any chip has, and few enough that memory full of look-alikes is no burden.
    pub const MAX_RINGS: usize = 64;

    /// Adds the rings that the sections of the ELF called `name` describe, in a resource table or
    /// in Zephyr's configurations. A table is read again from the `target`, or else from its own
    /// memory, since the host fills in its addresses and its status.
    pub fn find_described(&mut self, sections: &Dump, name: &str, target: Option<&mut dyn Memory>) {
        let read = |memory: &mut Reader| {
            let linked = table::search(sections)
                .take(Self::MAX_RINGS)
                .filter_map(|device| device.locate(memory));
            Vec::from_iter(linked.chain(config::search(sections)).take(Self::MAX_RINGS))
        };
        let described = match target {
            Some(target) => self.copy(target, read),
            None => read(&mut Reader::new(&mut &self.memory)),
        };
        for located in described {
            self.add_ring(Located {
                evidence: format!("{} of {name}", located.evidence),
                ..located
            });
        }
    }

    /// Adds the rings that its own memory describes, or seems to hold.
    pub fn scan(&mut self) {
        let memory = &self.memory;
        let linked = table::search(memory)
            .take(Self::MAX_RINGS)
            .filter_map(|it| it.locate(&mut Reader::new(&mut { memory })));
        let described = linked.chain(config::search(memory));
        let surer = Vec::from_iter(described.chain(vrings::search(memory)).take(Self::MAX_RINGS));
        // The entries of a used ring can pass for packets.
        let is_in_vring = |packets: &Located| {
            let base = packets.ring.addresses()[0].into();
            surer.iter().any(|it| matches!(it.ring, Ring::Rpmsg(link) if link.overlaps(base, 1)))
        };
        let all =
            surer.iter().cloned().chain(packets::search(memory).filter(|it| !is_in_vring(it)));
        Vec::from_iter(all.take(Self::MAX_RINGS)).into_iter().for_each(|it| self.add_ring(it));
    }

    /// Adds a ring, unless one that is as sure is already known at its place.
    pub fn add_ring(&mut self, new: Located) {
        let addresses = new.ring.addresses();
        let is_same = |old: &Located| old.ring.addresses().iter().any(|it| addresses.contains(it));
        match self.rings.iter().position(is_same) {
            Some(place) if self.rings[place].sureness < new.sureness => {
                let old = &mut self.rings[place];
                let cursors =
                    if old.ring.addresses() == addresses { old.cursors } else { new.cursors };
                *old = Located { cursors, ..new };
            }
            None if self.rings.len() < Self::MAX_RINGS => self.rings.push(new),
            _ => {}
        }
    }
}

/// Each address in `memory` that is a multiple of `step` and whose first two words pass `may_start`.
fn starts(
    memory: &Dump,
    step: usize,
    may_start: impl Fn(u32, u32) -> bool + Copy,
) -> impl Iterator<Item = u32> {
    memory.regions().flat_map(move |(start, bytes)| {
        let mut offset = (start as usize).next_multiple_of(step) - start as usize;
        std::iter::from_fn(move || {
            while let Some(&pair) = bytes.get(offset..)?.first_chunk() {
                let (pair, here) = (u64::from_le_bytes(pair), offset);
                offset += step;
                if may_start(pair as u32, (pair >> 32) as u32) {
                    return Some(start + here as u32);
                }
            }
            None
        })
    })
}

/// The `N` words at `offset` from `address`.
fn words<const N: usize>(memory: &Dump, address: u32, offset: i64) -> Option<[u32; N]> {
    let address = u32::try_from(i64::from(address) + offset).ok()?;
    let words: &[[u8; 4]; N] = memory.onward(address).as_chunks().0.first_chunk()?;
    Some(words.map(u32::from_le_bytes))
}
