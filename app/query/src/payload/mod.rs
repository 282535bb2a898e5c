//! Comparisons of a message's bytes, or of a part of its value.

mod bytes;
mod typed;

use ipcscope_model::types::{Shape, Type};
use ipcscope_model::{ChannelId, ContextId};
use ipcscope_trace::State;
use winnow::Parser;
use winnow::ascii::digit1;
use winnow::combinator::{alt, repeat};
use winnow::error::EmptyError;
use winnow::token::take_while;

use crate::datum::Datum;
use crate::error::{Error, Span};
use crate::field::{Field, has_body, is_call};
use crate::name::Pattern;
use crate::node::Case;
use crate::number::{Dimension, Number, quantity};
use crate::syntax::{Comparison, Literal, Operator, Spanned};
use crate::truth::{Reading, Truth};
pub use bytes::Bytes;
pub use typed::{Against, Typed, address, names};

/// What a payload is compared with.
#[derive(Clone, Debug)]
enum Operand {
    Number(Number),
    Hex(Vec<u8>),
    /// A variant, a `bool`, a character or text. Only in quotes can it stand for raw bytes.
    Word(Literal),
    /// Another event's, so it may be any scalar.
    Key,
}

/// The comparison as it is made on messages of one type.
#[derive(Clone, Debug)]
pub enum Binding {
    Bytes(Bytes),
    Typed(Typed),
    /// The type has no such part.
    Lacking(Box<Error>),
    /// It needs a type, and there is none.
    Untyped,
}

#[derive(Clone, Debug)]
pub struct PayloadTest {
    path: Spanned<String>,
    pub operator: Operator,
    operand: Spanned<Operand>,
    field_span: Span,
    untyped: Binding,
    /// For each type that has been met, in order of its address.
    bindings: Vec<(Type, Binding)>,
}

/// The types of the arguments and the results of calls.
pub fn call_types(state: &State) -> impl Iterator<Item = &Type> {
    let calls = ContextId::all().take(state.contexts.len()).filter_map(|id| state.call_types(id));
    calls.flat_map(<[_; 2]>::from)
}

impl PayloadTest {
    /// `path` is the end of the comparison's field.
    pub fn new(comparison: &Comparison, path: &str) -> Result<Self, Error> {
        let Comparison { field, operator: Spanned { value: operator, span }, literal } = comparison;
        let operand = operand(literal, *operator)?;
        match operand {
            Operand::Hex(_) | Operand::Word(_) if operator.is_ordering() => {
                let message = format!("`{}` needs a number", operator.symbol());
                return Err(Error::new(span, message, "compare names and bytes with `==` or `!=`"));
            }
            Operand::Hex(_) if operator.is_glob() => {
                return Err(Error::new(span, "hex is not a glob", "write `==`"));
            }
            _ => {}
        }
        Self::with(field, path, *operator, Spanned { value: operand, span: literal.span.clone() })
    }

    /// One that is only [`read`](Self::read).
    pub fn key(field: &Spanned<String>, path: &str) -> Result<Self, Error> {
        let operand = Spanned { value: Operand::Key, span: field.span.clone() };
        Self::with(field, path, Operator::Equal, operand)
    }

    fn with(
        field: &Spanned<String>,
        path: &str,
        operator: Operator,
        operand: Spanned<Operand>,
    ) -> Result<Self, Error> {
        let span = field.span.end - path.len()..field.span.end;
        if !is_path(path) {
            let help = "write it as in `payload.header.id` or `payload.samples[3]`";
            return Err(Error::new(&span, "this is not a path of fields and indexes", help));
        }
        let mut test = Self {
            path: Spanned { value: path.into(), span },
            operator,
            operand,
            field_span: field.span.clone(),
            untyped: Binding::Untyped,
            bindings: Vec::new(),
        };
        test.untyped = test.bind(None);
        Ok(test)
    }

    #[inline(always)]
    pub fn test(&mut self, case: &Case<'_>) -> Truth {
        let (operator, (captured, len)) = (self.operator, body(case));
        match self.binding(case) {
            Some(Binding::Bytes(bytes)) => bytes.test(operator, captured, len),
            Some(Binding::Typed(typed)) => typed.test(operator, captured, len),
            Some(Binding::Untyped) => Truth::Unknown,
            Some(Binding::Lacking(_)) | None => Truth::No,
        }
    }

    /// The part that it would compare.
    #[inline]
    pub fn read<'a>(&'a mut self, case: &Case<'a>) -> Reading<Datum<'a>> {
        let (captured, len) = body(case);
        match self.binding(case) {
            Some(Binding::Bytes(bytes)) => bytes.read(captured, len),
            Some(Binding::Typed(typed)) => typed.read(captured, len),
            Some(Binding::Untyped) => Reading::Unknown,
            Some(Binding::Lacking(_)) | None => Reading::Absent,
        }
    }

    /// `None` if such an event has no payload.
    #[inline(always)]
    fn binding(&mut self, case: &Case<'_>) -> Option<&Binding> {
        let Case { state, event, .. } = *case;
        // An ask through a port has a put of its own, which has the bytes.
        if !(has_body(event.kind) || is_call(event.kind) && event.context.is_some()) {
            return None;
        }
        let Some(ty) = state.payload_type(event) else { return Some(&self.untyped) };
        let address = |ty: &Type| std::ptr::from_ref(&**ty);
        let found = self.bindings.binary_search_by_key(&address(ty), |it| address(&it.0));
        let index = found.unwrap_or_else(|index| self.remember(index, ty));
        Some(&self.bindings[index].1)
    }

