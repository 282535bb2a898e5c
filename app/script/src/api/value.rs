//! The firmware's values as Rhai's, shaped as in JSON.

use std::cell::OnceCell;

use ipcscope_values::{Missing, Outline, Path, Scalar, Type, Value};
use rhai::{Array, Dynamic, Engine, FLOAT, INT, Map};

use super::unknown::Unknown;
use crate::run::{Answer, Run};

/// An array that claims more is unknown as a whole.
const MAX_ITEMS: usize = 100_000;

/// Bytes with a type.
pub struct Decoded {
    pub ty: Type,
    pub bytes: Vec<u8>,
    /// Of the whole message.
    pub len: Option<u32>,
    /// The part that is wanted, unless that is all.
    pub path: Option<Path>,
}

impl Decoded {
    /// `why` explains bytes that are missing.
    pub fn into_dynamic(self, run: &Run, why: &dyn Fn() -> String) -> Dynamic {
        let unknown = OnceCell::new();
        let value =
            self.convert(&|| unknown.get_or_init(|| Unknown::lurking(run, &why(), None)).clone());
        run.decoded.replace(Some(self));
        if value.is::<Unknown>() { Unknown::read(run, &why()) } else { value }
    }

    fn convert(&self, unknown: &dyn Fn() -> Dynamic) -> Dynamic {
        let whole = Value::new(&self.ty, &self.bytes);
        let whole = self.len.map_or(whole, |len| whole.with_len(len as usize));
        match self.path.as_ref().map_or(Ok(whole), |path| path.select(whole)) {
            Ok(value) => convert(value, unknown),
            Err(Missing::Absent) => Dynamic::UNIT,
            Err(_) => unknown(),
        }
    }

    /// Those of its fields, and of their fields.
    pub fn field_names(&self) -> Vec<String> {
        let (mut names, mut parts) = (Vec::new(), vec![self.convert(&Dynamic::default)]);
        while let Some(part) = parts.pop() {
            match part.try_cast_result::<Map>() {
                Ok(map) => {
                    names.extend(map.keys().map(ToString::to_string));
                    parts.extend(map.into_values());
                }
                Err(other) => parts.extend(other.into_array().unwrap_or_default()),
            }
        }
        names
    }
}

fn convert(value: Value<'_>, unknown: &dyn Fn() -> Dynamic) -> Dynamic {
    build(value.outline(), value.ty(), unknown)
}

fn build(outline: Outline<'_>, ty: &Type, unknown: &dyn Fn() -> Dynamic) -> Dynamic {
    let only = |key: &str, value| Map::from([(key.into(), value)]).into();
    match outline {
        Outline::Array(array) if array.count() <= MAX_ITEMS => {
            let mut items = Array::with_capacity(array.count());
            items.extend(array.captured().map(|it| convert(it, unknown)));
            items.resize_with(array.count(), unknown);
            items.into()
        }
        Outline::Uncaptured | Outline::Array(_) => unknown(),
        Outline::Invalid(bits) => only("invalid", format!("{bits:#x}").into()),
        Outline::Opaque(bytes) => hex::encode(bytes).into(),
        Outline::Scalar(it) => scalar(it, ty),
        Outline::Tuple(items) => items.iter().map(|(_, it)| convert(it, unknown)).collect(),
        Outline::Struct(fields) => {
            let fields = fields.iter().map(|(name, it)| (name.into(), convert(it, unknown)));
            Map::from_iter(fields).into()
        }
        Outline::Variant(name, held) => only(name, build(held.outline(), ty, unknown)),
        Outline::Inner(value) => convert(value, unknown),
    }
}

fn scalar(scalar: Scalar<'_>, ty: &Type) -> Dynamic {
    match scalar {
        Scalar::Int(it) => INT::try_from(it).map_or_else(|_| it.to_string().into(), Into::into),
        Scalar::Huge(it) => it.to_string().into(),
        // By its shortest digits, so that it equals the literal that the firmware has.
        Scalar::Float(it) if ty.size == 4 => {
            (it as f32).to_string().parse::<FLOAT>().unwrap_or(it).into()
        }
        Scalar::Float(it) => it.into(),
        Scalar::Bool(it) => it.into(),
        Scalar::Char(it) => it.into(),
        Scalar::Name(it) => it.into(),
        Scalar::Text(it) => String::from_utf8_lossy(it).into_owned().into(),
    }
}

pub fn register(engine: &mut Engine) {
    engine.register_fn("variant", |name: &str| name.to_owned());
    engine.register_fn("variant", |map: Map| -> Answer<String> {
        let only = map.keys().next().filter(|_| map.len() == 1);
        Ok(only.ok_or("this is no enum; `variant` takes a value that has variants")?.to_string())
    });
}
