//! Gives words their meanings, and finds every mistake that can be found without a trace.

mod amount;

use ipcscope_model::Kind;
use ipcscope_values::closest;
use ipcscope_wire::vocabulary::Class;

use crate::error::{Error, Span, suggestion};
use crate::field::{FIELDS, Field};
use crate::finding::{FindingTest, kind_names};
use crate::kinds::{self, Kinds};
use crate::measure::{Measure, MeasureTest};
use crate::name::{NameTest, Named, Pattern};
use crate::node::Node;
use crate::number::{Dimension, Number, quantity};
use crate::payload::PayloadTest;
use crate::syntax::{Comparison, Expr, Literal, Operator, Spanned};
use crate::token::quote;
pub use amount::{number, parse_size, parse_time, time};

/// The words that are conditions by themselves.
pub fn words() -> impl Iterator<Item = &'static str> {
    kinds::all().map(Kind::name).chain(["finding", "injected", "task", "interrupt"])
}

pub struct Compiled {
    pub node: Node,
    /// It is false for every other kind.
    pub possible: Kinds,
    /// It is true for all of these.
    certain: Kinds,
}

impl Compiled {
    fn new(node: Node, possible: Kinds) -> Self {
        Self { node, possible, certain: Kinds::NONE }
    }
}

pub fn compile(expr: &Spanned<Expr>) -> Result<Compiled, Error> {
    match &expr.value {
        Expr::Word(word) => compile_word(word, &expr.span),
        Expr::Compare(comparison) => compile_comparison(comparison),
        Expr::Not(inner) => {
            let Compiled { node, possible, certain } = compile(inner)?;
            Ok(Compiled { node: Node::Not(Box::new(node)), possible: !certain, certain: !possible })
        }
        Expr::Any(parts) => {
            let (mut nodes, mut possible, mut certain) = (Vec::new(), Kinds::NONE, Kinds::NONE);
            for part in parts {
                let part = compile(part)?;
                (possible, certain) = (possible | part.possible, certain | part.certain);
                nodes.push(part.node);
            }
            Ok(Compiled { node: Node::Any(nodes), possible, certain })
        }
        Expr::All(parts) => {
            let (mut nodes, mut possible, mut certain) = (Vec::new(), Kinds::ALL, Kinds::ALL);
            for written in parts {
                let part = compile(written)?;
                if !possible.meets(part.possible) {
                    return Err(contradiction(written, part.possible));
                }
                (possible, certain) = (possible & part.possible, certain & part.certain);
                nodes.push(part.node);
            }
            let tests = nodes.iter_mut().filter_map(|node| match node {
                Node::Finding(test) => Some(&mut **test),
                _ => None,
            });
            FindingTest::reconcile(tests.collect());
            Ok(Compiled { node: Node::All(nodes), possible, certain })
        }
    }
}

fn contradiction(part: &Spanned<Expr>, possible: Kinds) -> Error {
    let kinds = Vec::from_iter(possible.names());
    let help = match kinds.len() {
        1..=6 => format!("this holds only for {}; did you mean `or`?", kinds.join(", ")),
        _ => "did you mean `or`?".into(),
    };
    Error::new(&part.span, "no event can match both this and what comes before it", help)
}

fn compile_word(word: &str, span: &Span) -> Result<Compiled, Error> {
    let lower = word.to_lowercase();
    if let Some(kind) = kinds::all().find(|kind| kind.name() == lower).map(Kinds::one) {
        return Ok(Compiled { node: Node::Kinds(kind), possible: kind, certain: kind });
    }
    match (lower.as_str(), Field::find(word)) {
        ("finding", _) => Ok(Compiled::new(Node::Finding(FindingTest::any().into()), Kinds::ALL)),
        ("injected", _) => Ok(Compiled::new(Node::Injected, Kinds::ALL)),
        ("task", _) => Ok(work(Class::Task)),
        ("interrupt", _) => Ok(work(Class::Interrupt)),
        (_, Some((field, _))) => Err(Error::new(
            span,
            format!("`{word}` must be compared with something"),
            field.usage(),
        )),
        _ => {
            let help = match closest(word, words().chain(FIELDS.map(|field| field.0))) {
                _ if kind_names().any(|kind| kind == lower) => {
                    format!("write `finding == {lower}`")
                }
                Some(known) => format!("did you mean `{known}`?"),
                None => format!("for a channel, write `channel == {}`", quote(word)),
            };
            Err(Error::new(span, format!("`{word}` is not a kind of event"), help))
        }
    }
}