    #[cold]
    fn remember(&mut self, index: usize, ty: &Type) -> usize {
        self.bindings.insert(index, (ty.clone(), self.bind(Some(ty))));
        index
    }

    /// A type's meaning comes first. Where it has none for the comparison, that may be of raw bytes.
    pub fn bind(&self, ty: Option<&Type>) -> Binding {
        let raw = self.raw().map(Binding::Bytes);
        let Some(ty) = ty else { return raw.unwrap_or(Binding::Untyped) };
        let typed = Typed::new(ty, &self.path, self.operator, &self.operand);
        match (typed, &ty.shape, &self.operand.value, self.path.value.is_empty()) {
            (_, _, Operand::Hex(_), true) => raw.unwrap_or(Binding::Untyped),
            (Ok(typed), ..) => Binding::Typed(typed),
            // These would hide an index past the end, a misspelt variant or a forgotten field.
            (Err(error), Shape::Array { .. }, _, false)
            | (Err(error), Shape::Enum { .. } | Shape::Variants { .. }, _, true)
            | (Err(error), _, Operand::Number(_) | Operand::Key, true) => {
                Binding::Lacking(error.into())
            }
            (Err(error), ..) => raw.unwrap_or(Binding::Lacking(error.into())),
        }
    }

    fn raw(&self) -> Option<Bytes> {
        let index = || self.path.value.strip_prefix('[')?.strip_suffix(']')?.parse().ok();
        Some(match (&self.operand.value, self.path.value.is_empty()) {
            (&Operand::Number(number), true) => Bytes::Integer(number),
            (&Operand::Number(number), false) => Bytes::Byte(index()?, number),
            (Operand::Key, true) => Bytes::Whole,
            (Operand::Key, false) => Bytes::Byte(index()?, Number::Integer(0)),
            (Operand::Hex(bytes), true) => Bytes::Exact(bytes.clone()),
            (Operand::Word(word), true) if self.operator.is_glob() => {
                Bytes::Glob(Pattern::new(&word.text, true), word.text.ends_with('*'))
            }
            (Operand::Word(word), true) if word.is_quoted => Bytes::Exact(word.text.clone().into()),
            _ => return None,
        })
    }

    /// Fails unless the comparison can be made on one of `subjects`: types, or channels without
    /// one. A type that is missing may yet be learnt, unless `is_ripe`.
    pub fn check<'a>(
        &self,
        state: &State,
        subjects: impl Iterator<Item = Result<&'a Type, ChannelId>>,
        is_ripe: bool,
    ) -> Result<(), Error> {
        let (mut lacking, mut untyped) = (Vec::new(), Vec::new());
        for subject in subjects {
            match self.bind(subject.ok()) {
                Binding::Bytes(_) | Binding::Typed(_) => return Ok(()),
                Binding::Lacking(error) => lacking.push(*error),
                Binding::Untyped => untyped.extend(subject.err()),
            }
        }
        // The type that the user most likely meant is the one that gets furthest, or nearly fits.
        let promise = |error: &Error| (error.span.start, error.is_near_miss());
        // One that should have a type says most about what is wrong.
        let telling = untyped.iter().min_by_key(|&&id| state.why_untyped(id).is_none());
        match (lacking.into_iter().rev().max_by_key(promise), telling) {
            (_, Some(_)) if !is_ripe => Ok(()),
            (Some(error), _) => Err(error),
            (None, Some(&channel)) => {
                let name = &state.channels[channel.index()].name;
                let fix = state.how_to_type(channel);
                let message = match untyped.len() {
                    1 => format!("`{name}` has no known type: {fix}"),
                    _ => format!("the channel that this is about has no known type: {fix}"),
                };
                let help = "or compare bytes, as in `payload[0] == 1`, `payload == hex:01ff` or `payload == \"text\"`";
                Err(Error::new(&self.field_span, message, help))
            }
            (None, None) => Ok(()),
        }
    }
}

/// The bytes of the message that were captured, and its length.
#[inline]
fn body<'a>(case: &Case<'a>) -> (&'a [u8], Option<usize>) {
    (case.event.payload.as_deref().unwrap_or_default(), case.event.len.map(|len| len as usize))
}

fn operand(literal: &Spanned<Literal>, operator: Operator) -> Result<Operand, Error> {
    let Spanned { value: word, span } = literal;
    match word.text.split_once(':').filter(|_| !word.is_quoted) {
        Some(("text", text)) => Ok(Operand::Word(Literal { text: text.into(), is_quoted: true })),
        Some(("hex", digits)) => {
            hex::decode(digits.replace('_', "")).map(Operand::Hex).map_err(|_| {
                Error::new(
                    span,
                    "this is not hex",
                    "write two digits for each byte, as in `hex:01ff`",
                )
            })
        }
        _ if operator.is_glob() => Ok(Operand::Word(word.clone())),
        _ => match quantity(literal)? {
            Some((_, Dimension::Time)) => {
                let help = format!("use the firmware's own unit, and {}", Field::Payload.usage());
                Err(Error::new(span, "a payload's numbers have no unit of time", help))
            }
            Some((number, _)) => Ok(Operand::Number(number)),
            None => Ok(Operand::Word(word.clone())),
        },
    }
}

fn is_path(path: &str) -> bool {
    let name = ('.', take_while(1.., |it: char| it.is_alphanumeric() || it == '_')).void();
    let index = ('[', digit1::<_, EmptyError>.parse_to::<u32>(), ']').void();
    repeat::<_, _, (), _, _>(0.., alt((name, index))).parse(path).is_ok()
}
