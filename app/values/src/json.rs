//! A value as JSON, much as serde would write the Rust type.

use ipcscope_model::types::Shape;
use serde::{Serialize, Serializer};

use crate::outline::{Members, Outline};
use crate::value::{Scalar, Value};

/// What was not captured is `null`, and what is invalid is `{"invalid": BITS}`.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.serialize_outline(self.outline(), to)
    }
}

impl Value<'_> {
    #[inline(always)]
    fn serialize_outline<S: Serializer>(&self, it: Outline<'_>, to: S) -> Result<S::Ok, S::Error> {
        match it {
            Outline::Uncaptured => to.serialize_none(),
            Outline::Invalid(bits) => to.collect_map([("invalid", format!("{bits:#x}"))]),
            Outline::Opaque(bytes) => to.serialize_str(&hex::encode(bytes)),
            Outline::Scalar(scalar) => self.serialize_scalar(scalar, to),
            Outline::Array(array) => {
                let items = array.captured();
                // One `null` stands for all the items past the capture.
                let is_uncaptured = |last: Value<'_>| matches!(last.outline(), Outline::Uncaptured);
                if items.len() < array.count()
                    && !array.captured().next_back().is_some_and(is_uncaptured)
                {
                    return to.collect_seq(items.map(Some).chain([None]));
                }
                to.collect_seq(items)
            }
            Outline::Tuple(members) => to.collect_seq(members.iter().map(|(_, value)| value)),
            Outline::Struct(members) => to.collect_map(members.iter()),
            Outline::Variant(name, members) => to.collect_map([(name, Held(*self, members))]),
            Outline::Inner(value) => value.serialize(to),
        }
    }

    #[inline(always)]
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

/// A value, and what its variant holds.
struct Held<'a>(Value<'a>, Members<'a>);

impl Serialize for Held<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_outline(self.1.outline(), to)
    }
}
