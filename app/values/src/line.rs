//! A value on one line, as its source language writes it.

use std::fmt;

use ipcscope_model::types::{Field, Shape, Type, Variant};

use crate::parse::is_in_word;
use crate::value::{Array, Scalar, Value, View, are_positional};

/// An array of so many equal items is written as `[item; len]`.
const SHORTEST_REPEAT: usize = 9;

/// The whole value. If it is valid and all of it was captured, [`parse`](crate::parse) reads it back.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line(usize::MAX))
    }
}

impl Value<'_> {
    /// At most `width` characters. `…` stands for what does not fit, and `?` for what was not
    /// captured.
    pub fn line(&self, width: usize) -> String {
        self.within(width).unwrap_or_else(|| match self.view() {
            View::Fields(Some(variant), _) => cut(&variant.name, width),
            _ => cut("", width),
        })
    }

    fn within(&self, room: usize) -> Option<String> {
        let text = match self.view() {
            View::Uncaptured => "?".into(),
            View::Invalid(bits) => match self.ty.shape {
                Shape::Variants { .. } => format!("<invalid {}: tag {bits:#x}>", self.ty),
                _ => format!("<invalid {}: {bits:#x}>", self.ty),
            },
            View::Scalar(scalar) => self.scalar_text(scalar),
            View::Opaque(bytes) => {
                format!("b\"{}\"", bytes[..bytes.len().min(room)].escape_ascii())
            }
            View::Array(array) => return self.array(array, room),
            View::Fields(variant, fields) => return self.fields(variant, fields, room),
        };
        (columns(&text) <= room).then_some(text)
    }

    fn scalar_text(&self, scalar: Scalar<'_>) -> String {
        match scalar {
            Scalar::Int(address) if matches!(self.ty.shape, Shape::Pointer) => {
                format!("{address:#010x}")
            }
            Scalar::Int(value) => value.to_string(),
            Scalar::Huge(value) => value.to_string(),
            Scalar::Float(value) if value.is_nan() => match self.raw().unwrap_or(0) {
                bits if bits == quiet_nan(self.ty) => "NaN".into(),
                bits => format!("NaN({bits:#x})"),
            },
            Scalar::Float(value) if self.ty.size == 4 => format!("{:?}", value as f32),
            Scalar::Float(value) => format!("{value:?}"),
            Scalar::Bool(value) => value.to_string(),
            Scalar::Char(value) if self.ty.size == 1 => {
                format!("'{}'", (value as u8).escape_ascii())
            }
            Scalar::Char(value) => format!("{value:?}"),
            Scalar::Name(name) => qualified(self.ty, name),
            Scalar::Text(text) => format!("\"{}\"", text.escape_ascii()),
        }
    }

    fn array(&self, array: Array<'_>, room: usize) -> Option<String> {
        let (bytes, mut items) = (array.bytes(), array.captured());
        let unknown = array.len - items.len();
        if array.is_string() {
            return string(bytes, unknown, self.ty.is_flexible(), room);
        }
        let size = array.item.size as usize;
        let repeats =
            || bytes.len() == array.len * size && bytes[size..] == bytes[..bytes.len() - size];
        if array.len >= SHORTEST_REPEAT && repeats() {
            let close = format!("; {}]", array.len);
            let item = items.next()?.within(room.checked_sub(1 + close.len())?)?;
            return Some(format!("[{item}{close}"));
        }
        let rest = (unknown > 0).then(|| (format!("?×{unknown}"), None));
        let items = items.map(|item| (String::new(), Some(item))).chain(rest);
        let (open, close) = if self.ty.is_c { ("{", "}") } else { ("[", "]") };
        list(open, items, close, room)
    }

    fn fields(&self, variant: Option<&Variant>, fields: &[Field], room: usize) -> Option<String> {
        let name = self.head(variant);
        let is_tuple = matches!(self.ty.shape, Shape::Tuple(_));
        let is_positional = is_tuple || are_positional(fields);
        let (open, close) = match fields.len() {
            1 if is_tuple => ("(".into(), ",)"),
            _ if is_positional => (name + "(", ")"),
            0 if name.is_empty() => ("{".into(), "}"),
            0 => (name, ""),
            _ if name.is_empty() => ("{ ".into(), " }"),
            _ => (name + " { ", " }"),
        };
        let label = |field: &Field| match self.ty.is_c {
            _ if is_positional => String::new(),
            true => format!(".{} = ", field.name),
            false => format!("{}: ", field.name),
        };
        let members = self.members(fields).map(|(field, value)| (label(field), Some(value)));
        list(&open, members, close, room)
    }

    /// What stands before its fields.
    pub(crate) fn head(&self, variant: Option<&Variant>) -> String {
        match variant {
            Some(variant) => qualified(self.ty, &variant.name),
            // Tuples, slices and closures have no name that could be typed.
            None if self.ty.is_c || !self.ty.name.starts_with(is_in_word) => String::new(),
            None => bare_name(self.ty).into(),
        }
    }
}

/// As many of `items` as fit between `open` and `close`, each after its label.
fn list<'a>(
    open: &str,
    items: impl Iterator<Item = (String, Option<Value<'a>>)>,
    close: &str,
    room: usize,
) -> Option<String> {
    let mut room = room.checked_sub(columns(open) + columns(close))?;
    let (mut text, mut items) = (open.to_owned(), items.peekable());
    while let Some((label, value)) = items.next() {
        let comma = if items.peek().is_some() { ", " } else { "" };
        // Room is kept for the `…` that may have to follow.
        let kept = columns(&label) + comma.len() + usize::from(!comma.is_empty());
        let shown = |room| value.map_or(Some(String::new()), |value| value.within(room));
        let Some(shown) = room.checked_sub(kept).and_then(shown) else {
            room.checked_sub(1)?;
            text.push('…');
            break;
        };
        room -= columns(&label) + columns(&shown) + comma.len();
        text.extend([&label, &shown, comma]);
    }
    Some(text + close)
}

/// Zeros at the end are implied, unless they make up the length.
fn string(bytes: &[u8], unknown: usize, is_flexible: bool, room: usize) -> Option<String> {
    let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
    let bytes = if is_flexible || unknown > 0 { bytes } else { &bytes[..bytes.len() - zeros] };
    let text = bytes[..bytes.len().min(room)].escape_ascii().to_string().replace("\\'", "'");
    let close = if unknown > 0 { format!("\" ?×{unknown}") } else { "\"".into() };
    match room.checked_sub(1 + columns(&close))? {
        room if text.len() <= room => Some(format!("\"{text}{close}")),
        0 => None,
        room => Some(format!("\"{}{close}", cut(&text, room))),
    }
}

fn cut(text: &str, width: usize) -> String {
    text.chars().take(width.saturating_sub(1)).chain((width > 0).then_some('…')).collect()
}

fn columns(text: &str) -> usize {
    text.chars().count()
}

/// A type's name without its parameters.
pub(crate) fn bare_name(ty: &Type) -> &str {
    ty.name.split('<').next().unwrap_or_default()
}

/// A variant's name as the source would have it.
fn qualified(ty: &Type, variant: &str) -> String {
    match bare_name(ty) {
        name if ty.is_c || matches!(name, "Option" | "Result") => variant.into(),
        name => format!("{name}::{variant}"),
    }
}

/// The bits of plain `NaN`.
pub(crate) fn quiet_nan(ty: &Type) -> u128 {
    if ty.size == 4 { 0x7fc0_0000 } else { 0x7ff8 << 48 }
}
