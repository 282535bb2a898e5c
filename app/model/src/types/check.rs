//! What a layout must satisfy, so that nothing which uses it can overrun, loop or blow up.

use std::sync::Arc;

use super::{Bits, Checked, Field, Layout, MAX_DEPTH, MAX_SIZE, Shape, Tag, Type};
use crate::printable;

/// The most scalars and compounds in one value, counting every member of a union.
const MAX_PARTS: u64 = 2 * MAX_SIZE as u64;
/// Longer names are cut.
const MAX_NAME: usize = 200;

/// Why a layout cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the type `{name}` {problem}")]
pub struct Unsound {
    name: String,
    problem: &'static str,
}

impl Type {
    /// Checks `layout`, which may come from a damaged file.
    pub fn new(mut layout: Layout) -> Result<Self, Unsound> {
        layout.tidy_names();
        let depth = 1 + layout.inner().map(|inner| inner.0.depth).max().unwrap_or(0);
        let sum = |fields: &[Field]| fields.iter().map(|field| field.ty.0.parts).sum::<u64>();
        let parts = 1 + match &layout.shape {
            Shape::Array { item, len } => item.0.parts.saturating_mul(len.unwrap_or(1).into()),
            Shape::Struct(fields) | Shape::Tuple(fields) => sum(fields),
            Shape::Variants { variants, .. } => {
                variants.iter().map(|variant| sum(&variant.fields)).max().unwrap_or(0)
            }
            _ => 0,
        }
        .min(u64::MAX - 1);
        let problem = if layout.size > MAX_SIZE {
            "is larger than 64 MiB"
        } else if depth > MAX_DEPTH {
            "nests more than 64 deep"
        } else if parts > MAX_PARTS.min(4096 + 1024 * u64::from(layout.size)) {
            "has far more parts than bytes"
        } else if !layout.fits() {
            "has a size that contradicts its parts"
        } else {
            return Ok(Self(Arc::new(Checked { layout, depth, parts })));
        };
        Err(Unsound { name: layout.name, problem })
    }
}

impl Layout {
    fn inner(&self) -> Box<dyn Iterator<Item = &Type> + '_> {
        match &self.shape {
            Shape::Array { item, .. } => Box::new([item].into_iter()),
            Shape::Struct(fields) | Shape::Tuple(fields) => {
                Box::new(fields.iter().map(|field| &field.ty))
            }
            Shape::Variants { variants, .. } => {
                Box::new(variants.iter().flat_map(|variant| &variant.fields).map(|field| &field.ty))
            }
            _ => Box::new([].into_iter()),
        }
    }

    fn tidy_names(&mut self) {
        let tidy = |name: &mut String| *name = printable(name).chars().take(MAX_NAME).collect();
        let tidy_all = |fields: &mut [Field]| fields.iter_mut().for_each(|it| tidy(&mut it.name));
        tidy(&mut self.name);
        match &mut self.shape {
            Shape::Struct(fields) | Shape::Tuple(fields) => tidy_all(fields),
            Shape::Enum { names, .. } => names.iter_mut().for_each(|(name, _)| tidy(name)),
            Shape::Variants { variants, .. } => variants.iter_mut().for_each(|variant| {
                tidy(&mut variant.name);
                tidy_all(&mut variant.fields);
            }),
            _ => {}
        }
    }

    fn fits(&self) -> bool {
        let within = |offset, len| u64::from(offset) + u64::from(len) <= u64::from(self.size);
        let holds = |field: &Field| {
            let is_sound = |bits: Bits| {
                let widest = 64.min(8 * field.ty.size);
                bits.shift < 8
                    && (1..=widest).contains(&bits.width.into())
                    && field.ty.is_integral()
            };
            field.bits.is_none_or(is_sound) && within(field.offset, field.size())
        };
        let is_word = |size| (1..=16).contains(&size);
        match &self.shape {
            Shape::Float => matches!(self.size, 4 | 8),
            Shape::Char => matches!(self.size, 1 | 4),
            Shape::Array { item, len: None } => self.size == 0 && item.size > 0,
            Shape::Array { item, len: Some(len) } => item.size.checked_mul(*len) == Some(self.size),
            Shape::Struct(fields) | Shape::Tuple(fields) => fields.iter().all(holds),
            Shape::Variants { tag, variants } => {
                let is_told = |tag: Tag| is_word(tag.size) && within(tag.offset, tag.size);
                tag.map_or(variants.len() <= 1, is_told)
                    && variants.iter().flat_map(|variant| &variant.fields).all(holds)
            }
            Shape::Opaque => true,
            _ => is_word(self.size),
        }
    }
}
