//! The layouts of the firmware's types. They are recorded as JSON, so renaming anything here changes
//! the recording's format.

mod check;
mod table;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::check::Unsound;
use crate::sparse::{is_default, sparse};

/// The largest type, in bytes.
pub const MAX_SIZE: u32 = 64 << 20;
/// How deeply types may nest.
pub const MAX_DEPTH: u32 = 64;

/// The types of things in a core's registry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, remote = "Self")]
pub struct Declared {
    /// What type anchors stand for, or why that is not known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<(u32, Result<Type, String>)>,
    /// The types that the user gave to channels, by the channel's name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<(String, Type)>,
}

sparse!(Declared);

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
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout<T = Type> {
    /// As the source has it, without modules: `Option<Control>`.
    pub name: String,
    /// In bytes.
    pub size: u32,
    /// Whether it is written in C's syntax, not Rust's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_c: bool,
    /// Whether its bytes need never have been written, as those of a `MaybeUninit`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub may_be_unset: bool,
    /// What it is made of.
    pub shape: Shape<T>,
}

/// What a type is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bits {
    /// Its lowest bit, below 8.
    pub shift: u8,
    /// How many bits it has, up to 64.
    pub width: u8,
}

/// The bytes that say which variant is active. In a niche, they are also part of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tag {
    /// From the start of the enum.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

/// One case of an enum with data.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant<T = Type> {
    /// Its name, without the enum's.
    pub name: String,
    /// `None` for the variant that is active when the tag is no other's.
    pub tag: Option<u128>,
    /// Their offsets are from the start of the enum.
    pub fields: Vec<Field<T>>,
}

impl Type {
    /// Whether a value of it can have `len` bytes.
    #[inline]
    pub fn can_be(&self, len: usize) -> bool {
        len == self.size as usize || len > self.size as usize && self.is_flexible()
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
