//! The parts of an image that never change: its code and its constants.

use std::sync::Arc;

use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::layout::Identity;
use object::elf::{SHF_ALLOC, SHF_WRITE};
use object::{Object, ObjectSection, Section, SectionFlags};

use crate::elf::Scope;

/// The bytes compared in one transfer.
const COMPARED_BYTES: usize = 1024;

/// An image's read-only sections, by the address that they run at. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Constants(Arc<[(u32, Vec<u8>)]>);

impl Constants {
    pub(crate) fn of(file: &object::File<'_>, scope: &Scope) -> Self {
        let is_constant = |section: &Section<'_, '_>| match section.flags() {
            SectionFlags::Elf { sh_flags, .. } => {
                sh_flags as u32 & (SHF_ALLOC | SHF_WRITE) == SHF_ALLOC
            }
            _ => false,
        };
        let sections = file.sections().filter(is_constant).filter(|at| scope.has(at.index()));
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

    /// Whether the target's memory holds them, as `core` sees it. Of a large image, only about
    /// `most_bytes` are compared, from all over it.
    pub fn are_in(
        &self,
        memory: &mut impl Memory,
        core: usize,
        most_bytes: usize,
    ) -> Result<bool, LinkError> {
        let total: usize = self.0.iter().map(|(_, bytes)| bytes.len()).sum();
        let stride = total.div_ceil(most_bytes).max(1);
        let (mut compared, mut failure) = (false, None);
        for (start, bytes) in self.0.iter().filter(|(start, _)| start.is_multiple_of(4)) {
            for (index, piece) in bytes.chunks(COMPARED_BYTES).enumerate().step_by(stride) {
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
