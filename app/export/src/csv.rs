//! A header, then one row for each event, made so that a spreadsheet takes text for text.
//!
//! Most cells are empty or numbers. Only the others go through the CSV library, since taking it
//! through every cell would more than double the time.

use ipcscope_model::{Event, Place, SourceId};
use ipcscope_trace::State;
use ipcscope_values::Value;

use crate::fields::{Key, Visitor, core_id, visit};
use crate::text::Append;
use crate::{Format, Pending};

/// Comma-separated values.
pub struct Csv {
    out: Pending,
    /// How many of the keys' cells the row has.
    cells: usize,
    /// A decoded value, before it is quoted.
    json: Vec<u8>,
}

impl Default for Csv {
    fn default() -> Self {
        let mut out = Pending::default();
        out.bytes.raw("time_ns,core,kind");
        Key::ALL.iter().for_each(|key| _ = out.bytes.raw(",").raw(key.name()));
        out.bytes.raw("\n");
        Self { out, cells: 0, json: Vec::new() }
    }
}

impl Format for Csv {
    fn write(&mut self, state: &State, event: &Event) {
        let out = self.out.bytes.decimal(event.time_ns).raw(",");
        if let Some(id) = core_id(state, event) {
            out.decimal(id);
        }
        out.raw(",").raw(event.kind.name());
        self.cells = 0;
        visit(state, event, self);
        self.fill(Key::ALL.len()).raw("\n");
    }

    fn pending(&mut self) -> impl Iterator<Item = &mut Pending> {
        [&mut self.out].into_iter()
    }
}

impl Csv {
    /// Begins empty cells until the row has `cells`.
    #[inline(always)]
    fn fill(&mut self, cells: usize) -> &mut Vec<u8> {
        let out = &mut self.out.bytes;
        let end = out.len() + cells - std::mem::replace(&mut self.cells, cells);
        // A copy of a fixed size needs no call.
        out.extend_from_slice(&[b','; Key::ALL.len()]);
        out.truncate(end);
        out
    }

    #[inline(always)]
    fn cell(&mut self, key: Key) -> &mut Vec<u8> {
        self.fill(key as usize + 1)
    }
}

impl Visitor for Csv {
    #[inline(always)]
    fn number(&mut self, key: Key, number: impl itoa::Integer) {
        self.cell(key).decimal(number);
    }

    #[inline(always)]
    fn flag(&mut self, key: Key, flag: bool) {
        self.cell(key).raw(if flag { "true" } else { "false" });
    }

    #[inline(always)]
    fn text(&mut self, key: Key, text: &str) {
        open_text(self.cell(key), text).raw("\"");
    }

    /// As filters and `--inject` write them. Bare digits would be taken for a number.
    #[inline(always)]
    fn bytes(&mut self, key: Key, bytes: &[u8]) {
        self.cell(key).raw("hex:").hex(bytes);
    }

    /// JSON begins as no formula does, and is a number only if the value is one.
    fn decoded(&mut self, value: Value<'_>) {
        self.cell(Key::Decoded);
        self.json.clear();
        match self.json.value(value)[..] {
            [b'"' | b'[' | b'{', ..] => _ = escape(self.out.bytes.raw("\""), &self.json).raw("\""),
            _ => self.out.bytes.extend_from_slice(&self.json),
        }
    }

    #[inline(always)]
    fn source(&mut self, _: SourceId, place: &Place) {
        open_text(self.cell(Key::Source), &place.file).raw(":").decimal(place.line).raw("\"");
    }
}

/// Appends a cell of `text` that still lacks its closing quote. All text is quoted, since a
/// spreadsheet may also split at semicolons or spaces.
fn open_text<'a>(out: &'a mut Vec<u8>, text: &str) -> &'a mut Vec<u8> {
    out.raw("\"");
    if !stays_text(text) {
        out.raw("'");
    }
    escape(out, text.as_bytes())
}

/// Doubles the quotes in `text`.
fn escape<'a>(out: &'a mut Vec<u8>, text: &[u8]) -> &'a mut Vec<u8> {
    let start = out.len();
    out.resize(start + 2 * text.len(), 0);
    let (_, _, written) = csv_core::quote(text, &mut out[start..], b'"', b'"', true);
    out.truncate(start + written);
    out
}

/// Whether a spreadsheet is sure not to take `text` for a formula, a number, a date or a truth value.
fn stays_text(text: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let letters = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    let (word, rest) = text.split_at(letters);
    let is = |other: &str| word.eq_ignore_ascii_case(other);
    match letters {
        0 => text.starts_with(|first: char| first.is_alphabetic() || matches!(first, '_' | '/')),
        _ if rest.is_empty() => !is("true") && !is("false"),
        3.. if rest.trim_start_matches([' ', '-', '/', '.', ',']).starts_with(char::is_numeric) => {
            !MONTHS.iter().any(|month| month.get(..letters).is_some_and(is))
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_spreadsheet_would_convert_gets_an_apostrophe() {
        let cell = |text| String::from_utf8(open_text(&mut Vec::new(), text).clone()).unwrap();
        let formulas = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", "＝a", "#N/A"];
        let values = ["007", "1e10", ".5", "(5)", "$5", "3-4", "True", "MAR1", "sept 2", "'a", ""];
        for text in formulas.into_iter().chain(values) {
            assert_eq!(cell(text), format!("\"'{text}"));
        }
        for text in ["audio", "irq 6", "marker1", "may", "über", "_x", "/crates/a.rs", "a=1\n2"] {
            assert_eq!(cell(text), format!("\"{text}"));
        }
        assert_eq!(cell("say \"a\""), "\"say \"\"a\"\"");
    }
}
