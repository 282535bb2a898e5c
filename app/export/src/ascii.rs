//! JSON in printable ASCII, since a message or a path may have characters that steer a terminal.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

/// `value` as indented JSON that ends its line, with all but printable ASCII escaped in its strings.
pub fn ascii_json(value: &impl Serialize) -> serde_json::Result<String> {
    let mut json = Vec::new();
    // Outside its strings, JSON has nothing that this changes.
    escape(&mut json, &serde_json::to_string_pretty(value)?).expect("a vector takes any bytes");
    Ok(String::from_utf8(json).expect("it is ASCII") + "\n")
}

/// The same escapes, for JSON on one line.
pub struct Ascii;

impl Formatter for Ascii {
    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        escape(to, text)
    }
}

/// Escapes what serde_json does not: DEL and all above it.
#[inline]
fn escape<W: ?Sized + Write>(to: &mut W, text: &str) -> io::Result<()> {
    if text.bytes().all(|byte| byte < 0x7f) {
        return to.write_all(text.as_bytes());
    }
    text.encode_utf16().try_for_each(|unit| match unit {
        ..0x7f => to.write_all(&[unit as u8]),
        _ => write!(to, "\\u{unit:04x}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_written_in_ascii_and_reads_back() {
        let texts = ["a\x1b\x7f\u{9b}\u{202e}\"\u{1f600}"];
        let json = ascii_json(&texts).unwrap();
        assert_eq!(json, "[\n  \"a\\u001b\\u007f\\u009b\\u202e\\\"\\ud83d\\ude00\"\n]\n");
        assert_eq!(serde_json::from_str::<Vec<String>>(&json).unwrap(), texts);
    }
}
