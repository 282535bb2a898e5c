//! A value one level at a time, for building it in another language.

use ipcscope_model::types::{Field, Shape};

use crate::value::{Scalar, Value, View, are_positional};

/// The top of a value, shaped as its JSON is.
pub enum Outline<'a> {
    /// It lies past the bytes that were captured.
    Uncaptured,
    /// Bits that are no value of its type.
    Invalid(u128),
    /// Bytes with no known meaning.
    Opaque(&'a [u8]),
    /// Also a variant with no fields, and a C string.
    Scalar(Scalar<'a>),
    /// The first items of an array or a tuple, and how many it has.
    Items(Vec<Value<'a>>, usize),
    /// A struct's fields, with their names.
    Fields(Vec<(&'a str, Value<'a>)>),
    /// A variant's name, and what it holds.
    Variant(&'a str, Box<Self>),
    /// A wrapper stands for what it holds.
    Inner(Value<'a>),
}

impl<'a> Value<'a> {
    /// Its top level.
    pub fn outline(&self) -> Outline<'a> {
        match self.view() {
            View::Uncaptured => Outline::Uncaptured,
            View::Invalid(bits) => Outline::Invalid(bits),
            View::Opaque(bytes) => Outline::Opaque(bytes),
            View::Scalar(scalar) => Outline::Scalar(scalar),
            View::Array(array) if array.is_string() => {
                self.scalar().map_or(Outline::Uncaptured, Outline::Scalar)
            }
            View::Array(array) => Outline::Items(array.captured().collect(), array.len),
            View::Fields(Some(variant), []) => Outline::Scalar(Scalar::Name(&variant.name)),
            View::Fields(Some(variant), fields) => {
                Outline::Variant(&variant.name, self.outline_of(fields).into())
            }
            View::Fields(None, fields) => self.outline_of(fields),
        }
    }

    fn outline_of(&self, fields: &'a [Field]) -> Outline<'a> {
        let is_tuple = matches!(self.ty.shape, Shape::Tuple(_));
        let members = self.members(fields).map(|(field, value)| (&*field.name, value));
        match fields {
            [only] if !is_tuple && are_positional(fields) => Outline::Inner(self.field(only)),
            _ if is_tuple || are_positional(fields) => {
                Outline::Items(members.map(|(_, value)| value).collect(), fields.len())
            }
            _ => Outline::Fields(members.collect()),
        }
    }
}
