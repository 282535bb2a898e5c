//! One core's view of an ELF that has `.CPUn.` sections: a copy that looks as if it had been linked
//! for that core alone, so that nothing which reads it need know of the others.
//!
//! Another core's section stays in view, since any core may reach it, unless it is in that core's
//! local memory: it, or a section next to it, shares addresses with some other section.

use std::collections::HashSet;
use std::ops::Range;

use object::elf::{STV_DEFAULT, STV_PROTECTED, SectionHeader32, Sym32};
use object::read::elf::FileHeader;
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, SectionIndex, SymbolKind, SymbolSection, pod,
};

use super::area::Area;
use super::cpus::{Owners, split_name};

/// Sections that are no further apart than this lie in one memory.
const MAX_PADDING: u32 = 256;

pub(super) struct View {
    pub bytes: Vec<u8>,
    /// Where the debug information may describe what is only another core's.
    pub contested: Vec<Range<u32>>,
}

impl View {
    /// With `is_one_program`, the cores were compiled together, and reach each other's private statics.
    pub fn new(
        file: &object::File<'_>,
        owners: &Owners,
        cpu: u8,
        is_one_program: bool,
    ) -> Option<Self> {
        let object::File::Elf32(elf) = file else { return None };
        let is_foreign = |section| owners.of_section(section).is_some_and(|owner| owner != cpu);
        let areas = Area::all(file);
        let (contested, apart) = divide(&areas, is_foreign);
        let private = apart.iter().filter(|area| area.is_writable && !is_one_program);
        let contested = contested.iter().chain(private).map(|area| area.range.clone()).collect();
        let apart: HashSet<SectionIndex> = apart.iter().map(|area| area.index).collect();

        let (mut bytes, endian) = (elf.data().to_vec(), elf.endian());
        let headers = bytes.get_mut(elf.elf_header().e_shoff(endian) as usize..)?;
        let count = elf.elf_section_table().len();
        let (headers, _) =
            pod::slice_from_bytes_mut::<SectionHeader32<Endianness>>(headers, count).ok()?;
        for (section, header) in file.sections().zip(headers.iter_mut().skip(1)) {
            let name = section.name().unwrap_or_default();
            if !is_foreign(section.index()) {
                let prefix = name.len() - split_name(name).1.len();
                header.sh_name.set(endian, header.sh_name.get(endian).wrapping_add(prefix as u32));
            } else if !apart.contains(&section.index()) {
                pod::bytes_of_mut(header).fill(0);
            }
        }

        let (mut foreign, mut own, mut latest) = (Vec::new(), Vec::new(), None);
        for symbol in file.symbols() {
            // Local symbols are listed by object file, which tells whose a plain number such as
            // `_stack_start` is, if each core's program has its own.
            latest = owners.of_symbol(&symbol).or(latest);
            let is_number = symbol.section() == SymbolSection::Absolute && symbol.is_local();
            let owner =
                if is_number && !is_one_program { latest } else { owners.of_symbol(&symbol) };
            if owner.is_some_and(|owner| owner != cpu) { &mut foreign } else { &mut own }
                .push(symbol);
        }
        let own: HashSet<_> = own.iter().map(|symbol| symbol.name_bytes().ok()).collect();
        let is_in_view = |symbol: &object::Symbol<'_, '_>| {
            symbol.section_index().is_none_or(|section| apart.contains(&section))
                && !own.contains(&symbol.name_bytes().ok())
                && (is_one_program || symbol.kind() != SymbolKind::Data || is_exported(symbol))
        };
        let (start, len) =
            file.section_by_index(elf.elf_symbol_table().section()).ok()?.file_range()?;
        let table = bytes.get_mut(start as usize..)?.get_mut(..len as usize)?;
        let table = pod::slice_from_all_bytes_mut::<Sym32<Endianness>>(table).ok()?;
        for symbol in foreign.iter().filter(|symbol| !is_in_view(symbol)) {
            *table.get_mut(symbol.index().0)? = Sym32::default();
        }
        Some(Self { bytes, contested })
    }
}

/// Other cores' sections: those in their local memory, and the rest.
fn divide<'a>(
    areas: &'a [Area<'a>],
    is_foreign: impl Fn(SectionIndex) -> bool,
) -> (Vec<&'a Area<'a>>, Vec<&'a Area<'a>>) {
    let mut foreign: Vec<_> = areas.iter().filter(|area| is_foreign(area.index)).collect();
    foreign.sort_by_key(|area| area.range.start);
    let is_shared = |area: &&Area<'_>| {
        areas.iter().any(|other| other.index != area.index && other.overlaps(area))
    };
    let (mut local, mut rest) = (Vec::new(), Vec::new());
    for run in
        foreign.chunk_by(|one, next| next.range.start <= one.range.end.saturating_add(MAX_PADDING))
    {
        if run.iter().any(is_shared) { &mut local } else { &mut rest }.extend(run);
    }
    (local, rest)
}

/// Whether another image can link to it.
pub(crate) fn is_exported(symbol: &object::Symbol<'_, '_>) -> bool {
    symbol.is_global() && !is_hidden(symbol)
}

/// Whether it has been kept from other images, and not just from other source files.
pub(crate) fn is_hidden(symbol: &object::Symbol<'_, '_>) -> bool {
    !matches!(symbol.flags().elf_visibility(), Some(STV_DEFAULT | STV_PROTECTED))
}