fn work(class: Class) -> Compiled {
    use Kind::{Create, Delete, Enter, Exit, Post};
    let possible = Kinds::matching(|kind| matches!(kind, Create | Delete | Enter | Exit | Post));
    Compiled::new(Node::All(vec![Node::Kinds(possible), Node::Class(class)]), possible)
}

fn compile_comparison(comparison: &Comparison) -> Result<Compiled, Error> {
    let Comparison { field: word, operator, literal } = comparison;
    let (field, path) = Field::find(&word.value).ok_or_else(|| no_field(comparison))?;
    let name = field.name();
    if field != Field::Payload && !path.is_empty() {
        return Err(Error::new(&word.span, format!("`{name}` has no parts"), field.usage()));
    }
    if !field.takes(operator.value) {
        let message = format!("`{name}` cannot be compared with `{}`", operator.value.symbol());
        return Err(Error::new(&operator.span, message, field.usage()));
    }
    let (operator, Literal { text, is_quoted }) = (operator.value, &literal.value);
    let is_number = matches!(quantity(literal), Ok(Some((_, Dimension::Plain))));
    let (pattern, is_negative) = (Pattern::new(text, operator.is_glob()), operator.is_negative());
    let node = match field {
        Field::Payload => Node::Payload(Box::new(PayloadTest::new(comparison, path)?)),
        Field::Measure(measure) => compile_measure(field, measure, operator, literal)?,
        Field::Finding => Node::Finding(FindingTest::of_kind(operator, literal)?.into()),
        Field::Severity => Node::Finding(FindingTest::of_severity(operator, literal)?.into()),
        Field::Named(Named::Core) if operator.is_ordering() || is_number && !operator.is_glob() => {
            compile_measure(field, Measure::CoreId, operator, literal)?
        }
        _ if is_number && !is_quoted => {
            let help = format!("{}, or put quotes around the number", field.usage());
            return Err(Error::new(&literal.span, format!("`{name}` is not a number"), help));
        }
        Field::Text => Node::Text { pattern, is_negative },
        Field::Named(named) => {
            Node::Name(NameTest::new(named, pattern, is_negative, literal.span.clone()))
        }
    };
    Ok(Compiled::new(node, field.kinds()))
}

fn no_field(Comparison { field: word, literal, .. }: &Comparison) -> Error {
    let (names, written, value) = (FIELDS.map(|it| it.0), &word.value, &literal.value.text);
    let head = written.split(['.', '[', '_']).next().unwrap_or_default();
    let help = match closest(head, names) {
        _ if written.eq_ignore_ascii_case("kind") => match closest(value, words()) {
            Some(kind) => format!("write `{kind}` by itself"),
            None if let Some(kind) = closest(value, kind_names()) => {
                format!("write `finding == {kind}`")
            }
            None => "write a kind of event by itself, such as `put` or `finding`".into(),
        },
        _ if words().any(|known| known.eq_ignore_ascii_case(written)) => {
            format!("write `{written}` by itself, or `not {written}`")
        }
        _ if Field::find(value).is_some() => format!("put `{value}` on the left"),
        Some(name) => format!("did you mean `{name}`?"),
        None if written.starts_with(char::is_alphabetic) => {
            format!("write `payload.{written}` for a message's field, or use {}", names.join(", "))
        }
        None => format!("the fields are {}", names.join(", ")),
    };
    Error::new(&word.span, format!("`{written}` is not a field"), help)
}

fn compile_measure(
    field: Field,
    measure: Measure,
    operator: Operator,
    literal: &Spanned<Literal>,
) -> Result<Node, Error> {
    let (text, words) = (&literal.value.text, measure.words());
    let limit = match words.iter().position(|word| word.eq_ignore_ascii_case(text)) {
        Some(place) => Number::Integer(place as i128),
        None if words.is_empty() => limit(field, literal)?,
        None => {
            let message = format!("`{text}` is not a {}", field.name());
            return Err(Error::new(&literal.span, message, suggestion(text, words)));
        }
    };
    if measure != Measure::Value && limit < Number::Integer(0) {
        let message = format!("`{}` is never negative", field.name());
        return Err(Error::new(&literal.span, message, field.usage()));
    }
    Ok(Node::Measure(MeasureTest { measure, operator, limit, span: literal.span.clone() }))
}

/// `literal` as a number that `field` can be compared with.
fn limit(field: Field, literal: &Spanned<Literal>) -> Result<Number, Error> {
    let name = format!("`{}`", field.name());
    match number(&name, field.dimension(), &field.usage(), literal)? {
        Number::Float(_) if field.is_whole() => {
            let message = format!("{name} is a whole number, but `{}` is not", literal.value.text);
            Err(Error::new(&literal.span, message, field.usage()))
        }
        number => Ok(number),
    }
}
