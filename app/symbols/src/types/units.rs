//! Entries of the debug information, reached across units. A unit is parsed when it is first needed.

use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, DwAt, DwTag, Reader, UnitOffset, UnitType};

use super::outline::Outline;
use crate::dwarf::{Bytes, Dwarf, is_rust};
use crate::lines::file_name;

/// How many abstract origins and specifications are followed. Compilers chain two or three.
const MAX_ORIGINS: usize = 8;

pub struct Units {
    dwarf: Arc<Dwarf>,
    /// Those of `.debug_info` in order, then those of `.debug_types`.
    slots: Vec<Slot>,
}

struct Slot {
    header: gimli::UnitHeader<Bytes>,
    parsed: OnceLock<Option<Parsed>>,
    outline: OnceLock<Outline>,
}

struct Parsed {
    unit: gimli::Unit<Bytes>,
    is_rust: bool,
}

/// One compilation unit.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    units: &'a Units,
    index: usize,
    parsed: &'a Parsed,
}

/// A unit's index, and an offset in it.
pub type EntryId = (usize, UnitOffset);

/// One entry. What is damaged in it is absent.
#[derive(Clone)]
pub struct Entry<'a> {
    pub unit: Unit<'a>,
    raw: gimli::DebuggingInformationEntry<Bytes>,
}

impl Units {
    pub fn new(dwarf: Arc<Dwarf>) -> Self {
        let headers = dwarf.units().chain(dwarf.type_units()).map_while(Result::ok);
        let slot = |header| Slot { header, parsed: OnceLock::new(), outline: OnceLock::new() };
        Self { slots: headers.map(slot).collect(), dwarf }
    }

    pub fn all(&self) -> impl Iterator<Item = Unit<'_>> {
        (0..self.slots.len()).filter_map(|index| self.unit(index))
    }

    pub fn entry(&self, (index, offset): EntryId) -> Option<Entry<'_>> {
        self.unit(index)?.entry(offset)
    }

    fn unit(&self, index: usize) -> Option<Unit<'_>> {
        let slot = self.slots.get(index)?;
        let parsed = slot.parsed.get_or_init(|| {
            let unit = self.dwarf.unit(slot.header.clone()).ok()?;
            Some(Parsed { is_rust: is_rust(&unit), unit })
        });
        Some(Unit { units: self, index, parsed: parsed.as_ref()? })
    }

    fn at(&self, offset: gimli::DebugInfoOffset) -> Option<Entry<'_>> {
        let is_before =
            |slot: &Slot| slot.header.debug_info_offset().is_some_and(|at| at <= offset);
        let index = self.slots.partition_point(is_before).checked_sub(1)?;
        self.entry((index, offset.to_unit_offset(&self.slots[index].header)?))
    }

    fn signed(&self, wanted: gimli::DebugTypeSignature) -> Option<Entry<'_>> {
        self.entry(self.slots.iter().enumerate().find_map(|(index, slot)| {
            let UnitType::Type { type_signature, type_offset } = slot.header.type_() else {
                return None;
            };
            (type_signature == wanted).then_some((index, type_offset))
        })?)
    }
}

impl<'a> Unit<'a> {
    pub fn raw(self) -> gimli::UnitRef<'a, Bytes> {
        self.parsed.unit.unit_ref(&self.units.dwarf)
    }

    pub fn is_rust(self) -> bool {
        self.parsed.is_rust
    }

    pub fn outline(self) -> &'a Outline {
        self.units.slots[self.index].outline.get_or_init(|| Outline::of(self.raw()))
    }

    pub fn entry(self, offset: UnitOffset) -> Option<Entry<'a>> {
        Some(Entry { unit: self, raw: self.parsed.unit.entry(offset).ok()? })
    }

    pub fn has_code_at(self, address: u64) -> bool {
        let mut ranges = self.raw().unit_ranges().into_iter().flatten().map_while(Result::ok);
        ranges.any(|range| (range.begin & !1..range.end).contains(&address))
    }

    fn file_name(self) -> Option<String> {
        let path = self.parsed.unit.name.as_ref()?.to_string_lossy().ok()?;
        Some(file_name(&path).to_owned())
    }
}

impl<'a> Entry<'a> {
    pub fn id(&self) -> EntryId {
        (self.unit.index, self.raw.offset())
    }

    pub fn tag(&self) -> DwTag {
        self.raw.tag()
    }

    pub fn attribute(&self, name: DwAt) -> Option<&gimli::Attribute<Bytes>> {
        self.raw.attr(name)
    }

    pub fn has(&self, name: DwAt) -> bool {
        self.raw.has_attr(name)
    }

    pub fn number(&self, name: DwAt) -> Option<u32> {
        self.attribute(name)?.udata_value()?.try_into().ok()
    }

    /// The entry that the attribute `name` refers to.
    pub fn follow(&self, name: DwAt) -> Option<Self> {
        match self.raw.attr_value(name)? {
            AttributeValue::UnitRef(offset) => self.unit.entry(offset),
            AttributeValue::DebugInfoRef(offset) => self.unit.units.at(offset),
            AttributeValue::DebugTypesRef(signature) => self.unit.units.signed(signature),
            _ => None,
        }
    }

    /// Itself, then the entries that say what it leaves out.
    pub fn origins(&self) -> impl Iterator<Item = Self> + use<'a> {
        let origin = |entry: &Self| {
            let mut links = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification].into_iter();
            links.find_map(|link| entry.follow(link))
        };
        std::iter::successors(Some(self.clone()), origin).take(MAX_ORIGINS)
    }

    /// `None` for `void`.
    pub fn ty(&self) -> Option<Self> {
        self.origins().find_map(|entry| entry.follow(gimli::DW_AT_type))
    }

    pub fn name(&self) -> Option<String> {
        let name = self.unit.raw().attr_string(self.raw.attr_value(gimli::DW_AT_name)?).ok()?;
        Some(name.to_string_lossy().ok()?.into_owned())
    }

    /// The namespaces, types and functions that it is in, innermost first.
    pub fn scopes(&self) -> impl Iterator<Item = Self> + use<'a> {
        let unit = self.unit;
        unit.outline().around(self.raw.offset()).filter_map(move |offset| unit.entry(offset))
    }

    /// Its name after those of its scopes. In C, the outermost is its file.
    pub fn qualified_name(&self) -> Option<String> {
        let declared = self.origins().last()?;
        let mut parts = vec![self.origins().find_map(|entry| entry.name())?];
        parts
            .extend(declared.scopes().filter_map(|scope| scope.origins().find_map(|it| it.name())));
        parts.extend(declared.unit.file_name().filter(|_| !declared.unit.is_rust()));
        parts.reverse();
        Some(parts.join("::"))
    }

    pub fn children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        let Ok(mut tree) = self.unit.parsed.unit.entries_tree(Some(self.raw.offset())) else {
            return children;
        };
        let Ok(mut nodes) = tree.root().map(|root| root.children()) else { return children };
        while let Ok(Some(node)) = nodes.next() {
            children.push(Self { unit: self.unit, raw: node.entry().clone() });
        }
        children
    }

    pub fn children_tagged(&self, tag: DwTag) -> impl Iterator<Item = Self> + use<'a> {
        self.children().into_iter().filter(move |child| child.tag() == tag)
    }
}
