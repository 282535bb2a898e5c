//! Which values may be made, copied or changed behind a Rust program's back.

use ipcscope_model::types::{Field, Shape, Type};

/// A part of `ty` whose bytes cannot be made up or copied: an address, or one of unknown meaning.
pub fn unforgeable(ty: &Type) -> Option<&Type> {
    fn among(fields: &[Field]) -> Option<&Type> {
        fields.iter().find_map(|field| unforgeable(&field.ty))
    }
    match &ty.shape {
        Shape::Pointer => Some(ty),
        Shape::Opaque => (ty.size != 0).then_some(ty),
        Shape::Array { item, .. } => unforgeable(item),
        Shape::Struct(fields) | Shape::Tuple(fields) => among(fields),
        Shape::Variants { variants, .. } => variants.iter().find_map(|it| among(&it.fields)),
        _ => None,
    }
}

/// The `nanos` of Rust's `Duration`. Its layout says that it is any `u32`, but an enum around it
/// takes a billion or more for a tag.
pub(crate) fn nanoseconds(ty: &Type) -> Option<&Field> {
    let Shape::Struct(fields) = &ty.shape else { return None };
    let nanos = fields.iter().find(|field| field.name == "nanos" && field.ty.size == 4);
    nanos.filter(|_| ty.name == "Duration" && !ty.is_c)
}

/// Whether the byte at `offset` is part of a plain number in every value of `ty`, so that it may be
/// anything.
pub fn is_number_at(ty: &Type, offset: u32) -> bool {
    let covers = |it: &&Field| offset.checked_sub(it.offset).is_some_and(|at| at < it.size());
    let among = |fields: &[Field]| {
        let mut covering = fields.iter().filter(covers).peekable();
        covering.peek().is_some()
            && covering.all(|it| !it.overlaid && is_number_at(&it.ty, offset - it.offset))
    };
    match &ty.shape {
        _ if offset >= ty.size => false,
        Shape::Unsigned | Shape::Signed | Shape::Float => true,
        Shape::Array { item, .. } => is_number_at(item, offset % item.size),
        _ if nanoseconds(ty).is_some_and(|nanos| covers(&nanos)) => false,
        Shape::Struct(fields) | Shape::Tuple(fields) => among(fields),
        Shape::Variants { tag, variants } => {
            tag.is_none_or(|tag| !(tag.offset..tag.offset + tag.size).contains(&offset))
                && variants.iter().all(|variant| among(&variant.fields))
        }
        _ => false,
    }
}
