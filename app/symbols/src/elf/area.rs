//! The sections that take memory.

use std::ops::Range;

use object::elf::{PT_LOAD, SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE};
use object::read::elf::ProgramHeader;
use object::{Object, ObjectSection, SectionFlags, SectionIndex};

/// One section that takes memory.
pub(crate) struct Area<'a> {
    pub index: SectionIndex,
    pub name: &'a str,
    /// Where it is at run time.
    pub range: Range<u32>,
    /// Where its bytes are loaded, if it has any.
    pub load_address: Option<u32>,
    pub bytes: &'a [u8],
    pub is_writable: bool,
    pub is_code: bool,
}

impl<'a> Area<'a> {
    pub fn all(file: &object::File<'a>) -> Vec<Self> {
        let area = |section: object::Section<'a, '_>| {
            let SectionFlags::Elf { sh_flags, .. } = section.flags() else { return None };
            let (start, flags) = (section.address() as u32, sh_flags as u32);
            (flags & SHF_ALLOC != 0 && section.size() != 0).then(|| Self {
                index: section.index(),
                name: section.name().unwrap_or_default(),
                range: start..start.saturating_add(section.size() as u32),
                load_address: section.file_range().map(|(at, _)| loaded(file, at).unwrap_or(start)),
                bytes: section.data().unwrap_or_default(),
                is_writable: flags & SHF_WRITE != 0,
                is_code: flags & SHF_EXECINSTR != 0,
            })
        };
        file.sections().filter_map(area).collect()
    }

    /// Where the firmware copies it from, if it does.
    pub fn copied_from(&self) -> Option<u32> {
        self.load_address.filter(|address| *address != self.range.start)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.range.start < other.range.end && other.range.start < self.range.end
    }
}

/// Where the byte at `offset` of the file is loaded.
fn loaded(file: &object::File<'_>, offset: u64) -> Option<u32> {
    let object::File::Elf32(elf) = file else { return None };
    let endian = elf.endian();
    let mut loads = elf.elf_program_headers().iter().filter(|at| at.p_type(endian) == PT_LOAD);
    loads.find_map(|segment| {
        let (start, len) = segment.file_range(endian);
        let inside = offset.checked_sub(start).filter(|inside| *inside < len)?;
        segment.p_paddr(endian).checked_add(inside as u32)
    })
}
