//! A value as JSON, much as serde would write the Rust type.

use ipcscope_model::types::{Field, Shape};
use serde::{Serialize, Serializer};

use crate::value::{Scalar, Value, View, are_positional};

/// What was not captured is `null`, and what is invalid is `{"invalid": BITS}`.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.view() {
            View::Uncaptured => to.serialize_none(),
            View::Invalid(bits) => to.collect_map([("invalid", format!("{bits:#x}"))]),
            View::Opaque(bytes) => to.serialize_str(&hex::encode(bytes)),
            View::Scalar(scalar) => self.serialize_scalar(scalar, to),
            View::Array(array) if array.is_string() => match self.scalar() {
                Ok(text) => self.serialize_scalar(text, to),
                Err(_) => to.serialize_none(),
            },
            View::Array(array) => {
                // One `null` stands for all the items past the capture.
                let last = array.captured().next_back().map(|last| last.view());
                let is_cut =
                    array.captured().len() < array.len && !matches!(last, Some(View::Uncaptured));
                to.collect_seq(array.captured().map(Some).chain(is_cut.then_some(None)))
            }
            View::Fields(Some(variant), []) => to.serialize_str(&variant.name),
            View::Fields(Some(variant), fields) => {
                to.collect_map([(&variant.name, Members(*self, fields))])
            }
            View::Fields(None, fields) => Members(*self, fields).serialize(to),
        }
    }
}

impl Value<'_> {
    fn serialize_scalar<S: Serializer>(&self, it: Scalar<'_>, to: S) -> Result<S::Ok, S::Error> {
        match it {
            // JSON has no such numbers, or its readers would round them.
            Scalar::Int(_) if self.ty.size > 8 || matches!(self.ty.shape, Shape::Pointer) => {
                to.collect_str(self)
            }
            Scalar::Huge(_) => to.collect_str(self),
            Scalar::Float(value) if !value.is_finite() => to.collect_str(&value),
            Scalar::Int(value) if value < 0 => to.serialize_i64(value as i64),
            Scalar::Int(value) => to.serialize_u64(value as u64),
            Scalar::Float(value) if self.ty.size == 4 => to.serialize_f32(value as f32),
            Scalar::Float(value) => to.serialize_f64(value),
            Scalar::Bool(value) => to.serialize_bool(value),
            Scalar::Char(value) => to.serialize_char(value),
            Scalar::Name(name) => to.serialize_str(name),
            Scalar::Text(text) => to.serialize_str(&String::from_utf8_lossy(text)),
        }
    }
}

struct Members<'a>(Value<'a>, &'a [Field]);

impl Serialize for Members<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let &Self(value, fields) = self;
        let members = value.members(fields);
        match fields {
            _ if matches!(value.ty.shape, Shape::Tuple(_)) => {
                to.collect_seq(members.map(|it| it.1))
            }
            [only] if are_positional(fields) => value.field(only).serialize(to),
            _ if are_positional(fields) => to.collect_seq(members.map(|it| it.1)),
            _ => to.collect_map(members.map(|(field, value)| (&field.name, value))),
        }
    }
}
