//! A script's values as text, to show or to inject.

use rhai::{Array, Dynamic, Engine, Map};

use super::event::Event;
use super::state::Thing;
use super::unknown::Unknown;

/// The most bytes of a value in a failure.
const SHOWN_BYTES: usize = 200;

pub fn register(engine: &mut Engine) {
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
