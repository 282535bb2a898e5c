//! The firmware's values as Rhai's, shaped as in JSON, and back.

use std::cell::OnceCell;

use ipcscope_values::{Missing, Outline, Path, Scalar, Type, Value};
use rhai::{Array, Dynamic, Engine, FLOAT, INT, Map};

use super::event::Event;
use super::state::Thing;
use super::unknown::Unknown;
use crate::run::Run;

/// The most bytes of a value in a failure.
const SHOWN_BYTES: usize = 200;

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
        Outline::Items(items, len @ ..=MAX_ITEMS) => {
            let mut items = Array::from_iter(items.into_iter().map(|it| convert(it, unknown)));
            items.resize_with(len, unknown);
            items.into()
        }
        Outline::Uncaptured | Outline::Items(..) => unknown(),
        Outline::Invalid(bits) => only("invalid", format!("{bits:#x}").into()),
        Outline::Opaque(bytes) => hex::encode(bytes).into(),
        Outline::Scalar(it) => scalar(it, ty),
        Outline::Fields(fields) => {
            let fields = fields.into_iter().map(|(name, it)| (name.into(), convert(it, unknown)));
            Map::from_iter(fields).into()
        }
        Outline::Variant(name, held) => only(name, build(*held, ty, unknown)),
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
    engine.register_fn("variant", |map: Map| -> crate::run::Answer<String> {
        let only = map.keys().next().filter(|_| map.len() == 1);
        Ok(only.ok_or("this is no enum; `variant` takes a value that has variants")?.to_string())
    });
    // Printing what is partly unknown is no use of it.
    engine.register_fn("print", |it: Map| written(&it.into()));
    engine.register_fn("print", |it: Array| written(&it.into()));
}

/// On one line, and cut short.
pub fn shown(value: &Dynamic) -> String {
    let text = written(value);
    let kept = text.floor_char_boundary(SHOWN_BYTES);
    if kept < text.len() { format!("{}…", &text[..kept]) } else { text }
}

fn written(value: &Dynamic) -> String {
    if let Some(map) = value.read_lock::<Map>() {
        format!("#{{{}}}", list(map.iter().map(|(key, it)| format!("{key}: {}", written(it)))))
    } else if let Some(array) = value.read_lock::<Array>() {
        format!("[{}]", list(array.iter().map(written)))
    } else {
        let unknown = value.read_lock::<Unknown>().map(|it| it.shown());
        let event = value.read_lock::<Event>().map(|it| it.shown());
        let thing = value.read_lock::<Thing>().map(|it| it.shown());
        unknown.or(event).or(thing).unwrap_or_else(|| format!("{value:?}"))
    }
}

/// As `--inject` takes it. A name that starts with a capital is a variant's. An error is a value
/// that no message can hold.
pub fn typed(value: &Dynamic) -> Result<String, Dynamic> {
    let is_variant = |name: &str| {
        name.starts_with(char::is_uppercase)
            && name.chars().all(|it| it.is_alphanumeric() || it == '_')
    };
    let items = |array: &Array| array.iter().map(typed).collect::<Result<Vec<_>, _>>().map(list);
    if let Some(map) = value.read_lock::<Map>() {
        if let Some((name, it)) = map.iter().next().filter(|it| map.len() == 1 && is_variant(it.0))
        {
            return Ok(match it.read_lock::<Array>() {
                Some(array) => format!("{name}({})", items(&array)?),
                None if it.is_map() => format!("{name} {}", typed(it)?),
                None => format!("{name}({})", typed(it)?),
            });
        }
        let fields = map.iter().map(|(name, it)| Ok(format!("{name}: {}", typed(it)?)));
        Ok(format!("{{ {} }}", list(fields.collect::<Result<Vec<_>, Dynamic>>()?)))
    } else if let Some(array) = value.read_lock::<Array>() {
        Ok(format!("[{}]", items(&array)?))
    } else if let Some(name) = value.as_immutable_string_ref().ok().filter(|it| is_variant(it)) {
        Ok(name.to_string())
    } else if value.is_int()
        || value.is_float()
        || value.is_bool()
        || value.is_char()
        || value.is_string()
    {
        Ok(format!("{value:?}"))
    } else {
        Err(value.clone())
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}
