//! Whether a type has bytes that a move is free to change.

use ipcscope_model::types::{Shape, Type};

/// Whether every byte of every value of `ty` is a part of that value.
pub(super) fn is_dense(ty: &Type) -> bool {
    match &ty.shape {
        _ if ty.may_be_unset => ty.size == 0,
        Shape::Array { item, len } => len.is_some() && (ty.size == 0 || is_dense(item)),
        Shape::Struct(fields) | Shape::Tuple(fields) => {
            fields.iter().map(|it| u64::from(it.ty.size)).sum::<u64>() == u64::from(ty.size)
                && fields.iter().all(|it| !it.overlaid && it.bits.is_none() && is_dense(&it.ty))
        }
        Shape::Variants { .. } | Shape::Opaque => ty.size == 0,
        _ => true,
    }
}
