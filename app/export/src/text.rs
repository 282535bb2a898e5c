//! Values as text, appended to bytes.

use ipcscope_values::Value;
use serde::Serialize;

use crate::ascii::Ascii;

pub trait Append {
    fn raw(&mut self, text: &str) -> &mut Self;
    fn decimal(&mut self, number: impl itoa::Integer) -> &mut Self;
    fn hex(&mut self, bytes: &[u8]) -> &mut Self;
    /// As JSON, in printable ASCII.
    fn value(&mut self, value: Value<'_>) -> &mut Self;
}

impl Append for Vec<u8> {
    #[inline(always)]
    fn raw(&mut self, text: &str) -> &mut Self {
        self.extend_from_slice(text.as_bytes());
        self
    }

    #[inline(always)]
    fn decimal(&mut self, number: impl itoa::Integer) -> &mut Self {
        // Most are short, and a copy of a fixed size needs no call.
        match *itoa::Buffer::new().format(number).as_bytes() {
            [digit] => self.push(digit),
            [tens, ones] => self.extend_from_slice(&[tens, ones]),
            ref digits => self.extend_from_slice(digits),
        }
        self
    }

    #[inline]
    fn hex(&mut self, bytes: &[u8]) -> &mut Self {
        let start = self.len();
        self.resize(start + 2 * bytes.len(), 0);
        hex::encode_to_slice(bytes, &mut self[start..]).expect("two digits for each byte");
        self
    }

    fn value(&mut self, value: Value<'_>) -> &mut Self {
        let mut to = serde_json::Serializer::with_formatter(&mut *self, Ascii);
        value.serialize(&mut to).expect("a vector takes any bytes");
        self
    }
}
