//! Where a unit's functions, statics and types are, from one quick pass that reads no names.

use gimli::{AttributeValue, Operation, UnitOffset, UnitRef};

use crate::dwarf::Bytes;

/// How many enclosing scopes make up a name.
const MAX_SCOPES: usize = 32;

#[derive(Default)]
pub struct Outline {
    /// With the address of each.
    pub functions: Vec<(u64, UnitOffset)>,
    /// The variables that outlive calls, and where each is.
    pub statics: Vec<(Storage, UnitOffset)>,
    /// Those that can have a name.
    pub types: Vec<UnitOffset>,
    /// By their start.
    scopes: Vec<Scope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    At(u32),
    /// The optimiser has split it up, narrowed it or removed it.
    Changed,
}

struct Scope {
    start: UnitOffset,
    end: UnitOffset,
    parent: Option<usize>,
}

impl Outline {
    /// It ends where the unit is damaged.
    pub fn of(unit: UnitRef<'_, Bytes>) -> Self {
        let mut outline = Self::default();
        _ = outline.scan(unit);
        outline
    }

    fn scan(&mut self, unit: UnitRef<'_, Bytes>) -> gimli::Result<()> {
        let mut entries = unit.entries_raw(None)?;
        // The depth of each open scope, its index, and whether it is in a function.
        let mut open: Vec<(isize, usize, bool)> = Vec::new();
        while !entries.is_empty() {
            let (offset, depth) = (entries.next_offset(), entries.next_depth());
            while let Some((_, index, _)) = open.pop_if(|(opened, ..)| *opened >= depth) {
                self.scopes[index].end = offset;
            }
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            let (tag, attributes) = (abbreviation.tag(), abbreviation.attributes());
            let is_local = open.last().is_some_and(|&(.., is_local)| is_local);
            let mut read = |name| -> gimli::Result<_> {
                let Some(index) = attributes.iter().position(|it| it.name() == name) else {
                    return entries.skip_attributes(attributes).map(|()| None);
                };
                entries.skip_attributes(&attributes[..index])?;
                let value = entries.read_attribute(attributes[index])?.value();
                entries.skip_attributes(&attributes[index + 1..]).map(|()| Some(value))
            };
            match tag {
                gimli::DW_TAG_subprogram => {
                    let start = read(gimli::DW_AT_low_pc)?;
                    let start = start.and_then(|start| unit.attr_address(start).ok()?);
                    self.functions.extend(start.map(|start| (start & !1, offset)));
                }
                gimli::DW_TAG_variable => {
                    let storage = read(gimli::DW_AT_location)?.and_then(|at| storage(unit, at));
                    let storage = storage.or(Some(Storage::Changed).filter(|_| !is_local));
                    // A local variable may hold the address of a static.
                    let storage = storage.filter(|&it| !is_local || it != Storage::Changed);
                    self.statics.extend(storage.map(|storage| (storage, offset)));
                }
                _ => entries.skip_attributes(attributes)?,
            }
            let is_compound = is_compound(tag);
            if is_compound || is_simple_type(tag) {
                self.types.push(offset);
            }
            let is_function = tag == gimli::DW_TAG_subprogram;
            if abbreviation.has_children()
                && (is_compound || is_function || tag == gimli::DW_TAG_namespace)
            {
                let parent = open.last().map(|&(_, index, _)| index);
                open.push((depth, self.scopes.len(), is_local || is_function));
                self.scopes.push(Scope { start: offset, end: UnitOffset(usize::MAX), parent });
            }
        }
        Ok(())
    }

    /// The scopes that the entry at `offset` is in, innermost first.
    pub fn around(&self, offset: UnitOffset) -> impl Iterator<Item = UnitOffset> {
        let latest = self.scopes.partition_point(|scope| scope.start < offset).checked_sub(1);
        let chain = std::iter::successors(latest, |&index| self.scopes[index].parent);
        let scopes = chain.take(2 * MAX_SCOPES).map(|index| &self.scopes[index]);
        scopes.filter(move |scope| offset < scope.end).map(|scope| scope.start).take(MAX_SCOPES)
    }
}

pub fn is_compound(tag: gimli::DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type | gimli::DW_TAG_class_type
    )
}

fn is_simple_type(tag: gimli::DwTag) -> bool {
    matches!(tag, gimli::DW_TAG_base_type | gimli::DW_TAG_enumeration_type | gimli::DW_TAG_typedef)
}

/// `None` for a place on the stack or in a register.
fn storage(unit: UnitRef<'_, Bytes>, location: AttributeValue<Bytes>) -> Option<Storage> {
    let mut operations = location.exprloc_value()?.operations(unit.encoding());
    let base = match operations.next().ok()?? {
        Operation::Address { address } => address,
        Operation::AddressIndex { index } => unit.address(index).ok()?,
        _ => return None,
    };
    // Statics that the optimiser has merged lie at offsets from one symbol.
    let offset = match (operations.next().ok()?, operations.next().ok()?) {
        (None, _) => 0,
        (Some(Operation::PlusConstant { value }), None) => value,
        _ => return Some(Storage::Changed),
    };
    // What the linker has left out lies at 0, and what is another core's at the very end.
    let address = u32::try_from(base.checked_add(offset)?).ok();
    let is_here = !matches!(base, 0 | 0xffff_fffe..);
    Some(address.filter(|_| is_here).map_or(Storage::Changed, Storage::At))
}
