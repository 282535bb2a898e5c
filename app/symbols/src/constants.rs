//! The parts of an image that never change: its code, its constants, and the initial values
//! that its start-up copies.

use std::sync::Arc;

use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::layout::Identity;

use crate::elf::Area;

/// The bytes compared in one transfer.
const COMPARED_BYTES: usize = 1024;

/// An image's read-only sections. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Constants(Arc<[Section]>);

#[derive(Clone, Debug)]
struct Section {
    start: u32,
    /// Code that runs in a core's own RAM is there only once that core has copied it.
    copied_from: Option<u32>,
    bytes: Vec<u8>,
}

impl Section {
    /// What lies before and after `len` bytes at `address`.
    fn without(&self, address: u32, len: u32) -> impl Iterator<Item = Self> {
        let offset = |at: u32| (at.saturating_sub(self.start) as usize).min(self.bytes.len());
        let parts = [0..offset(address), offset(address.saturating_add(len))..self.bytes.len()];
        parts.into_iter().filter(|part| !part.is_empty()).map(|part| Self {
            start: self.start.wrapping_add(part.start as u32),
            copied_from: self.copied_from.map(|from| from.wrapping_add(part.start as u32)),
            bytes: self.bytes[part].to_vec(),
        })
    }
}

impl Constants {
    pub(crate) fn of(file: &object::File<'_>) -> Self {
        let section = |area: Area<'_>| {
            let (start, copied_from) = match area.is_writable {
                true => (area.copied_from()?, None),
                false => (area.range.start, area.copied_from()),
            };
            Some(Section { start, copied_from, bytes: area.bytes.to_vec() })
        };
        Self(Area::all(file).into_iter().filter_map(section).collect())
    }

    /// The parts that `identity`'s digest does not cover.
    pub fn beyond(&self, identity: &Identity) -> Self {
        let without = |sections: Vec<Section>, &[address, len]: &[u32; 2]| {
            sections.iter().flat_map(|section| section.without(address, len)).collect()
        };
        Self(identity.ranges.iter().fold(self.0.to_vec(), without).into())
    }

    /// The parts that it does cover, if it is of this image, and else all.
    pub fn within(&self, identity: &Identity) -> Self {
        let section = |&[start, len]: &[u32; 2]| {
            Some(Section { start, copied_from: None, bytes: self.get(start, len)?.to_vec() })
        };
        match self.have_identity(identity) {
            true => Self(identity.ranges.iter().filter_map(section).collect()),
            false => self.clone(),
        }
    }

    pub(crate) fn get(&self, address: u32, len: u32) -> Option<&[u8]> {
        self.0.iter().find_map(|Section { start, bytes, .. }| {
            bytes.get(address.checked_sub(*start)? as usize..)?.get(..len as usize)
        })
    }

    /// Whether an agent that states `identity` was built into this image.
    pub fn have_identity(&self, identity: &Identity) -> bool {
        let ranges = identity.ranges.iter().filter(|[_, len]| *len != 0);
        let bytes: Option<Vec<_>> = ranges.map(|&[address, len]| self.get(address, len)).collect();
        bytes.is_some_and(|bytes| {
            Identity::digest(bytes.into_iter().flat_map(words)) == identity.digest
        })
    }

    /// Whether the target's memory holds them, as `core` sees it. Of a large image, only about
    /// `most_bytes` are compared, from all over it.
    pub fn are_in(
        &self,
        memory: &mut (impl Memory + ?Sized),
        core: usize,
        most_bytes: usize,
    ) -> Result<bool, LinkError> {
        let total: usize = self.0.iter().map(|section| section.bytes.len()).sum();
        let stride = total.div_ceil(most_bytes).max(1);
        let (mut compared, mut failure) = (false, None);
        for Section { start, copied_from, bytes } in self.0.iter() {
            let start = copied_from.unwrap_or(*start);
            let pieces = bytes.chunks(COMPARED_BYTES).enumerate().step_by(stride);
            for (index, piece) in pieces {
                let address = start.wrapping_add((COMPARED_BYTES * index) as u32);
                match memory.read_bytes(core, address, piece.len() as u32) {
                    Ok(found) if found != piece => return Ok(false),
                    Ok(_) => compared = true,
                    // Such as code in a core's private memory.
                    Err(error) => failure = Some(error),
                }
            }
        }
        failure.filter(|_| !compared).map_or(Ok(true), Err)
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}
