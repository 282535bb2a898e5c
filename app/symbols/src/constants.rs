//! The parts of an image that never change: its code and its constants.

use std::sync::Arc;

use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::layout::Identity;

use crate::elf::Area;

/// The bytes compared in one transfer.
const COMPARED_BYTES: usize = 1024;

/// An image's read-only sections. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Constants(Arc<[Section]>);

#[derive(Debug)]
struct Section {
    start: u32,
    /// Code that runs in a core's own RAM is there only once that core has copied it.
    copied_from: Option<u32>,
    bytes: Vec<u8>,
}

impl Constants {
    pub(crate) fn of(file: &object::File<'_>) -> Self {
        let section = |area: Area<'_>| Section {
            start: area.range.start,
            copied_from: area.copied_from(),
            bytes: area.bytes.to_vec(),
        };
        Self(Area::all(file).into_iter().filter(|area| !area.is_writable).map(section).collect())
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
        memory: &mut impl Memory,
        core: usize,
        most_bytes: usize,
    ) -> Result<bool, LinkError> {
        let total: usize = self.0.iter().map(|section| section.bytes.len()).sum();
        let stride = total.div_ceil(most_bytes).max(1);
        let (mut compared, mut failure) = (false, None);
        for Section { start, copied_from, bytes } in self.0.iter() {
            let start = copied_from.unwrap_or(*start);
            let pieces = bytes.chunks(COMPARED_BYTES).enumerate().step_by(stride);
            for (index, piece) in pieces.filter(|_| start.is_multiple_of(4)) {
                let mut found = vec![0; piece.len() / 4];
                match memory.read(
                    core,
                    start.wrapping_add((COMPARED_BYTES * index) as u32),
                    &mut found,
                ) {
                    Ok(()) if !words(piece).eq(found) => return Ok(false),
                    Ok(()) => compared = true,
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
