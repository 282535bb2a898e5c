//! Numbers, characters and named constants.

use ipcscope_model::types::{Shape, Type};

use super::token::Token;
use super::{Candidate, Place, Reader};
use crate::line::{bare_name, quiet_nan};
use crate::value::mask;
use crate::{Error, Value};

impl<'a> Reader<'a> {
    pub(super) fn scalar(&mut self, ty: &Type, at: Place) -> Result<(), Error> {
        let first = self.next;
        let width = at.bits.map_or(8 * ty.size, |bits| bits.width.into());
        let bits = match &ty.shape {
            Shape::Float => self.float(ty)?,
            Shape::Bool => self.constant(ty, &[("false".into(), 0), ("true".into(), 1)], width)?,
            Shape::Enum { names, .. } => self.constant(ty, names, width)?,
            _ => self.integer(ty, width)?,
        };
        if !Value::new(ty, &bits.to_le_bytes()).is_valid() {
            return Err(self.blame(first, format!("{bits} is no valid `{ty}`")));
        }
        self.put(at, ty.size, bits, first)
    }

    /// The bits of an integer that must fit in `width` of them.
    fn integer(&mut self, ty: &Type, width: u32) -> Result<u128, Error> {
        let (is_negative, magnitude) = match *self.peek() {
            Token::Number(text) => integer(text),
            Token::Char(character) => Some((false, Some(character.into()))),
            Token::Word("NULL" | "null") if matches!(ty.shape, Shape::Pointer) => {
                Some((false, Some(0)))
            }
            _ => None,
        }
        .ok_or_else(|| match ty.shape {
            Shape::Char => self.expected("a character such as 'a'"),
            _ => self.expected(&format!("an integer for `{ty}`")),
        })?;
        self.next += 1;
        let bits = self.fit(ty, width, is_negative, magnitude)?;
        Ok(bits & mask(8 * ty.size))
    }

    /// Checks the range of the token just read. A `magnitude` beyond 128 bits is `None`.
    fn fit(
        &self,
        ty: &Type,
        width: u32,
        is_negative: bool,
        magnitude: Option<u128>,
    ) -> Result<u128, Error> {
        let most = mask(width) >> u32::from(ty.is_signed());
        let least = if ty.is_signed() { most + 1 } else { 0 };
        match magnitude {
            Some(magnitude) if is_negative && magnitude <= least => Ok(magnitude.wrapping_neg()),
            Some(magnitude) if !is_negative && magnitude <= most => Ok(magnitude),
            _ => {
                let typed = ipcscope_model::printable(&self.text[self.span(self.next - 1)]);
                let sign = if least > 0 { "-" } else { "" };
                let bits =
                    if width < 8 * ty.size { format!("{width} bits of ") } else { "".into() };
                let range = format!("{sign}{least} to {most}");
                let message =
                    format!("{typed} is out of range for {bits}`{ty}`, which holds {range}");
                Err(self.blame(self.next - 1, message))
            }
        }
    }

    fn constant(&mut self, ty: &Type, names: &[(String, u128)], width: u32) -> Result<u128, Error> {
        self.offer(names.iter().map(|(name, bits)| Candidate {
            label: name.clone(),
            insert: Value::new(ty, &bits.to_le_bytes()).to_string(),
            ty: ty.name.clone(),
        }));
        if let Token::Number(_) = self.peek() {
            return self.integer(ty, width);
        }
        let known: Vec<_> = names.iter().map(|(name, _)| &**name).collect();
        let bits = names[self.choose(ty, &known)?].1;
        let is_negative = ty.is_signed() && bits > mask(8 * ty.size) >> 1;
        let magnitude = if is_negative { bits.wrapping_neg() & mask(8 * ty.size) } else { bits };
        self.fit(ty, width, is_negative, Some(magnitude)).map(|_| bits)
    }

