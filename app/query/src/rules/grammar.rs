//! A rules file to rules.

use std::collections::HashSet;

use ipcscope_values::closest;
use winnow::Parser as _;
use winnow::combinator::{alt, peek, repeat};
use winnow::error::EmptyError;
use winnow::stream::Location;
use winnow::token::{any, take_till};

use super::after::After;
use super::before::Before;
use super::doubt::Window;
use super::operands::{aggregate, check_numeric, count_limit, key, rate_limit, statistic_of};
use super::pairs::Pairs;
use super::rule::{Form, Rule};
use super::tally::Tally;
use super::terms::Terms;
use crate::Filter;
use crate::compile::time;
use crate::datum::Selector;
use crate::error::Error;
use crate::number::Number;
use crate::parse::{Parser, operator};
use crate::syntax::{Operator, Spanned};
use crate::token::{self, Input, keyword};

/// The most rules in one file.
pub const MAX_RULES: usize = 10_000;
const MAX_RULES_A_LINE: usize = 100;
const MAX_KEYS: usize = 8;

const END: &str = "the rule to end";
const EXAMPLE: &str = "write one as in `rule \"no traps\": never trap`";
const FORMS: [&str; 10] =
    ["never", "after", "before", "count", "rate", "min", "max", "mean", "median", "p99"];
const CLAUSES: [&str; 8] = ["and", "or", "expect", "within", "by", "from", "until", "rule"];

pub fn parse(text: &str) -> Result<Vec<Rule>, Error> {
    let text = &without_comments(text);
    let mut grammar = Grammar { parser: Parser::new(text), text };
    let (mut rules, mut names) = (Vec::new(), HashSet::new());
    let (mut on_line, mut previous) = (0, 0);
    while grammar.parser.eat(peek(any)).is_some() {
        let name = grammar.heading(rules.is_empty())?;
        if rules.len() == MAX_RULES {
            let message = format!("the file has more than {MAX_RULES} rules");
            return Err(Error::new(&name.span, message, "split it, or use globs"));
        }
        let is_new_line = text[previous..name.span.start].contains('\n');
        (on_line, previous) = (if is_new_line { 1 } else { on_line + 1 }, name.span.start);
        if on_line > MAX_RULES_A_LINE {
            let message = format!("this line has more than {MAX_RULES_A_LINE} rules");
            return Err(Error::new(&name.span, message, "give each rule its own line"));
        }
        if !names.insert(name.value.clone()) {
            let help = "give each its own name, so that their results can be told apart";
            return Err(Error::new(&name.span, "another rule has this name", help));
        }
        rules.push(grammar.rule(name.value)?);
    }
    if rules.is_empty() {
        Err(Error::new(&(0..0), "the file has no rules", EXAMPLE))
    } else {
        Ok(rules)
    }
}

/// With spaces in place of each comment and semicolon, so that every span stays where it is.
fn without_comments(text: &str) -> String {
    let comment =
        alt((('#', take_till(0.., '\n')).take(), ";")).map(|it: &str| " ".repeat(it.len()));
    let other = alt((
        token::quoted.take(),
        take_till(1.., |it| !token::is_bare(it) || "#;".contains(it)),
        any.take(),
    ));
    let all: Result<Vec<_>, EmptyError> =
        repeat(0.., alt((comment, other.map(str::to_owned)))).parse_next(&mut Input::new(text));
    all.unwrap_or_default().concat()
}

struct Grammar<'a> {
    parser: Parser<'a>,
    text: &'a str,
}

