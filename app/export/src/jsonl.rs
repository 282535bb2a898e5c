//! One JSON object for each event, on a line of its own.
//!
//! Keys are written as literals, which is several times faster than a serialiser that escapes them.

use ipcscope_model::{Event, Place, SourceId, slot};
use ipcscope_trace::State;
use ipcscope_values::Value;

use crate::fields::{Key, Visitor, core_id, visit};
use crate::text::Append;
use crate::{Format, Pending};

/// JSON Lines.
#[derive(Default)]
pub struct Jsonl {
    out: Pending,
    /// Each source's key and value, by its id. Those not yet seen are empty.
    sources: Vec<Vec<u8>>,
}

impl Format for Jsonl {
    fn write(&mut self, state: &State, event: &Event) {
        Line { out: &mut self.out.bytes, sources: Some(&mut self.sources) }.write(state, event);
    }

    fn pending(&mut self) -> impl Iterator<Item = &mut Pending> {
        [&mut self.out].into_iter()
    }
}

/// Appends `event`, with the names that it has in `state`.
pub fn write_jsonl(out: &mut Vec<u8>, state: &State, event: &Event) {
    Line { out, sources: None }.write(state, event);
}

struct Line<'a> {
    out: &'a mut Vec<u8>,
    sources: Option<&'a mut Vec<Vec<u8>>>,
}

impl Line<'_> {
    #[inline(always)]
    fn write(mut self, state: &State, event: &Event) {
        let out = self.out.raw("{\"time_ns\":").decimal(event.time_ns).raw(",\"core\":");
        match core_id(state, event) {
            Some(id) => out.decimal(id),
            None => out.raw("null"),
        };
        out.raw(",\"kind\":\"").raw(event.kind.name()).raw("\"");
        visit(state, event, &mut self);
        self.out.raw("}\n");
    }
}

impl Visitor for Line<'_> {
    #[inline(always)]
    fn number(&mut self, key: Key, number: impl itoa::Integer) {
        self.out.raw(key.json()).decimal(number);
    }

    #[inline(always)]
    fn flag(&mut self, key: Key, flag: bool) {
        self.out.raw(key.json()).raw(if flag { "true" } else { "false" });
    }

    #[inline(always)]
    fn text(&mut self, key: Key, text: &str) {
        open_string(self.out.raw(key.json()), text).raw("\"");
    }

    #[inline(always)]
    fn bytes(&mut self, key: Key, bytes: &[u8]) {
        self.out.raw(key.json()).raw("\"").hex(bytes).raw("\"");
    }

    #[inline(always)]
    fn decoded(&mut self, value: Value<'_>) {
        self.out.raw(Key::Decoded.json()).value(value);
    }

    #[inline(always)]
    fn source(&mut self, id: SourceId, place: &Place) {
        let Some(sources) = &mut self.sources else { return write_source(self.out, place) };
        let source = slot(sources, id.index());
        if source.is_empty() {
            write_source(source, place);
        }
        self.out.extend_from_slice(source);
    }
}

fn write_source(out: &mut Vec<u8>, place: &Place) {
    open_string(out.raw(Key::Source.json()), &place.file).raw(":").decimal(place.line).raw("\"");
}

/// Appends `text` as a string that still lacks its closing quote.
#[inline(always)]
fn open_string<'a>(out: &'a mut Vec<u8>, text: &str) -> &'a mut Vec<u8> {
    let bytes = text.as_bytes();
    let is_plain = match bytes.len() {
        16.. => is_plain::<16>(bytes),
        4.. => is_plain::<4>(bytes),
        _ => is_plain::<1>(bytes),
    };
    if is_plain { out.raw("\"").raw(text) } else { open_escaped(out, text) }
}

/// Whether `text` needs no escape. It is tested `N` bytes at once, and must have that many.
#[inline(always)]
fn is_plain<const N: usize>(text: &[u8]) -> bool {
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    let is_plain = |chunk: &[u8; N]| !chunk.iter().fold(false, |any, &byte| any | is_special(byte));
    text.as_chunks().0.iter().all(is_plain) && text.last_chunk().is_none_or(is_plain)
}

#[cold]
fn open_escaped<'a>(out: &'a mut Vec<u8>, text: &str) -> &'a mut Vec<u8> {
    serde_json::to_writer(&mut *out, text).expect("a vector takes any bytes");
    out.pop();
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_is_escaped_wherever_it_is_in_a_text_of_any_length() {
        for (before, after) in (0..34).flat_map(|before| (0..34).map(move |it| (before, it))) {
            for odd in ["", "\"", "\\", "\n", "\x1f", "ü"] {
                let text = "a".repeat(before) + odd + &"z".repeat(after);
                let written = open_string(&mut Vec::new(), &text).raw("\"").clone();
                assert_eq!(written, serde_json::to_vec(&text).unwrap(), "{text:?}");
            }
        }
    }
}
