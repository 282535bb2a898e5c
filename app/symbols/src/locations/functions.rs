//! Each copy of each function, inlined or not.

use std::collections::HashSet;
use std::ops::Range;

use gimli::{AttributeValue, DebuggingInformationEntry, Reader, UnitRef};

use super::name::plain;
use super::statements::{Files, Statement, is_live};
use crate::Elf;
use crate::dwarf::Bytes;

/// How many entries may lead from a copy to its name. More can only be a cycle.
const MAX_HOPS: usize = 8;

type Entry = DebuggingInformationEntry<Bytes>;
type Unit<'a> = UnitRef<'a, Bytes>;

pub(super) struct Instance {
    /// Empty if it is not known.
    pub name: String,
    pub entry: u32,
    ranges: Vec<Range<u32>>,
    /// The index of the instance that it is inlined into.
    pub caller: Option<usize>,
    /// The line that it is inlined at.
    pub call: Option<Statement>,
}

impl Instance {
    pub fn contains(&self, address: u32) -> bool {
        self.ranges.iter().any(|range| range.contains(&address))
    }
}

/// Adds those of `unit`. After link-time optimisation, their names may be in any of `units`.
pub(super) fn read(
    unit: Unit<'_>,
    units: &[Unit<'_>],
    files: &Files,
    all: &mut Vec<Instance>,
) -> gimli::Result<()> {
    // The depth and the index of each instance that the entry lies in.
    let mut around: Vec<(isize, usize)> = Vec::new();
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        around.truncate(around.partition_point(|(depth, _)| *depth < entry.depth()));
        let caller = match (entry.tag(), around.last()) {
            (gimli::DW_TAG_subprogram, _) => None,
            (gimli::DW_TAG_inlined_subroutine, Some(&(_, caller))) => Some(caller),
            _ => continue,
        };
        let ranges = ranges(unit, entry)?;
        let Some(first) = ranges.first() else { continue };
        let stated = entry.attr_value(gimli::DW_AT_entry_pc);
        let stated = stated.and_then(|value| unit.attr_address(value).ok()?);
        let address = stated.map_or(first.start, |address| address as u32);
        let name = plain(&name(unit, units, entry, MAX_HOPS).unwrap_or_default());
        let call = call(entry, files, address);
        around.push((entry.depth(), all.len()));
        all.push(Instance { name, entry: address, ranges, caller, call });
    }
    Ok(())
}

/// Adds functions that have no debug information, or that share their code with another.
pub(super) fn add_symbols(elf: &Elf, all: &mut Vec<Instance>) {
    let known: HashSet<_> = all.iter().map(|it| (it.entry, it.name.clone())).collect();
    for symbol in elf.symbols().iter().filter(|symbol| symbol.is_function) {
        let (entry, name) = (symbol.address, plain(&symbol.demangled()));
        if !known.contains(&(entry, name.clone())) {
            // With no ranges, no line is taken to be in it.
            all.push(Instance { name, entry, ranges: Vec::new(), caller: None, call: None });
        }
    }
}

fn ranges(unit: Unit<'_>, entry: &Entry) -> gimli::Result<Vec<Range<u32>>> {
    let (mut all, mut ranges) = (Vec::new(), unit.die_ranges(entry)?);
    while let Some(range) = ranges.next()? {
        if is_live(range.begin) && range.begin < range.end {
            all.push(range.begin as u32..range.end as u32);
        }
    }
    Ok(all)
}

fn call(entry: &Entry, files: &Files, address: u32) -> Option<Statement> {
    let AttributeValue::FileIndex(file) = entry.attr_value(gimli::DW_AT_call_file)? else {
        return None;
    };
    let line = entry.attr_value(gimli::DW_AT_call_line)?.udata_value()? as u32;
    Some(Statement { address, file: *files.get(&file)?, line, ends_prologue: false })
}

/// The linker's name says more than the source's, and a copy may have neither of its own.
fn name(unit: Unit<'_>, units: &[Unit<'_>], entry: &Entry, hops: usize) -> Option<String> {
    let text = |attribute| {
        let text = unit.attr_string(entry.attr_value(attribute)?).ok()?;
        Some(addr2line::demangle_auto(text.to_string_lossy().ok()?, None).into_owned())
    };
    let inherited = || {
        let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
        let (unit, offset) =
            match origin.or_else(|| entry.attr_value(gimli::DW_AT_specification))? {
                AttributeValue::UnitRef(offset) => (unit, offset),
                AttributeValue::DebugInfoRef(offset) => units
                    .iter()
                    .find_map(|unit| Some((*unit, offset.to_unit_offset(&unit.header)?)))?,
                _ => return None,
            };
        name(unit, units, &unit.entry(offset).ok()?, hops.checked_sub(1)?)
    };
    text(gimli::DW_AT_linkage_name).or_else(inherited).or_else(|| text(gimli::DW_AT_name))
}
