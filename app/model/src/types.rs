//! The layouts of the firmware's types. They are recorded as JSON, so renaming anything here changes
//! the recording's format.

mod table;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::printable;

/// The largest type, in bytes.
pub const MAX_SIZE: u32 = 64 << 20;
/// How deeply types may nest.
pub const MAX_DEPTH: u32 = 64;
/// The most scalars and compounds in one value, counting every member of a union.
const MAX_PARTS: u64 = 2 * MAX_SIZE as u64;
/// Longer names are cut.
const MAX_NAME: usize = 200;

/// The types of things in a core's registry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Declared {
    /// What type anchors stand for, or why that is not known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<(u32, Result<Type, String>)>,
    /// The types that the user gave to channels, by the channel's name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<(String, Type)>,
}

/// A [`Layout`] that is known to be sound, with printable names. Cheap to clone.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "table::Table", into = "table::Table")]
pub struct Type(Arc<Checked>);

struct Checked {
    layout: Layout,
    depth: u32,
    /// The most parts that a value has, which bounds the work of showing one.
    parts: u64,
}

/// How a type lies in little-endian memory. `T` refers to other types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout<T = Type> {
    /// As the source has it, without modules: `Option<Control>`.
    pub name: String,
    /// In bytes.
    pub size: u32,
    /// Whether it is written in C's syntax, not Rust's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_c: bool,
    /// What it is made of.
    pub shape: Shape<T>,
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Shape<T = Type> {
    Unsigned,
    Signed,
    NonZero {
        signed: bool,
    },
    Float,
    Bool,
    /// A Unicode scalar, or C's `char` if it is one byte.
    Char,
    /// An address, which is never followed.
    Pointer,
    /// With no `len`, it has no size and takes the rest of a message.
    Array {
        item: T,
        len: Option<u32>,
    },
    /// A struct or a union.
    Struct(Vec<Field<T>>),
    Tuple(Vec<Field<T>>),
    /// An integer with named values, each given as its bits. In C it may have others too.
    Enum {
        signed: bool,
        names: Vec<(String, u128)>,
    },
    /// An enum with data. It needs no `tag` if it has one variant.
    Variants {
        tag: Option<Tag>,
        variants: Vec<Variant<T>>,
    },
    /// Bytes with no known meaning.
    Opaque,
}

/// A member of a struct, a union, a tuple or a variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field<T = Type> {
    /// Its name, or its position in a tuple.
    pub name: String,
    /// In bytes, from the start of the type that has it.
    pub offset: u32,
    /// Set for a bit-field.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bits: Option<Bits>,
    /// Whether it is in a union, so that its bytes may hold something else.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overlaid: bool,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: T,
}

/// Where a bit-field is, from its first byte on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bits {
    /// Its lowest bit, below 8.
    pub shift: u8,
    /// How many bits it has, up to 64.
    pub width: u8,
}

/// The bytes that say which variant is active. In a niche, they are also part of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tag {
    /// From the start of the enum.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

/// One case of an enum with data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant<T = Type> {
    /// Its name, without the enum's.
    pub name: String,
    /// `None` for the variant that is active when the tag is no other's.
    pub tag: Option<u128>,
    /// Their offsets are from the start of the enum.
    pub fields: Vec<Field<T>>,
}

/// Why a layout cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the type `{name}` {problem}")]
pub struct Unsound {
    name: String,
    problem: &'static str,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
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

    /// Whether it ends in a flexible array, so that a value may be longer than its size.
    pub fn is_flexible(&self) -> bool {
        match &self.shape {
            Shape::Array { len, .. } => len.is_none(),
            Shape::Struct(fields) => fields.last().is_some_and(|last| last.ty.is_flexible()),
            _ => false,
        }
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

    /// Whether its bits are an integer.
    pub fn is_integral(&self) -> bool {
        use Shape::*;
        matches!(
            self.shape,
            Unsigned | Signed | NonZero { .. } | Bool | Char | Pointer | Enum { .. }
        )
    }

    /// Whether it is an integer in two's complement.
    pub fn is_signed(&self) -> bool {
        use Shape::*;
        matches!(self.shape, Signed | NonZero { signed: true } | Enum { signed: true, .. })
    }
}

impl Field {
    /// How many bytes it has bits in.
    pub fn size(&self) -> u32 {
        self.bits.map_or(self.ty.size, Bits::size)
    }
}

impl Bits {
    /// How many bytes they are in.
    pub fn size(self) -> u32 {
        (u32::from(self.shift) + u32::from(self.width)).div_ceil(8)
    }
}

impl Deref for Type {
    type Target = Layout;

    #[inline]
    fn deref(&self) -> &Layout {
        &self.0.layout
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        let table = |ty: &Self| table::Table::from(ty.clone());
        Arc::ptr_eq(&self.0, &other.0) || self.name == other.name && table(self) == table(other)
    }
}

/// Its name.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
