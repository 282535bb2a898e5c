//! Numbers and their units.

use std::cmp::Ordering;

use ipcscope_values::{Scalar, Type, closest};
use winnow::Parser;
use winnow::ascii::{Caseless, digit1, hex_digit1};
use winnow::combinator::{alt, opt, preceded};
use winnow::error::EmptyError;
use winnow::token::{one_of, rest};

use crate::error::Error;
use crate::syntax::{Literal, Spanned};

/// A number. Times are in nanoseconds and sizes in bytes.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// A whole one.
    Integer(i128),
    /// Any other.
    Float(f64),
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => Some(left.cmp(right)),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

impl Number {
    /// The nearest float.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The number that `scalar` is. A `bool` and a character are numbers too.
    #[inline]
    pub fn of(scalar: Scalar<'_>) -> Option<Self> {
        Some(match scalar {
            Scalar::Int(value) => Self::Integer(value),
            Scalar::Huge(value) => Self::Float(value as f64),
            Scalar::Float(value) => Self::Float(value),
            Scalar::Bool(value) => Self::Integer(value.into()),
            Scalar::Char(value) => Self::Integer(u32::from(value).into()),
            Scalar::Name(_) | Scalar::Text(_) => return None,
        })
    }

    /// How `scalar` compares with this at the precision of `ty`, if it is a number.
    #[inline]
    pub fn order_of(self, scalar: Scalar<'_>, ty: &Type) -> Option<Option<Ordering>> {
        let limit = match scalar {
            Scalar::Float(_) if ty.size == 4 => Self::Float((self.to_f64() as f32).into()),
            _ => self,
        };
        Some(Self::of(scalar)?.partial_cmp(&limit))
    }
}

/// What a number measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// Nothing with a unit.
    Plain,
    /// Nanoseconds.
    Time,
    /// Bytes.
    Size,
}

const UNITS: [(&str, Dimension, i128); 15] = [
    ("ns", Dimension::Time, 1),
    ("us", Dimension::Time, 1_000),
    // The micro sign and the Greek letter.
    ("\u{b5}s", Dimension::Time, 1_000),
    ("\u{3bc}s", Dimension::Time, 1_000),
    ("ms", Dimension::Time, 1_000_000),
    ("s", Dimension::Time, 1_000_000_000),
    ("min", Dimension::Time, 60_000_000_000),
    ("h", Dimension::Time, 3_600_000_000_000),
    ("B", Dimension::Size, 1),
    ("KiB", Dimension::Size, 1 << 10),
    ("MiB", Dimension::Size, 1 << 20),
    ("GiB", Dimension::Size, 1 << 30),
    ("kB", Dimension::Size, 1_000),
    ("MB", Dimension::Size, 1_000_000),
    ("GB", Dimension::Size, 1_000_000_000),
];

/// `KB` means 1000 to some and 1024 to others, so it is no unit.
fn unit(name: &str) -> Option<(Dimension, i128)> {
    let found = UNITS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name) && name != "KB");
    found.map(|&(_, dimension, scale)| (dimension, scale))
}

/// Whether a word after a number is meant as its unit, rightly or not.
pub(crate) fn is_unit(word: &str) -> bool {
    const WRONG: [&str; 8] = ["KB", "bytes", "sec", "secs", "seconds", "msec", "usec", "nsec"];
    unit(word).is_some() || WRONG.contains(&word)
}

/// Digits and a power of ten, so that `1.1ms` is exact.
struct Decimal(i128, i32);

impl Decimal {
    fn times(self, scale: i128) -> Option<Number> {
        let (digits, exponent) = (self.0.checked_mul(scale)?, self.1);
        let exact = 10_i128.checked_pow(exponent.unsigned_abs()).and_then(|power| {
            if exponent >= 0 {
                digits.checked_mul(power)
            } else {
                (digits % power == 0).then(|| digits / power)
            }
        });
        let float =
            || format!("{digits}e{exponent}").parse().ok().filter(|it: &f64| it.is_finite());
        exact.map(Number::Integer).or_else(|| float().map(Number::Float))
    }
}

/// A number without its sign, or `None` if it is too large.
fn magnitude(input: &mut &str) -> Result<Option<Decimal>, EmptyError> {
    let whole = |radix| move |digits| Some(Decimal(i128::from_str_radix(digits, radix).ok()?, 0));
    let exponent = preceded(one_of(['e', 'E']), (opt(one_of(['+', '-'])), digit1).take());
    let digits = alt(((digit1, opt(preceded('.', digit1))), ("", preceded('.', digit1).map(Some))));
    let decimal = (digits, opt(exponent)).map(
        |((whole, fraction), exponent): ((&str, Option<&str>), Option<&str>)| {
            let fraction = fraction.unwrap_or_default();
            let exponent = exponent.map_or(Ok(0), str::parse::<i16>).ok()?;
            let digits = format!("{whole}{fraction}").parse().ok()?;
            Some(Decimal(digits, i32::from(exponent) - fraction.len() as i32))
        },
    );
    let binary = winnow::token::take_while(1.., ['0', '1']);
    alt((
        preceded(Caseless("0x"), hex_digit1).map(whole(16)),
        preceded("0b", binary).map(whole(2)),
        decimal,
    ))
    .parse_next(input)
}

/// The number that `literal` is, and what its unit measures. `None` if it does not begin as one.
pub(crate) fn quantity(literal: &Spanned<Literal>) -> Result<Option<(Number, Dimension)>, Error> {
    let Spanned { value: Literal { text, is_quoted }, span } = literal;
    let plain = text.replace('_', "");
    let parsed = (opt(one_of(['-', '+', '−'])), magnitude, rest).parse(&plain).ok();
    let Some((sign, magnitude, name)) = parsed.filter(|_| !is_quoted && !text.starts_with('_'))
    else {
        return Ok(None);
    };
    let (dimension, scale) = match name.trim_start() {
        "" => (Dimension::Plain, 1),
        name => unit(name)
            .ok_or_else(|| Error::new(span, format!("`{name}` is not a unit"), unit_help(name)))?,
    };
    let scale = if matches!(sign, None | Some('+')) { scale } else { -scale };
    let number = magnitude.and_then(|magnitude| magnitude.times(scale));
    let too_long = || Error::new(span, "this number is out of range", "write a shorter one");
    Ok(Some((number.ok_or_else(too_long)?, dimension)))
}

fn unit_help(name: &str) -> String {
    match (name, closest(name, ["KiB", "MiB"]).filter(|_| name.len() > 2)) {
        ("KB" | "K" | "k", _) => "write `KiB` for 1024 bytes, or `kB` for 1000".into(),
        ("usec" | "msec" | "nsec", _) => format!("did you mean `{}`?", &name[..2]),
        ("sec" | "secs" | "seconds", _) => "did you mean `s`?".into(),
        (_, Some(unit)) => format!("did you mean `{unit}`?"),
        _ => "times are in ns, us, ms, s, min or h, and sizes in B, KiB, MiB, GiB, kB, MB or GB"
            .into(),
    }
}
