//! Text to syntax.
//!
//! A condition ends at the first thing that cannot carry it on, so it can be part of a longer text.

use winnow::Parser as _;
use winnow::ascii::digit1;
use winnow::combinator::{alt, not, opt, peek, preceded};
use winnow::error::EmptyError;
use winnow::stream::Location;
use winnow::token::any;

use crate::error::{Error, Span};
use crate::syntax::{Comparison, Expr, Literal, Operator, Spanned};
use crate::token::{self, Input, keyword};

/// The longest filter, in bytes.
pub const MAX_LEN: usize = 4096;
/// How many parentheses and `not`s may be open at once.
pub const MAX_NESTING: usize = 32;

type Parsed = Result<Spanned<Expr>, Error>;

/// What could come next where a text ends.
#[derive(Clone, Debug)]
pub enum Wanted {
    Condition,
    /// An operator if this word is a field, and otherwise `and` or `or`.
    After(String),
    /// Something to compare this field with.
    Value(String),
    Connective,
}

pub fn parse(text: &str) -> Parsed {
    check_len(text, &(0..text.len()))?;
    let mut parser = Parser::new(text);
    let condition = parser.condition()?;
    if parser.input.is_empty() { Ok(condition) } else { Err(parser.leftover()) }
}

/// Refuses a filter that is too long, given its `span` in `text`.
pub fn check_len(text: &str, span: &Span) -> Result<(), Error> {
    if span.len() <= MAX_LEN {
        return Ok(());
    }
    let end = span.start + MAX_LEN;
    let span = text.floor_char_boundary(end)..text.ceil_char_boundary(end + 1);
    let message = format!("the filter is longer than {MAX_LEN} bytes");
    Err(Error::new(&span, message, "a glob, as in `channel ~ \"ctl.*\"`, is shorter"))
}

/// `None` if there is a mistake before the end.
pub fn wanted_after(text: &str) -> Option<Wanted> {
    let mut parser = Parser::new(text);
    _ = parser.condition();
    parser.wanted
}

