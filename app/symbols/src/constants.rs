//! The parts of an image that never change: its code and its constants.

use std::sync::Arc;

use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::layout::Identity;
use object::{Object, ObjectSection, SectionKind};

/// The words compared in one transfer.
const COMPARED_WORDS: usize = 256;

/// An image's read-only sections, by the address that they run at. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Constants(Arc<[(u32, Vec<u8>)]>);

impl Constants {
    pub(crate) fn of(file: &object::File<'_>) -> Self {
        use SectionKind::{ReadOnlyData, ReadOnlyString, Text};
        let sections = file
            .sections()
            .filter(|section| matches!(section.kind(), Text | ReadOnlyData | ReadOnlyString));
        Self(
            sections
                .filter_map(|section| {
                    Some((section.address() as u32, section.data().ok()?.to_vec()))
                })
                .collect(),
        )
    }

    pub(crate) fn get(&self, address: u32, len: u32) -> Option<&[u8]> {
        self.0.iter().find_map(|(start, bytes)| {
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

    /// Whether the target's memory holds them, as `core` sees it.
    pub fn are_in(&self, memory: &mut impl Memory, core: usize) -> Result<bool, LinkError> {
        for (start, bytes) in self.0.iter().filter(|(start, _)| start.is_multiple_of(4)) {
            for (index, piece) in bytes.chunks(4 * COMPARED_WORDS).enumerate() {
                let mut found = vec![0; piece.len() / 4];
                memory.read(
                    core,
                    start.wrapping_add((4 * COMPARED_WORDS * index) as u32),
                    &mut found,
                )?;
                if !words(piece).eq(found) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}
