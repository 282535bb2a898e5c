//! Turns ELF files into work for probe-rs's loader.
//!
//! probe-rs reads an ELF only once it has a session, and opening one halts every core. This way a
//! wrong file is refused before the target is touched.

use std::ops::Range;

use ipcscope_model::Architecture;
use object::elf::PT_LOAD;
use object::read::elf::{ElfFile32, ProgramHeader};
use object::{Endianness, Object, ObjectSection};
use probe_rs::Target;
use probe_rs::config::MemoryRegion;
use probe_rs::flashing::FlashLoader;

use crate::{Error, chip};

/// All that is to be loaded, known to fit the chip.
pub(crate) struct Images {
    pub loader: FlashLoader,
    /// The first image's vector table, or on RISC-V its entry point, if that lies in RAM where a
    /// reset would not find it.
    pub ram_start: Option<u32>,
}

impl Images {
    pub fn new(target: &Target, elfs: &[&[u8]]) -> Result<Self, Error> {
        let first = elfs.first().ok_or(Error::NoImage)?;
        let architecture = chip::architecture(target);
        check_architecture(&target.name, architecture, elfs)?;
        let mut loader = target.flash_loader();
        let mut taken: Vec<(usize, Range<u64>)> = Vec::new();
        for (image, elf) in (1..).zip(elfs) {
            let segments = segments(elf).map_err(|cause| Error::BadImage { image, cause })?;
            for (address, data) in segments {
                let range = address..address + data.len() as u64;
                let overlaps = |other: &Range<u64>| other.start < range.end && address < other.end;
                if let Some((first, other)) = taken.iter().find(|(_, other)| overlaps(other)) {
                    let address = address.max(other.start);
                    if *first == image {
                        let cause = format!(
                            "two of its sections are loaded at {address:#010x}; give each core's a load address of its own with AT"
                        );
                        return Err(Error::BadImage { image, cause });
                    }
                    return Err(Error::ImagesOverlap { first: *first, second: image, address });
                }
                if loader.add_data(address, data).is_err() {
                    let chip = target.name.clone();
                    let memory =
                        target.memory_map.iter().map(MemoryRegion::address_range).collect();
                    return Err(Error::ImageDoesNotFit { image, range, chip, memory });
                }
                taken.push((image, range));
            }
        }
        let start = start(first, architecture);
        let ram = start.and_then(|start| target.memory_region_by_address(start)?.as_ram_region());
        if let Some(boot) = ram.filter(|ram| ram.is_boot_memory()).map(|ram| ram.range.start)
            && !taken.iter().any(|(_, range)| range.contains(&boot))
            && architecture == Architecture::Riscv
        {
            let cause =
                format!("it has no code at {boot:#010x}, where the harts start; link it there");
            return Err(Error::BadImage { image: 1, cause });
        }
        let ram_start = start.filter(|_| ram.is_some_and(|ram| !ram.is_boot_memory()));
        Ok(Self { loader, ram_start: ram_start.map(|address| address as u32) })
    }
}

/// What is no ELF file at all is left for others to complain of.
pub(crate) fn check_architecture(
    chip: &str,
    architecture: Architecture,
    elfs: &[&[u8]],
) -> Result<(), Error> {
    for (image, elf) in (1..).zip(elfs) {
        let built_for = match object::File::parse(*elf).map(|file| file.architecture()) {
            Err(_) => continue,
            Ok(object::Architecture::Arm) => Architecture::Arm.to_string(),
            Ok(object::Architecture::Riscv32) => Architecture::Riscv.to_string(),
            Ok(other) => format!("{other:?}"),
        };
        if built_for != architecture.to_string() {
            let (chip, found) = (chip.to_owned(), architecture);
            return Err(Error::WrongArchitecture { image, built_for, chip, found });
        }
    }
    Ok(())
}

/// The load address and contents of each segment.
pub(crate) fn segments(bytes: &[u8]) -> Result<Vec<(u64, &[u8])>, String> {
    const WRONG_KIND: &str = "it is not a 32-bit ELF file; build it for the chip's target";
    let elf = ElfFile32::<Endianness>::parse(bytes).map_err(|e| format!("{WRONG_KIND} ({e})"))?;
    let endian = elf.endian();
    let mut segments = Vec::new();
    for header in elf.elf_program_headers() {
        // Linkers make a segment of the file's own headers, which holds no section.
        let (offset, size) = header.file_range(endian);
        let mut sections = elf.sections().filter_map(|section| section.file_range());
        let holds_a_section =
            sections.any(|(start, length)| length > 0 && (offset..offset + size).contains(&start));
        if header.p_type(endian) == PT_LOAD && holds_a_section {
            let data = header.data(endian, bytes);
            let data = data.map_err(|()| "it is cut short; build it again")?;
            segments.push((header.p_paddr(endian).into(), data));
        }
    }
    if segments.is_empty() {
        return Err("it holds no code; check that it was linked with its linker script".to_owned());
    }
    Ok(segments)
}

fn start(bytes: &[u8], architecture: Architecture) -> Option<u64> {
    let elf = ElfFile32::<Endianness>::parse(bytes).ok()?;
    if architecture == Architecture::Riscv {
        return Some(elf.entry());
    }
    let names = [".vector_table", ".CPU0.vector_table"];
    Some(names.into_iter().find_map(|name| elf.section_by_name(name))?.address())
}