pub struct Parser<'a> {
    pub input: Input<'a>,
    nesting: usize,
    wanted: Option<Wanted>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { input: Input::new(text), nesting: 0, wanted: None }
    }

    /// Skips spaces, and takes `token` if it is next.
    pub fn eat<T>(
        &mut self,
        token: impl winnow::Parser<Input<'a>, T, EmptyError>,
    ) -> Option<Spanned<T>> {
        let found = preceded(token::spaces, opt(token.with_span())).parse_next(&mut self.input);
        found.ok()?.map(|(value, span)| Spanned { value, span })
    }

    fn want(&mut self, wanted: impl FnOnce() -> Wanted) {
        if self.eat(not(any)).is_some() {
            self.wanted.get_or_insert_with(wanted);
        }
    }

    /// What is next, in words for an error.
    fn next(&mut self) -> (String, Span) {
        let token = alt((token::word, token::symbols, token::quoted.take(), any.take()));
        match self.eat(peek(token.with_span())) {
            Some(Spanned { value: (text, span), .. }) => (format!("`{text}`"), span),
            None => {
                let end = self.input.current_token_start();
                ("the end".into(), end..end)
            }
        }
    }

    pub fn expected(&mut self, what: &str, help: &str) -> Error {
        let (found, span) = self.next();
        Error::new(&span, format!("expected {what}, but found {found}"), help)
    }

    pub fn condition(&mut self) -> Parsed {
        let all = |parser: &mut Self| parser.series(("and", "&&"), Expr::All, Self::term);
        self.series(("or", "||"), Expr::Any, all)
    }

    fn series(
        &mut self,
        (word, symbol): (&'static str, &'static str),
        join: fn(Vec<Spanned<Expr>>) -> Expr,
        part: impl Fn(&mut Self) -> Parsed,
    ) -> Parsed {
        let mut parts = vec![part(self)?];
        self.want(|| Wanted::Connective);
        while self.eat(alt((keyword(word), symbol.void()))).is_some() {
            parts.push(part(self)?);
            self.want(|| Wanted::Connective);
        }
        let span = parts[0].span.start..parts[parts.len() - 1].span.end;
        Ok(if parts.len() == 1 { parts.remove(0) } else { Spanned { value: join(parts), span } })
    }

    fn term(&mut self) -> Parsed {
        self.want(|| Wanted::Condition);
        if let Some(Spanned { span, .. }) = self.eat(alt((keyword("not"), '!'.void()))) {
            let inner = self.nested(&span, Self::term)?;
            let span = span.start..inner.span.end;
            return Ok(Spanned { value: Expr::Not(Box::new(inner)), span });
        }
        if let Some(Spanned { span: open, .. }) = self.eat('(') {
            let inner = self.nested(&open, Self::condition)?;
            return match self.eat(')') {
                Some(close) => Ok(Spanned { span: open.start..close.span.end, ..inner }),
                None if self.input.is_empty() => {
                    Err(Error::new(&open, "this `(` is never closed", "add a `)`"))
                }
                None => Err(self.leftover()),
            };
        }
        match self.eat(preceded(not(token::connective), token::word).map(str::to_owned)) {
            Some(word) => self.comparison(word),
            None => Err(self.expected(
                "a condition",
                "write a kind of event or a comparison, as in `put and channel == \"audio\"`",
            )),
        }
    }

    fn nested(&mut self, opening: &Span, inner: fn(&mut Self) -> Parsed) -> Parsed {
        if self.nesting == MAX_NESTING {
            let message = format!("the filter is nested more than {MAX_NESTING} deep");
            return Err(Error::new(opening, message, "use fewer parentheses and `not`s"));
        }
        self.nesting += 1;
        let parsed = inner(self);
        self.nesting -= 1;
        parsed
    }

    fn comparison(&mut self, field: Spanned<String>) -> Parsed {
        self.want(|| Wanted::After(field.value.clone()));
        let Some(symbols) = self.eat(token::symbols) else {
            return Ok(Spanned { value: Expr::Word(field.value), span: field.span });
        };
        let operator = operator(symbols)?;
        self.want(|| Wanted::Value(field.value.clone()));
        let literal = self.literal()?;
        let span = field.span.start..literal.span.end;
        Ok(Spanned { value: Expr::Compare(Comparison { field, operator, literal }), span })
    }

    pub fn literal(&mut self) -> Result<Spanned<Literal>, Error> {
        if let Some(Spanned { value: (text, is_closed), span }) = self.eat(token::quoted) {
            if !is_closed {
                return Err(Error::new(&span, "this quote is never closed", "add one at its end"));
            }
            let value = Literal { text: token::unescape(text), is_quoted: true };
            return Ok(Spanned { value, span });
        }
        if let Some(Spanned { span, .. }) = self.eat((digit1, ',', digit1)) {
            let help = "write a fraction as `1.5`, and a large number as `1_000`";
            return Err(Error::new(&span, "a number has no comma", help));
        }
        self.eat(token::bare.map(|text| Literal { text: text.into(), is_quoted: false }))
            .ok_or_else(|| self.expected("a value", "write a number, or a name in quotes"))
    }

    /// The error for whatever follows a complete condition.
    fn leftover(&mut self) -> Error {
        if let Some(close) = self.eat(')') {
            return Error::new(&close.span, "this `)` closes nothing", "remove it, or add a `(`");
        }
        let help = match self.eat(peek(token::symbols)).map(|symbols| symbols.value) {
            Some("&" | "|") | None => {
                "join conditions with `and` or `or`, and put quotes around a name with spaces"
            }
            Some(_) => "compare one thing at a time, as in `len > 4 and len < 16`",
        };
        self.expected("`and` or `or`", help)
    }
}

pub fn operator(
    Spanned { value: symbols, span }: Spanned<&str>,
) -> Result<Spanned<Operator>, Error> {
    let symbol = match symbols {
        "=" => "==",
        "≠" => "!=",
        "≤" => "<=",
        "≥" => ">=",
        other => other,
    };
    if let Some(value) = Operator::ALL.into_iter().find(|known| known.symbol() == symbol) {
        return Ok(Spanned { value, span });
    }
    let help = match symbols {
        "=>" => "write `>=`",
        "=<" => "write `<=`",
        "<>" | "=!" | "!==" => "write `!=`",
        "===" => "write `==`",
        "=~" | "~=" => "write `~`, which takes a glob such as \"ctl.*\"",
        "&" => "write `and`",
        "|" => "write `or`",
        "!" => "write `and not`, or `!=`",
        _ => "the operators are ==, !=, <, <=, >, >=, ~ and !~",
    };
    Err(Error::new(&span, format!("`{symbols}` is not an operator"), help))
}
