//! The shape that a value has in other languages, one level at a time.

use ipcscope_model::types::{Field, Shape};

use crate::value::{Array, Scalar, Value, View, are_positional};

/// The top of a value, much as serde would see the Rust type.
pub enum Outline<'a> {
    /// It lies past the bytes that were captured.
    Uncaptured,
    /// Bits that are no value of its type.
    Invalid(u128),
    /// Bytes with no known meaning.
    Opaque(&'a [u8]),
    /// Also a variant with no fields, and a C string.
    Scalar(Scalar<'a>),
    /// An array.
    Array(Items<'a>),
    /// A tuple, or fields that have positions for names.
    Tuple(Members<'a>),
    /// Fields that have names.
    Struct(Members<'a>),
    /// A variant's name, and what it holds.
    Variant(&'a str, Members<'a>),
    /// A wrapper stands for what it holds.
    Inner(Value<'a>),
}

/// The items of an array.
#[derive(Clone, Copy)]
pub struct Items<'a>(Array<'a>);

/// The fields of a struct, a tuple or a variant.
#[derive(Clone, Copy)]
pub struct Members<'a>(Value<'a>, &'a [Field]);

impl<'a> Value<'a> {
    /// Its top level.
    #[inline(always)]
    pub fn outline(&self) -> Outline<'a> {
        match self.view() {
            View::Uncaptured => Outline::Uncaptured,
            View::Invalid(bits) => Outline::Invalid(bits),
            View::Opaque(bytes) => Outline::Opaque(bytes),
            View::Scalar(scalar) => Outline::Scalar(scalar),
            View::Array(array) if array.is_string() => {
                self.scalar().map_or(Outline::Uncaptured, Outline::Scalar)
            }
            View::Array(array) => Outline::Array(Items(array)),
            View::Fields(Some(variant), []) => Outline::Scalar(Scalar::Name(&variant.name)),
            View::Fields(Some(variant), fields) => {
                Outline::Variant(&variant.name, Members(*self, fields))
            }
            View::Fields(None, fields) => Members(*self, fields).outline(),
        }
    }
}

impl<'a> Items<'a> {
    /// How many there are, captured or not.
    pub fn count(self) -> usize {
        self.0.len
    }

    /// The first ones, of which something is known.
    #[inline]
    pub fn captured(self) -> impl ExactSizeIterator<Item = Value<'a>> + DoubleEndedIterator {
        self.0.captured()
    }
}

impl<'a> Members<'a> {
    /// Their shape together.
    #[inline]
    pub fn outline(self) -> Outline<'a> {
        match self.1 {
            _ if matches!(self.0.ty.shape, Shape::Tuple(_)) => Outline::Tuple(self),
            [only] if are_positional(self.1) => Outline::Inner(self.0.field(only)),
            fields if are_positional(fields) => Outline::Tuple(self),
            _ => Outline::Struct(self),
        }
    }

    /// Each with its name.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.0.members(self.1).map(|(field, value)| (&*field.name, value))
    }
}