    /// The index of the next word in `known`. It may have the name of `ty` before it.
    pub(super) fn choose(&mut self, ty: &Type, known: &[&str]) -> Result<usize, Error> {
        let Token::Word(word) = *self.peek() else {
            return Err(self.expected(&format!("one of {}", crate::error::listed(known))));
        };
        let span = self.span(self.next);
        let mut path = word.rsplit("::");
        let name = path.next().unwrap_or_default();
        if let Some(owner) = path.next().filter(|&owner| owner != bare_name(ty)) {
            return Err(Error::new(span, format!("expected a `{ty}`, not a `{owner}`")));
        }
        self.next += 1;
        let what = if matches!(ty.shape, Shape::Bool) || ty.is_c { "value" } else { "variant" };
        let unknown =
            || Error::unknown(span.end - name.len()..span.end, &ty.name, what, name, known);
        known.iter().position(|&known| known == name).ok_or_else(unknown)
    }

    fn float(&mut self, ty: &Type) -> Result<u128, Error> {
        let (Token::Number(text) | Token::Word(text)) = *self.peek() else {
            return Err(self.expected(&format!("a number for `{ty}`")));
        };
        let digits = text.replace('_', "").to_lowercase();
        let is_word = digits.ends_with("inf") || digits.ends_with("infinity");
        let suffix = ["f32", "f64", "f"].into_iter().find_map(|it| digits.strip_suffix(it));
        let digits = suffix.filter(|_| !is_word).unwrap_or(&digits);
        let parsed = match ty.size {
            4 => digits.parse::<f32>().map(|it| (it.to_bits().into(), f64::from(it))),
            _ => digits.parse::<f64>().map(|it| (it.to_bits().into(), it)),
        };
        let (bits, value) = parsed.map_err(|_| self.expected(&format!("a number for `{ty}`")))?;
        self.next += 1;
        if value.is_infinite() && !is_word {
            return Err(self.blame(self.next - 1, format!("{text} is out of range for `{ty}`")));
        }
        if value.is_nan() { self.nan(ty) } else { Ok(bits) }
    }

    /// `NaN` may have its bits after it.
    fn nan(&mut self, ty: &Type) -> Result<u128, Error> {
        if !self.eat_mark('(') {
            return Ok(quiet_nan(ty));
        }
        let bits = self.integer(ty, 8 * ty.size)?;
        let value = Value::new(ty, &bits.to_le_bytes()).to_string();
        if !value.starts_with("NaN") {
            return Err(
                self.blame(self.next - 1, format!("these are the bits of {value}, not a NaN"))
            );
        }
        self.need(')').map(|()| bits)
    }

    /// A count, as in `[0; 192]`.
    pub(super) fn count(&mut self) -> Result<usize, Error> {
        let count = match *self.peek() {
            Token::Number(text) => integer(text).filter(|(is_negative, _)| !is_negative),
            _ => None,
        };
        let count = count.and_then(|(_, magnitude)| u32::try_from(magnitude?).ok());
        let count =
            count.filter(|&count| count != 0).ok_or_else(|| self.expected("a count from 1"))?;
        self.next += 1;
        Ok(count as usize)
    }
}

/// Whether it is negative, and its magnitude if 128 bits hold that.
fn integer(text: &str) -> Option<(bool, Option<u128>)> {
    let digits = text.trim_start_matches(['+', '-']).replace('_', "").to_lowercase();
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (10, &*digits),
    };
    let (digits, suffix) = digits.split_at(digits.find(['u', 'i', 'l']).unwrap_or(digits.len()));
    let size = suffix.trim_start_matches(['u', 'i', 'l']);
    let is_sound = !digits.is_empty()
        && digits.chars().all(|digit| digit.is_digit(radix))
        && ["", "8", "16", "32", "64", "128", "size"].contains(&size);
    is_sound.then(|| (text.starts_with('-'), u128::from_str_radix(digits, radix).ok()))
}
