//! Type entries to layouts.

use std::collections::HashMap;

use gimli::{AttributeValue, Reader};
use ipcscope_model::types::{Layout, MAX_DEPTH, Shape, Type};

use super::outline::is_compound;
use super::units::{Entry, EntryId};
use super::{Error, Types};

/// Typedefs and qualifiers add entries but no depth to a layout.
const MAX_ENTRIES_DEEP: u32 = 3 * MAX_DEPTH;

/// Converts each entry once.
pub struct Converter<'a> {
    types: &'a Types,
    done: HashMap<EntryId, Type>,
    /// Where each type in `done` came from, by its layout's address.
    origins: HashMap<*const Layout, EntryId>,
    depth: u32,
}

impl<'a> Converter<'a> {
    pub fn new(types: &'a Types) -> Self {
        Self { types, done: HashMap::new(), origins: HashMap::new(), depth: 0 }
    }

    /// The type that `entry` has, or refers to.
    pub fn type_of(&mut self, entry: &Entry<'a>) -> Result<Type, Error> {
        self.convert(&entry.ty().ok_or_else(|| Error::lacking(entry, "type"))?)
    }

    pub fn convert(&mut self, entry: &Entry<'a>) -> Result<Type, Error> {
        if let Some(ty) = self.done.get(&entry.id()) {
            return Ok(ty.clone());
        }
        if self.depth == MAX_ENTRIES_DEEP {
            return Err(Error::Endless);
        }
        self.depth += 1;
        let ty = self.convert_anew(entry);
        self.depth -= 1;
        let ty = ty?;
        self.origins.insert(&raw const *ty, entry.id());
        self.done.insert(entry.id(), ty.clone());
        Ok(ty)
    }

    /// The entry that `ty` was converted from.
    pub fn origin(&self, ty: &Type) -> Option<Entry<'a>> {
        self.types.units.entry(*self.origins.get(&&raw const **ty)?)
    }

    fn convert_anew(&mut self, entry: &Entry<'a>) -> Result<Type, Error> {
        if let Some(elsewhere) = entry.follow(gimli::DW_AT_signature) {
            return self.convert(&elsewhere);
        }
        if entry.has(gimli::DW_AT_declaration) {
            return self.defined_elsewhere(entry);
        }
        match entry.tag() {
            gimli::DW_TAG_base_type => base(entry),
            gimli::DW_TAG_enumeration_type => self.enumeration(entry),
            gimli::DW_TAG_array_type => self.array(entry),
            tag if is_compound(tag) => self.compound(entry),
            gimli::DW_TAG_typedef => {
                let inner = Layout::clone(&*self.type_of(entry)?);
                Ok(Type::new(Layout { name: entry.name().unwrap_or(inner.name), ..inner })?)
            }
            gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type
            | gimli::DW_TAG_atomic_type => self.type_of(entry),
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => {
                let target = std::iter::successors(entry.ty(), Entry::ty).take(4);
                let target = || target.filter_map(|it| it.name()).next().unwrap_or("void".into());
                let name = entry.name().unwrap_or_else(|| format!("{} *", target()));
                make(entry, &name, entry.unit.raw().address_size().into(), Shape::Pointer)
            }
            _ => make(entry, &name(entry), size(entry)?, Shape::Opaque),
        }
    }

    /// A unit that only passes pointers to a type need not know its layout.
    fn defined_elsewhere(&mut self, declaration: &Entry<'a>) -> Result<Type, Error> {
        let name = declaration.name().ok_or_else(|| Error::lacking(declaration, "name"))?;
        let alike = self.types.definitions(&name).filter(|(_, it)| it.tag() == declaration.tag());
        self.only_one(&name, alike.collect())
    }

    /// The one type that all of `found` describe.
    pub fn only_one(&mut self, name: &str, found: Vec<(String, Entry<'a>)>) -> Result<Type, Error> {
        let mut distinct: Vec<(String, Type)> = Vec::new();
        for (qualified, entry) in found {
            let ty = self.convert(&entry)?;
            if distinct.iter().all(|(_, known)| *known != ty) {
                distinct.push((qualified, ty));
            }
        }
        match &distinct[..] {
            [] => Err(Error::Undefined(ipcscope_model::printable(name))),
            [(_, only)] => Ok(only.clone()),
            _ => Err(Error::ambiguous(name, distinct.iter().map(|(name, _)| &**name))),
        }
    }

    fn enumeration(&mut self, entry: &Entry<'a>) -> Result<Type, Error> {
        let enumerators: Vec<_> = entry.children_tagged(gimli::DW_TAG_enumerator).collect();
        let values = enumerators.iter().filter_map(|it| it.attribute(gimli::DW_AT_const_value));
        let (signed, size) = match entry.ty() {
            Some(base) => {
                let base = self.convert(&base)?;
                (base.is_signed(), size(entry).unwrap_or(base.size))
            }
            None => {
                let mut values = values.map(gimli::Attribute::raw_value);
                (values.any(|it| matches!(it, AttributeValue::Sdata(..0))), size(entry)?)
            }
        };
        let named = |enumerator: &Entry<'_>| {
            let value = enumerator.attribute(gimli::DW_AT_const_value)?;
            Some((enumerator.name()?, constant(value, false, size)?))
        };
        let names = enumerators.iter().filter_map(named).collect();
        make(entry, &name(entry), size, Shape::Enum { signed, names })
    }

    fn array(&mut self, entry: &Entry<'a>) -> Result<Type, Error> {
        let mut ty = self.type_of(entry)?;
        for range in
            entry.children_tagged(gimli::DW_TAG_subrange_type).collect::<Vec<_>>().iter().rev()
        {
            // An upper bound of -1 is that of an empty array.
            let bound =
                range.attribute(gimli::DW_AT_upper_bound).and_then(|it| constant(it, false, 4));
            let bound = bound.map(|bound| (bound as u32).wrapping_add(1));
            ty = array_of(ty, range.number(gimli::DW_AT_count).or(bound), !entry.unit.is_rust())?;
        }
        Ok(ty)
    }
}