impl Grammar<'_> {
    fn takes(&mut self, word: &'static str) -> bool {
        self.parser.eat(keyword(word)).is_some()
    }

    /// The error for whatever stands where `what` should.
    fn expected(&mut self, what: &str, help: &str) -> Error {
        let word = self.parser.eat(peek(token::word)).map(|word| word.value.to_lowercase());
        let near = word.as_deref().and_then(|word| closest(word, CLAUSES).filter(|&it| it != word));
        let help = match (word.as_deref().unwrap_or_default(), near) {
            ("after" | "since" | "to" | "before" | "during", _) if what == END => {
                "write a window as in `from 100ms until 2s`".into()
            }
            ("and" | "or", _) if what == END => "give each comparison a rule of its own".into(),
            (_, Some(near)) => format!("did you mean `{near}`?"),
            (word, _) if word.starts_with('/') => "a comment begins with `#`".into(),
            _ => help.into(),
        };
        self.parser.expected(what, &help)
    }

    fn needs(&mut self, token: &'static str, help: &str) -> Result<(), Error> {
        let is_there = match token.parse::<char>() {
            Ok(symbol) => self.parser.eat(symbol).is_some(),
            Err(_) => self.takes(token),
        };
        if is_there { Ok(()) } else { Err(self.expected(&format!("`{token}`"), help)) }
    }

    /// `rule "NAME":`
    fn heading(&mut self, is_first: bool) -> Result<Spanned<String>, Error> {
        if !self.takes("rule") {
            let more =
                "join conditions with `and` or `or`; only `from` and `until` may follow them";
            let (what, help) = if is_first { ("`rule`", EXAMPLE) } else { (END, more) };
            return Err(self.expected(what, help));
        }
        if self.parser.eat(peek(token::quoted)).is_none() {
            return Err(self.expected("the rule's name in quotes", EXAMPLE));
        }
        let Spanned { value, span } = self.parser.literal()?;
        if value.text.trim().is_empty() {
            return Err(Error::new(&span, "the rule's name is empty", EXAMPLE));
        }
        self.needs(":", EXAMPLE)?;
        Ok(Spanned { value: value.text, span })
    }

    fn rule(&mut self, name: String) -> Result<Rule, Error> {
        let Some(word) = self.parser.eat(token::word) else {
            return Err(
                self.expected("what must hold", &format!("begin with {}", FORMS.join(", ")))
            );
        };
        let (subject, form) = match word.value.to_lowercase().as_str() {
            "never" => {
                let none = Terms { operator: Operator::Equal, limit: Number::Integer(0) };
                (self.filter()?, Form::Tally(Tally::count(none).into()))
            }
            "after" => self.after()?,
            "before" => self.before()?,
            "count" => self.tally(false)?,
            "rate" => self.tally(true)?,
            _ => self.statistic(&word)?,
        };
        let window = self.window()?;
        let written =
            self.text[..self.parser.input.current_token_start()].trim_end_matches(token::is_space);
        Ok(Rule::new(name, word.span.start..written.len(), window, subject, form))
    }

    fn filter(&mut self) -> Result<Filter, Error> {
        let is_missing = self.parser.eat(peek(token::word)).is_some_and(|word| {
            CLAUSES.iter().any(|clause| clause.eq_ignore_ascii_case(word.value))
        });
        if is_missing {
            return Err(self.parser.expected("a condition", "write one as in `put and len > 4`"));
        }
        Filter::compiled(&self.parser.condition()?, self.text)
    }

    /// The time after `word`, if that is next.
    fn clause(&mut self, word: &'static str) -> Result<Option<Spanned<u64>>, Error> {
        let Some(literal) = self.takes(word).then(|| self.parser.literal()).transpose()? else {
            return Ok(None);
        };
        Ok(Some(Spanned { value: time(&format!("`{word}`"), &literal)?, span: literal.span }))
    }

    fn window(&mut self) -> Result<Window, Error> {
        let first = self.clause("from")?;
        let end = self.clause("until")?;
        let start = if first.is_some() { first } else { self.clause("from")? };
        let start = start.map_or(0, |start| start.value);
        match end {
            None => Ok(start..u64::MAX),
            Some(Spanned { value: end, .. }) if end > start => Ok(start..end),
            Some(Spanned { span, .. }) => {
                let help = "both times count from the start of the trace";
                Err(Error::new(&span, "the window ends before it begins", help))
            }
        }
    }

    /// What follows a closing parenthesis.
    fn operator(&mut self, example: &str) -> Result<Operator, Error> {
        let help = format!("write it as in `{example}`");
        self.needs(")", &help)?;
        let symbols = self.parser.eat(token::symbols);
        match operator(symbols.ok_or_else(|| self.expected("a comparison", &help))?)? {
            Spanned { value, span } if value.is_glob() => {
                Err(Error::new(&span, "a number cannot match a glob", help))
            }
            Spanned { value, .. } => Ok(value),
        }
    }

    fn tally(&mut self, is_rate: bool) -> Result<(Filter, Form), Error> {
        let example = if is_rate { "rate(put) >= 100/s" } else { "count(put) >= 1000" };
        self.needs("(", &format!("write it as in `{example}`"))?;
        let (subject, operator) = (self.filter()?, self.operator(example)?);
        let tally = match is_rate {
            true => Tally::rate(Terms { operator, limit: rate_limit(&mut self.parser)? }),
            false => Tally::count(Terms { operator, limit: count_limit(&self.parser.literal()?)? }),
        };
        Ok((subject, Form::Tally(tally.into())))
    }

    fn statistic(&mut self, word: &Spanned<&str>) -> Result<(Filter, Form), Error> {
        let aggregate = aggregate(word, &FORMS)?;
        let example = format!("{}(latency, channel == \"audio\") < 200us", word.value);
        let help = format!("write it as in `{example}`");
        self.needs("(", &help)?;
        let field = self.parser.eat(token::word).ok_or_else(|| self.expected("a field", &help))?;
        check_numeric(&field, &help)?;
        let filter = self.parser.eat(',').map(|_| self.filter()).transpose()?;
        let (operator, limit) = (self.operator(&example)?, self.parser.literal()?);
        let (subject, statistic) =
            statistic_of((word.value, aggregate), &field, filter, operator, limit)?;
        Ok((subject, Form::Statistic(statistic.into())))
    }

    fn after(&mut self) -> Result<(Filter, Form), Error> {
        let (subject, pairs) = self.pairs("after put expect get within 2ms by message")?;
        let help = "say how soon, as in `within 2ms`; a trace cannot show that it never comes";
        let within_ns = pairs.within_ns.ok_or_else(|| self.expected("`within`", help))?;
        let after = After::new(&subject, pairs, within_ns);
        Ok((subject, Form::After(after.into())))
    }

    fn before(&mut self) -> Result<(Filter, Form), Error> {
        let (subject, pairs) = self.pairs("before put expect create by channel")?;
        Ok((subject, Form::Before(Before::new(pairs).into())))
    }

    fn pairs(&mut self, example: &str) -> Result<(Filter, Pairs), Error> {
        let subject = self.filter()?;
        self.needs("expect", &format!("write it as in `{example}`"))?;
        let expected = self.filter()?;
        let first = self.clause("within")?;
        let keys =
            if self.takes("by") { self.keys([&subject, &expected])? } else { Default::default() };
        let within_ns =
            if first.is_some() { first } else { self.clause("within")? }.map(|it| it.value);
        let pairs = Pairs::new(&subject, expected, keys, within_ns);
        Ok((subject, pairs))
    }

    /// `FIELD` or `FIELD == FIELD`, with commas between.
    fn keys(&mut self, filters: [&Filter; 2]) -> Result<[Vec<Selector>; 2], Error> {
        let field = |it: &mut Self| {
            let word = it.parser.eat(token::word);
            let word =
                word.ok_or_else(|| it.expected("a field", "write it as in `by payload.id`"))?;
            Ok::<_, Error>(Spanned { value: word.value.to_owned(), span: word.span })
        };
        let mut keys = [Vec::new(), Vec::new()];
        loop {
            let first = field(self)?;
            let second = match self.parser.eat(alt(("==", "="))) {
                Some(_) => field(self)?,
                None => first.clone(),
            };
            if keys[0].len() == MAX_KEYS {
                let message = format!("a key has at most {MAX_KEYS} fields");
                return Err(Error::new(&first.span, message, "pair by fewer"));
            }
            keys[0].push(key(&first, filters[0])?);
            keys[1].push(key(&second, filters[1])?);
            if self.parser.eat(alt((','.void(), keyword("and")))).is_none() {
                return Ok(keys);
            }
        }
    }
}
