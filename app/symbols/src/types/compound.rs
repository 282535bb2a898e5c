//! Structs, unions, and Rust's enums with data.

use gimli::Operation;
use ipcscope_model::types::{Bits, Field, Layout, Shape, Tag, Type, Variant};

use super::Error;
use super::convert::{Converter, array_of, constant, make, name, size};
use super::units::Entry;

/// The most fields of one type, with those of its anonymous members.
const MAX_FIELDS: usize = 1 << 16;

/// The types of Rust's `core` that are shown as what they hold.
const WRAPPERS: [&str; 8] = [
    "Cell",
    "UnsafeCell",
    "SyncUnsafeCell",
    "MaybeUninit",
    "MaybeDangling",
    "ManuallyDrop",
    "NonNull",
    "NonZero",
];

impl<'a> Converter<'a> {
    pub fn compound(&mut self, entry: &Entry<'a>) -> Result<Type, Error> {
        let (name, size) = (name(entry), size(entry)?);
        if let Some(part) = entry.children_tagged(gimli::DW_TAG_variant_part).next() {
            return make(entry, &name, size, self.variants(&part)?);
        }
        let mut fields = self.fields(entry, 0)?;
        if !entry.unit.is_rust() {
            // Before C99, an empty array at the end stood for a flexible one.
            if let Some(last) = fields.last_mut()
                && let Shape::Array { item, len: Some(0) } = &last.ty.shape
                && item.size > 0
            {
                last.ty = array_of(item.clone(), None, true)?;
            }
        } else if name.starts_with('(') {
            return make(entry, &name, size, Shape::Tuple(fields));
        } else if let Some(inner) = unwrapped(entry, &name, &fields).filter(|it| it.size == size) {
            return Ok(Type::new(inner)?);
        }
        make(entry, &name, size, Shape::Struct(fields))
    }

    /// Those of an anonymous member or a base class are its own.
    fn fields(&mut self, entry: &Entry<'a>, base: u32) -> Result<Vec<Field>, Error> {
        let overlaid = entry.tag() == gimli::DW_TAG_union_type;
        let is_stored = |child: &Entry<'_>| {
            matches!(child.tag(), gimli::DW_TAG_member | gimli::DW_TAG_inheritance)
                && !child.has(gimli::DW_AT_declaration)
        };
        let mut fields = Vec::new();
        for member in entry.children().into_iter().filter(is_stored) {
            let ty = self.type_of(&member)?;
            let (offset, bits) =
                place(&member, &ty).ok_or_else(|| Error::lacking(&member, "place"))?;
            let offset = offset.saturating_add(base);
            match (member.name(), &ty.shape) {
                (Some(name), _) => {
                    let position = name.strip_prefix("__").filter(|it| it.parse::<u32>().is_ok());
                    let name = position.filter(|_| entry.unit.is_rust()).unwrap_or(&name).into();
                    fields.push(Field { name, offset, bits, overlaid, ty });
                }
                (None, Shape::Struct(inner)) => fields.extend(inner.iter().map(|field| Field {
                    offset: offset.saturating_add(field.offset),
                    overlaid: overlaid || field.overlaid,
                    ..field.clone()
                })),
                // A bit-field that only pads.
                (None, _) => {}
            }
            if fields.len() > MAX_FIELDS {
                return Err(Error::Endless);
            }
        }
        Ok(fields)
    }

    fn variants(&mut self, part: &Entry<'a>) -> Result<Shape, Error> {
        let tag = match part.follow(gimli::DW_AT_discr) {
            Some(member) => {
                let ty = self.type_of(&member)?;
                let offset = location(&member).ok_or_else(|| Error::lacking(&member, "place"))?;
                Some((Tag { offset, size: ty.size }, ty.is_signed()))
            }
            None => None,
        };
        let mut variants = Vec::new();
        for variant in part.children_tagged(gimli::DW_TAG_variant) {
            let member = variant.children_tagged(gimli::DW_TAG_member).next();
            let parts = member.and_then(|it| Some((it.name()?, it.ty()?, location(&it)?)));
            let (name, body, offset) = parts.ok_or_else(|| Error::lacking(&variant, "fields"))?;
            let fields = self.fields(&body, offset)?;
            let value = variant.attribute(gimli::DW_AT_discr_value).zip(tag);
            let tag = value.and_then(|(value, (tag, signed))| constant(value, signed, tag.size));
            // A variant that cannot exist is given neither room nor a tag of its own.
            if fields.iter().all(|field| can_exist(&field.ty)) {
                variants.push(Variant { name, tag, fields });
            }
        }
        Ok(Shape::Variants { tag: tag.map(|(tag, _)| tag), variants })
    }
}

