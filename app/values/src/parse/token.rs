//! The words of a typed value.

use std::ops::Range;

use winnow::LocatingSlice;
use winnow::ascii::multispace0;
use winnow::combinator::{alt, delimited, opt, preceded, repeat};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, none_of, one_of, take, take_while};

type Input<'a> = LocatingSlice<&'a str>;
type Lexed<T> = Result<T, EmptyError>;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, with any `::` in it.
    Word(&'a str),
    /// With its sign, prefix and suffix.
    Number(&'a str),
    Char(char),
    Text(Vec<u8>),
    /// `..`
    Rest,
    /// Any other character.
    Mark(char),
    End,
}

/// Every text has tokens, and the last is `End`.
pub fn tokens(text: &str) -> Vec<(Token<'_>, Range<usize>)> {
    let mut input = Input::new(text);
    let mut next = || preceded(multispace0, token.with_span()).parse_next(&mut input).ok();
    std::iter::from_fn(&mut next).chain([(Token::End, text.len()..text.len())]).collect()
}

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn token<'a>(input: &mut Input<'a>) -> Lexed<Token<'a>> {
    let single = alt((byte_escape.map(char::from), escape, none_of(['\\', '\''])));
    let word = (
        take_while(1.., is_in_word),
        repeat(0.., ("::", take_while(0.., is_in_word))).map(|()| ()),
    );
    alt((
        delimited((opt('b'), '"'), text, '"').map(Token::Text),
        delimited((opt('b'), '\''), single, '\'').map(Token::Char),
        number.take().map(Token::Number),
        word.take().map(Token::Word),
        "..".value(Token::Rest),
        any.map(Token::Mark),
    ))
    .parse_next(input)
}

fn number(input: &mut Input<'_>) -> Lexed<()> {
    let exponent = (one_of(['e', 'E']), one_of(['+', '-'])).void();
    let more = alt((exponent, one_of(|it| is_in_word(it) || it == '.').void()));
    let digits = (opt('.'), one_of('0'..='9'), repeat(0.., more).map(|()| ()));
    let signed_word = (one_of(['+', '-']), alt(("infinity", "inf")));
    alt(((opt(one_of(['+', '-'])), digits).void(), signed_word.void())).parse_next(input)
}

fn text(input: &mut Input<'_>) -> Lexed<Vec<u8>> {
    let utf8 = alt((escape, none_of(['\\', '"']))).map(|it| String::from(it).into_bytes());
    let pieces: Vec<_> =
        repeat(0.., alt((byte_escape.map(|it| vec![it]), utf8))).parse_next(input)?;
    Ok(pieces.concat())
}

fn byte_escape(input: &mut Input<'_>) -> Lexed<u8> {
    let digits = take(2usize).verify_map(|digits| u8::from_str_radix(digits, 16).ok());
    preceded("\\x", digits).parse_next(input)
}

fn escape(input: &mut Input<'_>) -> Lexed<char> {
    let code = take_while(1..=6, |it: char| it.is_ascii_hexdigit())
        .verify_map(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
    let named = alt(('n'.value('\n'), 'r'.value('\r'), 't'.value('\t'), '0'.value('\0')));
    preceded('\\', alt((named, one_of(['\\', '\'', '"']), delimited("u{", code, '}'))))
        .parse_next(input)
}
