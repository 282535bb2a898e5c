//! The fields and limits that rules are written with.

use ipcscope_values::closest;
use winnow::Parser as _;
use winnow::ascii::Caseless;
use winnow::combinator::{alt, opt, preceded};
use winnow::token::take_while;

use super::ranks::WHOLE;
use super::statistic::{Aggregate, Statistic};
use super::terms::Terms;
use crate::Filter;
use crate::compile::{number, time};
use crate::datum::Selector;
use crate::error::{Error, suggestion};
use crate::field::{FIELDS, Field, has_body};
use crate::kinds::Kinds;
use crate::measure::Measure;
use crate::name::Named;
use crate::number::{Dimension, Number};
use crate::parse::Parser;
use crate::payload::PayloadTest;
use crate::syntax::{Comparison, Literal, Operator, Spanned};
use crate::token;

const NUMERIC: [&str; 6] = ["latency", "depth", "len", "value", "time", "payload"];

/// `forms` are all the words that a rule may begin with.
pub fn aggregate(word: &Spanned<&str>, forms: &[&str]) -> Result<Aggregate, Error> {
    let lower = word.value.to_lowercase();
    let percent = lower.strip_prefix('p').filter(|it| it.starts_with(char::is_numeric));
    let help = match (lower.as_str(), percent.and_then(|it| it.parse::<f64>().ok())) {
        ("mean", _) => return Ok(Aggregate::Mean),
        ("min", _) => return Ok(Aggregate::Percentile(0)),
        ("median", _) => return Ok(Aggregate::Percentile(WHOLE / 2)),
        ("max", _) => return Ok(Aggregate::Percentile(WHOLE)),
        (_, Some(percent @ ..=100.0)) => {
            return Ok(Aggregate::Percentile((percent / 100.0 * WHOLE as f64).round() as u64));
        }
        (_, Some(_)) => "a percentile is from `p0` to `p100`, as in `p99.9`".into(),
        ("avg" | "average", _) => "did you mean `mean`?".into(),
        ("always", _) => "write `never` and the opposite".into(),
        _ => match closest(&lower, forms.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("begin with {}", forms.join(", ")),
        },
    };
    Err(Error::new(&word.span, format!("no rule begins with `{}`", word.value), help))
}

pub fn check_numeric(word: &Spanned<&str>, usage: &str) -> Result<(), Error> {
    match Field::find(word.value) {
        Some((Field::Payload, _)) => Ok(()),
        Some((field, "")) if NUMERIC.contains(&field.name()) => Ok(()),
        _ => {
            let help =
                match closest(word.value.split(['.', '[']).next().unwrap_or_default(), NUMERIC) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("{usage}, with one of {}", NUMERIC.join(", ")),
                };
            Err(Error::new(&word.span, format!("`{}` has no statistics", word.value), help))
        }
    }
}

/// The statistic, and the events that have its field. `word` has passed [`check_numeric`].
pub fn statistic_of(
    (name, aggregate): (&str, Aggregate),
    word: &Spanned<&str>,
    filter: Option<Filter>,
    operator: Operator,
    literal: Spanned<Literal>,
) -> Result<(Filter, Statistic), Error> {
    let word = Spanned { value: word.value.to_owned(), span: word.span.clone() };
    let (field, path) = find(&word)?;
    let filter = filter.unwrap_or(Filter::kinds(Kinds::ALL));
    // Every event on a channel has its depth, but only these change it.
    let changes = Kinds::matching(has_body);
    let is_depth = field == Field::Measure(Measure::Depth) && filter.possible.meets(changes);
    let kinds = if is_depth { changes } else { field.kinds() };
    let subject = filter.of_kinds(kinds).ok_or_else(|| lacking(&word, field))?;
    let dimension = field.dimension();
    let limit = number(&format!("`{}`", word.value), dimension, &field.usage(), &literal)?;
    let selector = match field {
        Field::Measure(measure) => Selector::Measure(measure),
        _ => {
            // Whatever can be put in order is a number.
            let operator = Spanned { value: Operator::Less, span: literal.span.clone() };
            let comparison = Comparison { field: word.clone(), operator, literal };
            Selector::Payload(PayloadTest::new(&comparison, path)?.into())
        }
    };
    let title = format!("{} of {}{path}", name.to_lowercase(), field.name());
    Ok((
        subject,
        Statistic::new(title, aggregate, (selector, dimension), Terms { operator, limit }),
    ))
}

