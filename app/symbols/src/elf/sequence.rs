//! The runs of a unit's table of lines.

use std::ops::Range;

use gimli::{LineInstruction, LineRow, Reader};

use crate::dwarf::{Bytes, Dwarf};

/// One run, which covers one section of an object file.
pub(super) struct Sequence {
    pub range: Range<u32>,
    /// The file and line of its first row.
    pub first: (u64, u64),
    /// Where it states addresses.
    pub slots: Vec<usize>,
}

/// As far as they can be read.
pub(super) fn sequences(dwarf: &Dwarf, unit: &gimli::Unit<Bytes>) -> Vec<Sequence> {
    let Some(mut program) = unit.line_program.clone() else { return Vec::new() };
    let header = program.header().clone();
    let (code, mut instructions) = (header.raw_program_buf(), header.instructions());
    let base = code.offset_from(gimli::Section::reader(&dwarf.debug_line));
    let (mut all, mut slots, mut first) = (Vec::new(), Vec::new(), None);
    let (mut row, mut searched) = (LineRow::new(&header), 0);
    while let Ok(Some(instruction)) = instructions.next_instruction(&header) {
        if let LineInstruction::SetAddress(address) = instruction {
            // gimli does not say where an instruction is, so this looks for its encoding.
            let encoded = [&[0, 5, 2], &(address as u32).to_le_bytes()[..]].concat();
            let mut windows = code.bytes()[searched..].windows(encoded.len());
            let Some(skipped) = windows.position(|bytes| bytes == encoded) else { break };
            searched += skipped + encoded.len();
            slots.push(base + searched - 4);
        }
        match row.execute(instruction, &mut program) {
            Ok(true) => {}
            Ok(false) => continue,
            Err(_) => break,
        }
        let here = (row.address() as u32, (row.file_index(), row.line().map_or(0, u64::from)));
        let (start, place) = *first.get_or_insert(here);
        if row.end_sequence() {
            all.push(Sequence {
                range: start..here.0,
                first: place,
                slots: std::mem::take(&mut slots),
            });
            first = None;
        }
        row.reset(&header);
    }
    all
}
