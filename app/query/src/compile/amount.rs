//! Numbers that must be times, sizes or plain, in filters, in rules and by themselves.

use crate::error::Error;
use crate::number::{Dimension, Number, quantity};
use crate::syntax::{Literal, Spanned};

/// A time as a filter would have it, such as `1.5ms` or `200 us`, in nanoseconds.
pub fn parse_time(text: &str) -> Result<u64, Error> {
    time("this", &unquoted(text)).map_err(|error| error.within(text))
}

/// A size by itself, such as `512MiB`, in whole bytes.
pub fn parse_size(text: &str) -> Result<u64, Error> {
    let (literal, usage) = (unquoted(text), "write it as in `512MiB` or `4GiB`");
    let bytes = number("this", Dimension::Size, usage, &literal).and_then(|bytes| {
        whole(bytes).ok_or_else(|| Error::new(&literal.span, "this size is out of range", usage))
    });
    bytes.map_err(|error| error.within(text))
}

fn unquoted(text: &str) -> Spanned<Literal> {
    Spanned { value: Literal { text: text.trim().into(), is_quoted: false }, span: 0..text.len() }
}

fn whole(number: Number) -> Option<u64> {
    match number {
        Number::Integer(whole) => whole.try_into().ok(),
        fraction => (fraction.to_f64().round() as i128).try_into().ok(),
    }
}

/// `literal` in whole nanoseconds. `name` is what it is for.
pub fn time(name: &str, literal: &Spanned<Literal>) -> Result<u64, Error> {
    let ns = number(name, Dimension::Time, "write it as in `1.5ms` or `200us`", literal)?;
    whole(ns).ok_or_else(|| {
        Error::new(&literal.span, "this time is out of range", "write one from `0` up")
    })
}

/// `literal` as a number of the `wanted` sort. `name` is what it is for, and `usage` shows how.
pub fn number(
    name: &str,
    wanted: Dimension,
    usage: &str,
    literal: &Spanned<Literal>,
) -> Result<Number, Error> {
    let text = &literal.value.text;
    let noun = |dimension| match dimension {
        Dimension::Plain => "a plain number",
        Dimension::Time => "a time",
        Dimension::Size => "a size",
    };
    let (found, help) = match (quantity(literal)?, wanted) {
        (Some((number, Dimension::Plain)), Dimension::Time) if number != Number::Integer(0) => {
            ("has no unit".into(), format!("write `{text}ns`, `{text}us`, `{text}ms` or `{text}s`"))
        }
        (Some((number, found)), _) if found == wanted || found == Dimension::Plain => {
            return Ok(number);
        }
        (Some((_, found)), _) => (format!("is {}", noun(found)), usage.into()),
        (None, _) if literal.value.is_quoted => ("is in quotes".into(), usage.into()),
        (None, _) => ("is not".into(), usage.into()),
    };
    let message = format!("{name} is {}, but `{text}` {found}", noun(wanted));
    Err(Error::new(&literal.span, message, help))
}
