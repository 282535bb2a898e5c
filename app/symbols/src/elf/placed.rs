//! The functions and statics that the debug information gives an address.

use gimli::{AttributeValue, Operation, Reader, SectionId, UnitOffset, UnitRef, constants as dw};

use crate::dwarf::{Bytes, Dwarf};

type Entry = gimli::DebuggingInformationEntry<Bytes>;

/// How many declarations are followed in search of a name. Compilers make at most two.
const MAX_ORIGINS: usize = 4;

pub(crate) struct Placed {
    /// As the linker knows it.
    pub name: Option<String>,
    /// The outermost namespace around it, which in Rust is its crate.
    pub namespace: Option<String>,
    pub address: u32,
    /// A function's length. A static has none.
    pub len: Option<u32>,
    /// Its file's number in the unit, and its line.
    pub declared: Option<(u64, u64)>,
    /// Where its address is stored.
    pub slot: (SectionId, usize),
}

/// The units that can be read.
pub(crate) fn units(dwarf: &Dwarf) -> impl Iterator<Item = gimli::Unit<Bytes>> {
    dwarf.units().map_while(Result::ok).filter_map(|header| dwarf.unit(header).ok())
}

impl Placed {
    /// As far as `unit` can be read.
    pub fn all(unit: UnitRef<'_, Bytes>) -> Vec<Self> {
        let (mut all, mut namespace, mut entries) = (Vec::new(), None, unit.entries());
        while let Ok(Some(entry)) = entries.next_dfs() {
            if entry.depth() == 1 {
                let name = entry.attr_value(dw::DW_AT_name);
                let name = name.filter(|_| entry.tag() == dw::DW_TAG_namespace);
                namespace = name.and_then(|name| text(unit, name));
            }
            let found = match entry.tag() {
                dw::DW_TAG_subprogram => function(unit, entry),
                dw::DW_TAG_variable => variable(unit, entry),
                _ => None,
            };
            let Some((address, slot)) = found else { continue };
            let find = |name| inherited(unit, entry, name);
            let number = |name| match find(name)? {
                AttributeValue::FileIndex(index) => Some(index),
                value => value.udata_value(),
            };
            let len = match entry.attr_value(dw::DW_AT_high_pc) {
                Some(AttributeValue::Addr(end)) => end.checked_sub(address),
                other => other.and_then(|len| len.udata_value()),
            };
            let name = find(dw::DW_AT_linkage_name).or_else(|| find(dw::DW_AT_name));
            all.push(Self {
                name: name.and_then(|name| text(unit, name)),
                namespace: namespace.clone(),
                // An assembler leaves in the bit that marks Thumb code.
                address: address as u32 & !u32::from(len.is_some()),
                len: len.map(|len| len as u32),
                declared: number(dw::DW_AT_decl_file).zip(number(dw::DW_AT_decl_line)),
                slot,
            });
        }
        all
    }
}

type Found = Option<(u64, (SectionId, usize))>;

fn function(unit: UnitRef<'_, Bytes>, entry: &Entry) -> Found {
    match entry.attr_value(dw::DW_AT_low_pc)? {
        AttributeValue::Addr(address) => Some((address, in_entry(unit, entry, dw::DW_AT_low_pc)?)),
        AttributeValue::DebugAddrIndex(index) => indexed(unit, index),
        _ => None,
    }
}

fn variable(unit: UnitRef<'_, Bytes>, entry: &Entry) -> Found {
    let expression = entry.attr_value(dw::DW_AT_location)?.exprloc_value()?;
    let start = expression.0.offset_from(gimli::Section::reader(&unit.dwarf.debug_info));
    match expression.operations(unit.encoding()).next().ok()?? {
        Operation::Address { address } => Some((address, (SectionId::DebugInfo, start + 1))),
        Operation::AddressIndex { index } => indexed(unit, index),
        _ => None,
    }
}

fn indexed(unit: UnitRef<'_, Bytes>, index: gimli::DebugAddrIndex) -> Found {
    Some((unit.address(index).ok()?, (SectionId::DebugAddr, unit.addr_base.0 + 4 * index.0)))
}

/// Where the value of one of an entry's attributes is stored.
fn in_entry(unit: UnitRef<'_, Bytes>, entry: &Entry, name: dw::DwAt) -> Option<(SectionId, usize)> {
    let mut raw = unit.entries_raw(Some(entry.offset())).ok()?;
    let attributes = raw.read_abbreviation().ok()??.attributes();
    raw.skip_attributes(&attributes[..attributes.iter().position(|at| at.name() == name)?]).ok()?;
    Some((SectionId::DebugInfo, raw.next_offset().to_debug_info_offset(&unit.header)?.0))
}

/// An attribute of `entry`, or of the declaration that it completes.
fn inherited(
    unit: UnitRef<'_, Bytes>,
    entry: &Entry,
    name: dw::DwAt,
) -> Option<AttributeValue<Bytes>> {
    let origin = |entry: &Entry| -> Option<UnitOffset> {
        let origin = entry.attr_value(dw::DW_AT_abstract_origin);
        match origin.or_else(|| entry.attr_value(dw::DW_AT_specification))? {
            AttributeValue::UnitRef(offset) => Some(offset),
            _ => None,
        }
    };
    let chain = std::iter::successors(Some(entry.clone()), |entry| unit.entry(origin(entry)?).ok());
    chain.take(MAX_ORIGINS).find_map(|entry| entry.attr_value(name))
}

fn text(unit: UnitRef<'_, Bytes>, value: AttributeValue<Bytes>) -> Option<String> {
    Some(unit.attr_string(value).ok()?.to_string_lossy().ok()?.into_owned())
}
