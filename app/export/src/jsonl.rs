//! One JSON object for each event, on a line of its own.
//!
//! Keys are written as literals, which is several times faster than a serialiser that escapes them.

use ipcscope_model::{Event, Place, SourceId};
use ipcscope_trace::State;
use ipcscope_values::Value;

use crate::fields::{Key, Visitor, core_id, visit};
use crate::text::Append;
use crate::{Format, Pending};

/// JSON Lines.
#[derive(Default)]
pub struct Jsonl(Pending);

impl Format for Jsonl {
    #[inline]
    fn write(&mut self, state: &State, event: &Event) {
        write_jsonl(&mut self.0.bytes, state, event);
    }

    fn pending(&mut self) -> impl Iterator<Item = &mut Pending> {
        [&mut self.0].into_iter()
    }
}

/// Appends `event`, with the names that it has in `state`.
pub fn write_jsonl(out: &mut Vec<u8>, state: &State, event: &Event) {
    out.raw("{\"time_ns\":").decimal(event.time_ns).raw(",\"core\":");
    match core_id(state, event) {
        Some(id) => out.decimal(id),
        None => out.raw("null"),
    };
    out.raw(",\"kind\":\"").raw(event.kind.name()).raw("\"");
    visit(state, event, &mut Line(out));
    out.raw("}\n");
}

struct Line<'a>(&'a mut Vec<u8>);

impl Visitor for Line<'_> {
    #[inline(always)]
    fn number(&mut self, key: Key, number: impl itoa::Integer) {
        self.0.raw(key.json()).decimal(number);
    }

    #[inline(always)]
    fn flag(&mut self, key: Key, flag: bool) {
        self.0.raw(key.json()).raw(if flag { "true" } else { "false" });
    }

    #[inline(always)]
    fn text(&mut self, key: Key, text: &str) {
        open_string(self.0.raw(key.json()), text).raw("\"");
    }

    #[inline(always)]
    fn bytes(&mut self, key: Key, bytes: &[u8]) {
        self.0.raw(key.json()).raw("\"").hex(bytes).raw("\"");
    }

    #[inline(always)]
    fn decoded(&mut self, value: Value<'_>) {
        self.0.raw(Key::Decoded.json()).value(value);
    }

    #[inline(always)]
    fn source(&mut self, _: SourceId, place: &Place) {
        let file = open_string(self.0.raw(Key::Source.json()), &place.file);
        file.raw(":").decimal(place.line).raw("\"");
    }
}

/// Appends `text` as a string that still lacks its closing quote.
fn open_string<'a>(out: &'a mut Vec<u8>, text: &str) -> &'a mut Vec<u8> {
    // With no early exit, many bytes are tested at once.
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    if !text.bytes().fold(false, |any, byte| any | is_special(byte)) {
        return out.raw("\"").raw(text);
    }
    serde_json::to_writer(&mut *out, text).expect("a vector takes any bytes");
    out.pop();
    out
}
