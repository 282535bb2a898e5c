//! Checks a frame before defmt's decoder sees it.
//!
//! The decoder believes the lengths and the nesting that a frame states, so a damaged one can make
//! it ask for more memory than there is, which ends the process. This only steps over the values.

use std::collections::{BTreeMap, HashMap};

use defmt_parser::{DisplayHint, Fragment, Parameter, ParserMode, Type, get_max_bitfield_range};
use object::{Object, ObjectSection, ObjectSymbol};

use super::Unreadable::{self, Damaged, Incomplete};

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 1 << 16;
/// Later dates, in seconds or in milliseconds, may not be printable. This is the year 2527 in the latter.
const MAX_DATE: u64 = 1 << 44;

/// An image's format strings.
#[derive(Default)]
pub(super) struct Formats {
    by_index: HashMap<u64, String>,
    timestamp: String,
}

impl Formats {
    pub fn of(file: &object::File<'_>) -> Self {
        let mut formats = Self::default();
        let is_defmt = |index| {
            file.section_by_index(index)
                .and_then(|at| at.name())
                .is_ok_and(|name| name.starts_with(".defmt"))
        };
        for symbol in file.symbols().filter(|symbol| symbol.section_index().is_some_and(is_defmt)) {
            let name: serde_json::Value =
                serde_json::from_str(symbol.name().unwrap_or_default()).unwrap_or_default();
            match (name["tag"].as_str(), name["data"].as_str()) {
                (Some("defmt_timestamp"), Some(format)) => formats.timestamp = format.into(),
                (_, Some(format)) => _ = formats.by_index.insert(symbol.address(), format.into()),
                _ => {}
            }
        }
        formats
    }

    /// Whether `bytes` start with a whole frame of a reasonable size.
    pub fn check(&self, bytes: &[u8]) -> Result<(), Unreadable> {
        let mut walk = Walk { formats: self, bytes, values_left: MAX_VALUES };
        let format = walk.format()?;
        walk.arguments(&self.timestamp, 0)?;
        walk.arguments(format, 0)
    }
}

struct Walk<'a> {
    formats: &'a Formats,
    bytes: &'a [u8],
    values_left: usize,
}

impl<'a> Walk<'a> {
    fn skip(&mut self, len: usize) -> Result<&'a [u8], Unreadable> {
        self.bytes.split_off(..len).ok_or(Incomplete)
    }

    fn number(&mut self, len: usize) -> Result<u64, Unreadable> {
        Ok(self.skip(len)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn format(&mut self) -> Result<&'a str, Unreadable> {
        self.formats.by_index.get(&self.number(2)?).map(String::as_str).ok_or(Damaged)
    }

    /// `count` values of one type, which comes first.
    fn values(&mut self, count: usize, depth: usize) -> Result<(), Unreadable> {
        let variants: Vec<_> = self.format()?.split('|').collect();
        let tag_len = usize::from(variants.len() > 1) + usize::from(variants.len() > 256);
        (0..count).try_for_each(|_| {
            let variant = variants.get(self.number(tag_len)? as usize).ok_or(Damaged)?;
            self.arguments(variant, depth + 1)
        })
    }

    fn arguments(&mut self, format: &str, depth: usize) -> Result<(), Unreadable> {
        self.values_left =
            self.values_left.checked_sub(1).filter(|_| depth <= MAX_DEPTH).ok_or(Damaged)?;
        let mut uses = BTreeMap::<_, Vec<_>>::new();
        for fragment in
            defmt_parser::parse(format, ParserMode::ForwardsCompatible).map_err(|_| Damaged)?
        {
            if let Fragment::Parameter(parameter) = fragment {
                uses.entry(parameter.index).or_default().push(parameter);
            }
        }
        uses.values().try_for_each(|uses| self.argument(uses, depth))
    }

    /// One argument, from each place where its format uses it.
    fn argument(&mut self, uses: &[Parameter], depth: usize) -> Result<(), Unreadable> {
        let len = match uses[0].ty {
            Type::U64 if matches!(uses[0].hint, Some(DisplayHint::ISO8601(_))) => {
                return if self.number(8)? <= MAX_DATE { Ok(()) } else { Err(Damaged) };
            }
            Type::Bool | Type::I8 | Type::U8 => 1,
            Type::I16 | Type::U16 | Type::IStr => 2,
            Type::I32 | Type::U32 | Type::Isize | Type::Usize | Type::F32 | Type::Char => 4,
            Type::I64 | Type::U64 | Type::F64 => 8,
            Type::I128 | Type::U128 => 16,
            Type::BitField(_) => {
                let (start, end) = get_max_bitfield_range(uses.iter()).ok_or(Damaged)?;
                usize::from(end.div_ceil(8) - start / 8).next_power_of_two()
            }
            Type::U8Array(len) => len,
            Type::Str | Type::U8Slice => self.number(4)? as usize,
            Type::Debug | Type::Display => {
                1 + self.bytes.iter().position(|byte| *byte == 0xff).ok_or(Incomplete)?
            }
            Type::Format => return self.values(1, depth),
            Type::FormatArray(count) => return self.values(count, depth),
            Type::FormatSlice => {
                return self.number(4).and_then(|count| self.values(count as usize, depth));
            }
            Type::FormatSequence => {
                while !self.bytes.starts_with(&[0, 0]) {
                    self.format().and_then(|format| self.arguments(format, depth + 1))?;
                }
                2
            }
        };
        self.skip(len).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_that_would_exhaust_the_decoder_are_refused() {
        let formats = ["{=[?]}", "{=u8}", "()", "{=?}", "{=u64:iso8601s}"].map(String::from);
        let formats = Formats { by_index: (1..).zip(formats).collect(), timestamp: String::new() };
        assert_eq!(formats.check(&[1, 0, 2, 0, 0, 0, 2, 0, 7, 8]), Ok(()));
        assert_eq!(formats.check(&[1, 0, 0xff, 0xff, 0xff, 0xff, 2, 0, 7, 8]), Err(Incomplete));
        assert_eq!(formats.check(&[1, 0, 0xff, 0xff, 0xff, 0xff, 3, 0]), Err(Damaged));
        assert_eq!(formats.check(&[[4, 0].repeat(9), vec![3, 0]].concat()), Ok(()));
        assert_eq!(formats.check(&[[4, 0].repeat(9999), vec![3, 0]].concat()), Err(Damaged));
        assert_eq!(formats.check(&[5, 0, 0, 0, 0, 0, 0, 0, 0, 1]), Err(Damaged));
    }
}
