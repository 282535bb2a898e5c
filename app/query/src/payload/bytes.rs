//! Comparisons that need no type.

use crate::datum::Datum;
use crate::name::Pattern;
use crate::number::Number;
use crate::syntax::Operator;
use crate::truth::{Reading, Truth};

#[derive(Clone, Debug)]
pub enum Bytes {
    /// The byte at an index.
    Byte(usize, Number),
    /// The whole message, as an unsigned little-endian integer of up to 8 bytes.
    Integer(Number),
    Exact(Vec<u8>),
    /// With whether it ends in `*`, so that a message's first bytes can prove a match.
    Glob(Pattern, bool),
    /// The whole message as a key: an integer if it can be one.
    Whole,
}

impl Bytes {
    /// `captured` are the first bytes of a message of `len`.
    #[inline(always)]
    pub fn test(&self, operator: Operator, captured: &[u8], len: Option<usize>) -> Truth {
        match self {
            Self::Byte(index, Number::Integer(limit)) => byte(*index, captured, len)
                .test(|byte| operator.holds(Some(i128::from(byte).cmp(limit))).into()),
            _ => self.test_any(operator, captured, len),
        }
    }

    fn test_any(&self, operator: Operator, captured: &[u8], len: Option<usize>) -> Truth {
        let captured = &captured[..captured.len().min(len.unwrap_or(usize::MAX))];
        let is_whole = len == Some(captured.len());
        let equal = |is_equal: bool| (is_equal != operator.is_negative()).into();
        match self {
            Self::Byte(_, limit) | Self::Integer(limit) => self.read(captured, len).test(|datum| {
                matches!(datum, Datum::Number(it) if operator.holds(it.partial_cmp(limit))).into()
            }),
            Self::Exact(bytes)
                if !bytes.starts_with(captured) || len.is_some_and(|len| len != bytes.len()) =>
            {
                equal(false)
            }
            Self::Exact(_) if is_whole => equal(true),
            Self::Glob(glob, is_open) => match glob.matches(&String::from_utf8_lossy(captured)) {
                fits if is_whole || fits && *is_open => equal(fits),
                _ => Truth::Unknown,
            },
            Self::Exact(_) | Self::Whole => Truth::Unknown,
        }
    }

    #[inline]
    pub fn read<'a>(&self, captured: &'a [u8], len: Option<usize>) -> Reading<Datum<'a>> {
        let captured = &captured[..captured.len().min(len.unwrap_or(usize::MAX))];
        match self {
            Self::Byte(index, _) => byte(*index, captured, len).map(Datum::integer),
            Self::Integer(_) if len == Some(0) => Reading::Absent,
            _ if len != Some(captured.len()) => Reading::Unknown,
            _ if (1..=size_of::<u64>()).contains(&captured.len()) => {
                let word = captured.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
                Reading::Known(Datum::integer(word))
            }
            Self::Integer(_) => Reading::Unknown,
            _ => Reading::Known(Datum::Bytes(captured)),
        }
    }
}

#[inline(always)]
fn byte(index: usize, captured: &[u8], len: Option<usize>) -> Reading<u8> {
    match len.is_none_or(|len| index < len) {
        true => Reading::new(captured.get(index).copied(), true),
        false => Reading::Absent,
    }
}
