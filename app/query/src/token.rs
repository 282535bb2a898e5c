//! The smallest pieces of the language.

use winnow::ascii::Caseless;
use winnow::combinator::{alt, not, opt, preceded, repeat, terminated};
use winnow::error::EmptyError;
use winnow::token::{any, one_of, take_till, take_while};
use winnow::{LocatingSlice, Parser};

use crate::number::is_unit;

pub type Input<'a> = LocatingSlice<&'a str>;
type Token<T> = Result<T, EmptyError>;

/// Word processors and chat programs curl quotes, and not always the right way round.
const QUOTES: [&str; 2] = ["\"“”„", "'‘’"];
const SYMBOLS: &str = "=<>!~&|≤≥≠";

pub fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

/// The quotes that can close what `opening` opens, if it is a quote.
pub fn closers(opening: char) -> Option<&'static str> {
    match opening {
        // Between straight quotes, curly ones are text.
        '"' => Some("\""),
        '\'' => Some("'"),
        _ => QUOTES.into_iter().find(|quotes| quotes.contains(opening)),
    }
}

/// Whether it can be in a word or a value without quotes.
pub fn is_bare(character: char) -> bool {
    !(is_space(character) || SYMBOLS.contains(character) || "(),".contains(character))
        && closers(character).is_none()
}

pub fn spaces(input: &mut Input<'_>) -> Token<()> {
    take_while(0.., is_space).void().parse_next(input)
}

pub fn word<'a>(input: &mut Input<'a>) -> Token<&'a str> {
    take_while(1.., is_bare).parse_next(input)
}

pub fn keyword<'a>(name: &'static str) -> impl Parser<Input<'a>, (), EmptyError> {
    terminated(Caseless(name), not(one_of(is_bare))).void()
}

/// `and`, `or` or `not`.
pub fn connective(input: &mut Input<'_>) -> Token<()> {
    alt((keyword("and"), keyword("or"), keyword("not"))).parse_next(input)
}

/// All that may be meant as one operator.
pub fn symbols<'a>(input: &mut Input<'a>) -> Token<&'a str> {
    preceded(not(alt(("&&", "||"))), take_while(1.., |it| SYMBOLS.contains(it))).parse_next(input)
}

/// A value without quotes. A number may stand apart from its unit.
pub fn bare<'a>(input: &mut Input<'a>) -> Token<&'a str> {
    let number =
        word.verify(|word: &str| word.trim_start_matches('-').starts_with(char::is_numeric));
    let quantity = (number, take_while(1.., is_space), word.verify(is_unit)).take();
    preceded(not(connective), alt((quantity, word))).parse_next(input)
}

/// The text between quotes, as it was written, and whether they are closed.
pub fn quoted<'a>(input: &mut Input<'a>) -> Token<(&'a str, bool)> {
    let closers = any.verify_map(closers).parse_next(input)?;
    let plain = take_till(1.., |it| it == '\\' || it == '\n' || closers.contains(it));
    let text = repeat::<_, _, (), _, _>(0.., alt((plain.void(), ('\\', any).void()))).take();
    let end = opt(one_of(|it| closers.contains(it))).map(|end| end.is_some());
    (text, end).parse_next(input)
}

/// A backslash before anything that has no escape stands for itself, as in a path.
pub fn unescape(mut text: &str) -> String {
    let escape = preceded(
        '\\',
        alt((
            'n'.value('\n'),
            'r'.value('\r'),
            't'.value('\t'),
            '0'.value('\0'),
            one_of(|it| it == '\\' || closers(it).is_some()),
        )),
    );
    let all: Token<String> = repeat(0.., alt((escape, any))).parse_next(&mut text);
    all.unwrap_or_default()
}

/// `text` as a filter would have it.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
}
