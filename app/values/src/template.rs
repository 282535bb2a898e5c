//! Valid values to start editing from.

use ipcscope_model::types::{Field, Shape, Type, Variant};

use crate::Value;

/// The text of a plain value of `ty`: zeros, and each enum's first variant.
pub fn template(ty: &Type) -> String {
    Value::new(ty, &plain(ty)).to_string()
}

/// Likewise, with `variant` active.
pub(crate) fn variant_template(ty: &Type, variant: &Variant) -> String {
    let mut bytes = vec![0; ty.size as usize];
    fill_variant(ty, variant, &mut bytes);
    Value::new(ty, &bytes).to_string()
}

pub(crate) fn plain(ty: &Type) -> Vec<u8> {
    let mut bytes = vec![0; ty.size as usize];
    fill(ty, &mut bytes);
    bytes
}

/// Makes zeros a valid value. In C they are one already.
fn fill(ty: &Type, bytes: &mut [u8]) {
    match &ty.shape {
        _ if ty.is_c || ty.size == 0 => {}
        Shape::NonZero { .. } => bytes[0] = 1,
        Shape::Enum { names, .. } => put(names.first().map_or(0, |first| first.1), ty.size, bytes),
        Shape::Array { item, .. } => {
            let items = bytes[..ty.size as usize].chunks_mut(item.size as usize);
            items.for_each(|bytes| fill(item, bytes));
        }
        Shape::Struct(fields) | Shape::Tuple(fields) => fill_fields(fields, bytes),
        Shape::Variants { variants, .. } => {
            variants.iter().take(1).for_each(|first| fill_variant(ty, first, bytes));
        }
        _ => {}
    }
}

fn fill_variant(ty: &Type, variant: &Variant, bytes: &mut [u8]) {
    fill_fields(&variant.fields, bytes);
    if let (Shape::Variants { tag: Some(tag), .. }, Some(value)) = (&ty.shape, variant.tag) {
        put(value, tag.size, &mut bytes[tag.offset as usize..]);
    }
}

fn fill_fields(fields: &[Field], bytes: &mut [u8]) {
    for field in fields.iter().filter(|field| !field.overlaid && field.bits.is_none()) {
        fill(&field.ty, &mut bytes[field.offset as usize..]);
    }
}

fn put(value: u128, size: u32, bytes: &mut [u8]) {
    bytes[..size as usize].copy_from_slice(&value.to_le_bytes()[..size as usize]);
}
