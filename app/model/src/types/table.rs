//! A type as it is recorded: each of its layouts once, inner ones first, and its own last.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Checked, Field, Layout, Shape, Type, Variant};
use crate::sparse::sparse;

/// A layout refers only to earlier ones, so there can be no cycle.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Table(Vec<Layout<usize>>);

sparse!(Table);

#[derive(Default)]
struct Builder {
    seen: HashMap<*const Checked, usize>,
    /// Each with its place in the table.
    layouts: HashMap<Layout<usize>, usize>,
}

impl Builder {
    fn add(&mut self, ty: &Type) -> usize {
        if let Some(&index) = self.seen.get(&Arc::as_ptr(&ty.0)) {
            return index;
        }
        let Ok(layout) = ty.map(|inner| Ok::<_, Infallible>(self.add(inner)));
        let next = self.layouts.len();
        let index = *self.layouts.entry(layout).or_insert(next);
        self.seen.insert(Arc::as_ptr(&ty.0), index);
        index
    }
}

impl From<Type> for Table {
    fn from(ty: Type) -> Self {
        let mut builder = Builder::default();
        builder.add(&ty);
        let mut layouts = Vec::from_iter(builder.layouts);
        layouts.sort_unstable_by_key(|&(_, index)| index);
        Self(layouts.into_iter().map(|(layout, _)| layout).collect())
    }
}

impl TryFrom<Table> for Type {
    type Error = String;

    fn try_from(table: Table) -> Result<Self, String> {
        let mut types: Vec<Self> = Vec::new();
        for layout in table.0 {
            let layout = layout.map(|&at| types.get(at).cloned().ok_or("a type is missing"))?;
            types.push(Self::new(layout).map_err(|unsound| unsound.to_string())?);
        }
        Ok(types.pop().ok_or("a type is empty")?)
    }
}

impl<T> Layout<T> {
    fn map<U, E>(&self, mut change: impl FnMut(&T) -> Result<U, E>) -> Result<Layout<U>, E> {
        let mut all = |fields: &[Field<T>]| -> Result<Vec<_>, E> {
            let one = |&Field { ref name, offset, bits, overlaid, ref ty }| {
                Ok(Field { name: name.clone(), offset, bits, overlaid, ty: change(ty)? })
            };
            fields.iter().map(one).collect()
        };
        let shape = match &self.shape {
            Shape::Unsigned => Shape::Unsigned,
            Shape::Signed => Shape::Signed,
            &Shape::NonZero { signed } => Shape::NonZero { signed },
            Shape::Float => Shape::Float,
            Shape::Bool => Shape::Bool,
            Shape::Char => Shape::Char,
            Shape::Pointer => Shape::Pointer,
            Shape::Opaque => Shape::Opaque,
            Shape::Enum { signed, names } => Shape::Enum { signed: *signed, names: names.clone() },
            Shape::Array { item, len } => Shape::Array { item: change(item)?, len: *len },
            Shape::Struct(fields) => Shape::Struct(all(fields)?),
            Shape::Tuple(fields) => Shape::Tuple(all(fields)?),
            Shape::Variants { tag, variants } => {
                let one = |Variant { name, tag, fields }: &Variant<T>| {
                    Ok(Variant { name: name.clone(), tag: *tag, fields: all(fields)? })
                };
                let variants = variants.iter().map(one).collect::<Result<_, E>>()?;
                Shape::Variants { tag: *tag, variants }
            }
        };
        let Self { size, is_c, may_be_unset, .. } = *self;
        Ok(Layout { name: self.name.clone(), size, is_c, may_be_unset, shape })
    }
}
