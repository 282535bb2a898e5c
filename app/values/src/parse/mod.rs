//! Typed text to bytes. The type steers the reading, so it is always known what may come next.

mod compound;
mod scalar;
mod token;

use std::ops::Range;

use ipcscope_model::printable;
use ipcscope_model::types::{Bits, MAX_SIZE, Shape, Type};

pub(crate) use self::token::is_in_word;
use self::token::{Token, tokens};
use crate::value::mask;
use crate::{Error, Value};

/// What can be typed at a cursor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completion {
    /// The bytes of the text that a candidate replaces.
    pub span: Range<usize>,
    /// In the order of the source.
    pub candidates: Vec<Candidate>,
}

/// One thing that can be typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// A variant, a field or a constant, for a list.
    pub label: String,
    /// What to put in the text: `Control::SetGain { db: 0 }`, or `db: `.
    pub insert: String,
    /// The name of its type.
    pub ty: String,
}

/// The bytes of the value that `text` stands for, with zeros for padding.
pub fn parse(ty: &Type, text: &str) -> Result<Vec<u8>, Error> {
    let mut reader = Reader::new(ty, text, None);
    reader.value(ty, Place::default())?;
    match reader.peek() {
        Token::End => Ok(reader.bytes),
        _ => Err(reader.expected("the end of the value")),
    }
}

/// What can stand at the byte `cursor` of `text`. There is nothing after a mistake.
pub fn complete(ty: &Type, text: &str, cursor: usize) -> Completion {
    let is_in_path = |it| is_in_word(it) || it == ':';
    let Some((before, after)) = text.split_at_checked(cursor) else { return Completion::default() };
    let mut start = before.trim_end_matches(is_in_path).len();
    // A lone colon ends a field's name.
    if let Some(colon) = before[start..].replace("::", "__").rfind(':') {
        start += colon + 1;
    }
    let end = text.len() - after.trim_start_matches(is_in_word).len();
    let typed = before[start..].rsplit("::").next().unwrap_or_default().to_lowercase();

    let mut reader = Reader::new(ty, &text[..start], Some(Vec::new()));
    let _ = reader.value(ty, Place::default());
    let mut candidates = reader.offered.unwrap_or_default();
    let begins = |name: &str| name.to_lowercase().starts_with(&typed);
    if candidates.iter().any(|it| begins(&it.label)) {
        candidates.retain(|it| begins(&it.label));
    } else {
        candidates.retain(|it| begins(&it.insert));
    }
    Completion { span: start..end, candidates }
}

/// Where a value goes.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: usize,
    bits: Option<Bits>,
}

impl Place {
    fn after(self, offset: usize) -> Self {
        Self { offset: self.offset + offset, bits: None }
    }
}

struct Reader<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    bytes: Vec<u8>,
    /// The bits that have been given, which the members of a union must agree on.
    given: Vec<u8>,
    /// What could have stood where the text ends, if that is asked.
    offered: Option<Vec<Candidate>>,
}

impl<'a> Reader<'a> {
    fn new(ty: &Type, text: &'a str, offered: Option<Vec<Candidate>>) -> Self {
        let zeros = vec![0; ty.size as usize];
        Self { text, tokens: tokens(text), next: 0, bytes: zeros.clone(), given: zeros, offered }
    }

    fn value(&mut self, ty: &Type, at: Place) -> Result<(), Error> {
        if self.eat(&Token::Rest) {
            return self.leave_zero(ty, "it");
        }
        match &ty.shape {
            Shape::Array { item, len } => self.array(ty, item, *len, at),
            Shape::Struct(fields) | Shape::Tuple(fields) => self.structure(ty, fields, at),
            Shape::Variants { tag, variants } => self.variant(ty, *tag, variants, at),
            Shape::Opaque => self.string(ty, Some(ty.size), at),
            _ => self.scalar(ty, at),
        }
    }

    /// Checks that the `..` just read may stand for `what`.
    fn leave_zero(&self, ty: &Type, what: &str) -> Result<(), Error> {
        if Value::new(ty, &vec![0; ty.size as usize]).is_valid() {
            return Ok(());
        }
        Err(self.blame(self.next - 1, format!("zeros are no valid `{ty}`; write {what} out")))
    }

    /// Stores the `size` bytes of a scalar that was read from the token `first` on.
    fn put(&mut self, at: Place, size: u32, value: u128, first: usize) -> Result<(), Error> {
        let (shift, width) = at.bits.map_or((0, 8 * size), |it| (it.shift, it.width.into()));
        let (mask, value) = (mask(width) << shift, (value & mask(width)) << shift);
        let end = at.offset + at.bits.map_or(size, Bits::size) as usize;
        self.grow(end)?;
        let new = value.to_le_bytes().into_iter().zip(mask.to_le_bytes());
        for (index, (value, mask)) in (at.offset..end).zip(new) {
            if (self.bytes[index] ^ value) & mask & self.given[index] != 0 {
                let message = "this contradicts an earlier member of the union; give only one";
                return Err(self.blame(first, message));
            }
            self.bytes[index] |= value;
            self.given[index] |= mask;
        }
        Ok(())
    }

    /// Makes room for a flexible array.
    fn grow(&mut self, len: usize) -> Result<(), Error> {
        if len > MAX_SIZE as usize {
            return Err(self.blame(0, "the value is larger than 64 MiB"));
        }
        if len > self.bytes.len() {
            self.bytes.resize(len, 0);
            self.given.resize(len, 0);
        }
        Ok(())
    }

    fn peek(&self) -> &Token<'a> {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> &Token<'a> {
        self.tokens.get(self.next + ahead).map_or(&Token::End, |(token, _)| token)
    }

    fn eat(&mut self, token: &Token<'_>) -> bool {
        let is_next = self.peek() == token;
        self.next += usize::from(is_next);
        is_next
    }

    fn eat_mark(&mut self, mark: char) -> bool {
        self.eat(&Token::Mark(mark))
    }

    fn need(&mut self, mark: char) -> Result<(), Error> {
        if self.eat_mark(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn offer(&mut self, candidates: impl Iterator<Item = Candidate>) {
        if let (true, Some(offered)) = (*self.peek() == Token::End, &mut self.offered) {
            offered.extend(candidates);
        }
    }

    /// The bytes from the token `first` to the last one read, or of `first` if it is not read yet.
    fn span(&self, first: usize) -> Range<usize> {
        self.tokens[first].1.start..self.tokens[first.max(self.next.saturating_sub(1))].1.end
    }

    fn blame(&self, first: usize, message: impl Into<String>) -> Error {
        Error::new(self.span(first), message)
    }

    fn expected(&self, what: &str) -> Error {
        let span = self.span(self.next);
        let found = match self.peek() {
            Token::End => "but the text ends".into(),
            Token::Mark('?') => "but this part was not captured; fill it in".into(),
            Token::Mark('"' | '\'') => "but this quote is not closed or has a bad escape".into(),
            _ => format!("not `{}`", printable(&self.text[span.clone()])),
        };
        Error::new(span, format!("expected {what}, {found}"))
    }
}