/// One field of a key, for the events that match `filter`.
pub fn key(word: &Spanned<String>, filter: &Filter) -> Result<Selector, Error> {
    let (field, path) = find(word)?;
    if !filter.possible.meets(field.kinds()) {
        return Err(lacking(word, field));
    }
    Ok(match field {
        Field::Payload => Selector::Payload(PayloadTest::key(word, path)?.into()),
        _ if !path.is_empty() => {
            let message = format!("`{}` has no parts", field.name());
            return Err(Error::new(&word.span, message, format!("write `{}`", field.name())));
        }
        Field::Named(Named::Core) => Selector::Measure(Measure::CoreId),
        Field::Named(named) => Selector::Named(named),
        Field::Measure(measure) => Selector::Measure(measure),
        Field::Text => Selector::Text,
        Field::Finding | Field::Severity => {
            let message = format!("`{}` cannot be a key", field.name());
            return Err(Error::new(&word.span, message, "write a rule for each of its values"));
        }
    })
}

fn find(word: &Spanned<String>) -> Result<(Field, &str), Error> {
    Field::find(&word.value).ok_or_else(|| {
        let (written, names) = (&word.value, FIELDS.map(|field| field.0));
        let head = written.split(['.', '[']).next().unwrap_or_default();
        let help = match closest(head, names) {
            Some(_) => suggestion(head, &names),
            None => format!("write `payload.{written}` for a message's field"),
        };
        Error::new(&word.span, format!("`{written}` is not a field"), help)
    })
}

fn lacking(word: &Spanned<String>, field: Field) -> Error {
    let message = format!("the events that this is about have no `{}`", field.name());
    let kinds = Vec::from_iter(field.kinds().names()).join(", ");
    Error::new(&word.span, message, format!("only {kinds} have one"))
}

pub fn count_limit(literal: &Spanned<Literal>) -> Result<Number, Error> {
    const USAGE: &str = "write a whole number, as in `count(put) >= 1000`";
    let count = number("a count", Dimension::Plain, USAGE, literal);
    match count.map_err(|error| Error { help: USAGE.into(), ..error })? {
        count @ Number::Integer(0..) => Ok(count),
        _ => Err(Error::new(&literal.span, "this is no number of events", USAGE)),
    }
}

/// `100/s`, `5 / 10ms`, `2 kHz` or just `100`, in events a second.
pub fn rate_limit(parser: &mut Parser<'_>) -> Result<Number, Error> {
    const USAGE: &str = "write it as in `100/s`, `3/min` or `2kHz`";
    let bare = |Spanned { value, span }: Spanned<String>| Spanned {
        value: Literal { text: value, is_quoted: false },
        span,
    };
    let digits = take_while(1.., |it: char| it.is_ascii_digit() || "_.e".contains(it));
    let events =
        parser.eat(digits.map(str::to_owned)).ok_or_else(|| parser.expected("a rate", USAGE))?;
    let events = number("a rate", Dimension::Plain, USAGE, &bare(events))?.to_f64();
    let hertz = alt((Caseless("Hz").value(1.0), Caseless("kHz").value(1e3), "MHz".value(1e6)));
    if let Some(scale) = parser.eat(hertz) {
        return Ok(Number::Float(events * scale.value));
    }
    let per = preceded((alt(('/'.void(), token::keyword("per"))), token::spaces), opt(token::bare));
    let Some(Spanned { value: period, span }) = parser.eat(per) else {
        return Ok(Number::Float(events));
    };
    let period = period.ok_or_else(|| parser.expected("a time", USAGE))?;
    let period = match period.to_lowercase().as_str() {
        "sec" | "second" => "s",
        "minute" => "min",
        _ => period,
    };
    let one = if period.starts_with(char::is_numeric) { "" } else { "1" };
    let period = bare(Spanned { value: format!("{one}{period}"), span });
    match time("the period", &period)? {
        0 => Err(Error::new(&period.span, "no rate has a period of 0", USAGE)),
        period_ns => Ok(Number::Float(events * 1e9 / period_ns as f64)),
    }
}