/// What one of `core`'s wrappers holds.
fn unwrapped(entry: &Entry<'_>, name: &str, fields: &[Field]) -> Option<Layout> {
    let [.., Field { ty, .. }] = fields else { return None };
    let bare = name.split('<').next()?;
    let scopes: Vec<_> = entry.scopes().filter_map(|scope| scope.name()).collect();
    let is_wrapper = WRAPPERS.contains(&bare)
        || scopes.iter().any(|scope| matches!(&**scope, "atomic" | "niche_types"));
    let inner = Layout::clone(ty);
    (is_wrapper && scopes.last()? == "core").then(|| match name {
        "AtomicBool" | "Atomic<bool>" => {
            Layout { name: "bool".into(), shape: Shape::Bool, ..inner }
        }
        _ if bare == "NonZero" && matches!(inner.shape, Shape::Signed | Shape::Unsigned) => {
            Layout { name: name.into(), shape: Shape::NonZero { signed: ty.is_signed() }, ..inner }
        }
        _ if bare == "MaybeUninit" => Layout { may_be_unset: true, ..inner },
        _ => inner,
    })
}

fn can_exist(ty: &Type) -> bool {
    match &ty.shape {
        Shape::Variants { variants, .. } => !variants.is_empty(),
        Shape::Array { item, len } => *len == Some(0) || can_exist(item),
        Shape::Struct(fields) | Shape::Tuple(fields) => {
            fields.iter().all(|field| field.overlaid || can_exist(&field.ty))
        }
        _ => true,
    }
}

/// A member's first byte, and its bits if it is a bit-field.
fn place(member: &Entry<'_>, ty: &Type) -> Option<(u32, Option<Bits>)> {
    let offset = location(member)?;
    let Some(width) = member.number(gimli::DW_AT_bit_size) else { return Some((offset, None)) };
    let first = match member.attribute(gimli::DW_AT_bit_offset) {
        // The older form counts down from the top of a word, which a packed field may overhang.
        Some(from_top) => {
            let word = member.number(gimli::DW_AT_byte_size).unwrap_or(ty.size);
            let from_top = i64::from(constant(from_top, false, 4)? as i32);
            8 * (i64::from(offset) + i64::from(word)) - from_top - i64::from(width)
        }
        None => {
            8 * i64::from(offset)
                + i64::from(member.number(gimli::DW_AT_data_bit_offset).unwrap_or(0))
        }
    };
    let bits = Bits { shift: (first & 7) as u8, width: width.try_into().ok()? };
    Some(((first >> 3).try_into().ok()?, Some(bits)))
}

/// A member of a union has none, and is at its start.
fn location(member: &Entry<'_>) -> Option<u32> {
    let Some(location) = member.attribute(gimli::DW_AT_data_member_location) else {
        return Some(0);
    };
    let offset = location.udata_value().or_else(|| {
        match location.exprloc_value()?.operations(member.unit.raw().encoding()).next() {
            Ok(Some(Operation::PlusConstant { value })) => Some(value),
            _ => None,
        }
    });
    offset?.try_into().ok()
}