fn base(entry: &Entry<'_>) -> Result<Type, Error> {
    let (name, size) = (name(entry), size(entry)?);
    let encoding = match entry.attribute(gimli::DW_AT_encoding).map(gimli::Attribute::value) {
        Some(AttributeValue::Encoding(encoding)) => encoding,
        _ => return Err(Error::lacking(entry, "encoding")),
    };
    let shape = match (encoding, size) {
        (_, 0) if name == "!" => Shape::Variants { tag: None, variants: Vec::new() },
        (_, 0) => Shape::Tuple(Vec::new()),
        (gimli::DW_ATE_boolean, _) => Shape::Bool,
        (gimli::DW_ATE_float, 4 | 8) => Shape::Float,
        (_, 1 | 4) if name == "char" => Shape::Char,
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, _) => Shape::Signed,
        (gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF, _) => {
            Shape::Unsigned
        }
        _ => Shape::Opaque,
    };
    make(entry, &name, size, shape)
}

/// With no `len`, it is flexible.
pub fn array_of(item: Type, len: Option<u32>, is_c: bool) -> Result<Type, Error> {
    let name = match len {
        _ if is_c => {
            let (base, inner) = item.name.split_at(item.name.find('[').unwrap_or(item.name.len()));
            format!("{base}[{}]{inner}", len.map(|len| len.to_string()).unwrap_or_default())
        }
        Some(len) => format!("[{item}; {len}]"),
        None => format!("[{item}]"),
    };
    let size = item.size.saturating_mul(len.unwrap_or(0));
    Ok(Type::new(Layout {
        name,
        size,
        is_c,
        may_be_unset: false,
        shape: Shape::Array { item, len },
    })?)
}

pub fn make(entry: &Entry<'_>, name: &str, size: u32, shape: Shape) -> Result<Type, Error> {
    Ok(Type::new(Layout {
        name: without_paths(name),
        size,
        is_c: !entry.unit.is_rust(),
        may_be_unset: false,
        shape,
    })?)
}

pub fn name(entry: &Entry<'_>) -> String {
    entry.name().unwrap_or_else(|| match entry.tag() {
        gimli::DW_TAG_union_type => "union".into(),
        gimli::DW_TAG_enumeration_type => "enum".into(),
        _ => "struct".into(),
    })
}

pub fn size(entry: &Entry<'_>) -> Result<u32, Error> {
    entry.number(gimli::DW_AT_byte_size).ok_or_else(|| Error::lacking(entry, "size"))
}

/// The bits of a constant in `size` bytes. The forms that do not say whether they are signed are
/// taken as `signed` says.
pub fn constant(
    value: &gimli::Attribute<crate::dwarf::Bytes>,
    signed: bool,
    size: u32,
) -> Option<u128> {
    let bits = match value.raw_value() {
        AttributeValue::Data16(bits) => bits,
        AttributeValue::Block(block) => {
            let bytes = block.to_slice().ok()?;
            bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
        }
        AttributeValue::Sdata(value) => i128::from(value).cast_unsigned(),
        AttributeValue::Udata(value) => value.into(),
        other if signed => i128::from(other.sdata_value()?).cast_unsigned(),
        other => other.udata_value()?.into(),
    };
    Some(bits & u128::MAX >> (128 - 8 * size.clamp(1, 16)))
}

/// `Option<Control>` for `core::option::Option<demo::Control>`.
pub fn without_paths(name: &str) -> String {
    let is_in_segment = |it: char| it.is_alphanumeric() || "_{}#.".contains(it);
    let mut pieces = name.rsplit("::");
    let last = pieces.next().unwrap_or_default();
    let mut kept: Vec<_> = pieces.map(|piece| piece.trim_end_matches(is_in_segment)).collect();
    kept.reverse();
    kept.concat() + last
}
