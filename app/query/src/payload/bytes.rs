//! Comparisons that need no type.

use crate::name::Pattern;
use crate::number::Number;
use crate::syntax::Operator;
use crate::truth::Truth;

#[derive(Clone, Debug)]
pub enum Bytes {
    /// The byte at an index.
    Byte(usize, Number),
    /// The whole message, as an unsigned little-endian integer of up to 8 bytes.
    Integer(Number),
    Exact(Vec<u8>),
    /// With whether it ends in `*`, so that a message's first bytes can prove a match.
    Glob(Pattern, bool),
}

impl Bytes {
    /// `captured` are the first bytes of a message of `len`.
    #[inline]
    pub fn test(&self, operator: Operator, captured: &[u8], len: Option<usize>) -> Truth {
        let captured = &captured[..captured.len().min(len.unwrap_or(usize::MAX))];
        let is_whole = len == Some(captured.len());
        let compare = |value: u64, limit| {
            operator.holds(Number::Integer(value.into()).partial_cmp(limit)).into()
        };
        let equal = |is_equal: bool| (is_equal != operator.is_negative()).into();
        match self {
            Self::Byte(index, limit) => match captured.get(*index) {
                Some(&byte) => compare(byte.into(), limit),
                None if len.is_some_and(|len| *index >= len) => Truth::No,
                None => Truth::Unknown,
            },
            Self::Integer(_) if len == Some(0) => Truth::No,
            Self::Integer(limit) if is_whole && captured.len() <= size_of::<u64>() => {
                compare(captured.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte)), limit)
            }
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
            Self::Integer(_) | Self::Exact(_) => Truth::Unknown,
        }
    }
}
