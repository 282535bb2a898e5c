//! Comparisons of a part of a value.

use std::collections::HashSet;

use ipcscope_model::types::{Shape, Type};
use ipcscope_values::{Missing, Path, Route, Scalar, ScalarKind, Value};

use super::{Bytes, Operand};
use crate::datum::Datum;
use crate::error::{Error, suggestion};
use crate::name::Pattern;
use crate::number::Number;
use crate::syntax::{Operator, Spanned};
use crate::truth::{Reading, Truth};

#[derive(Clone, Debug)]
pub struct Typed {
    ty: Type,
    pub path: Path,
    pub against: Against,
}

#[derive(Clone, Debug)]
pub enum Against {
    /// Also a `bool` or a character.
    Number(Number),
    /// The addresses of the type's names for which the comparison holds, so that no text is
    /// compared. A C enum's other values are compared with the number, if there is one.
    Names(Vec<usize>, Option<Number>),
    Text(Pattern),
    /// The bytes of a part that has one place.
    Hex(Bytes),
    Key,
}

impl Typed {
    pub(super) fn new(
        ty: &Type,
        written: &Spanned<String>,
        operator: Operator,
        operand: &Spanned<Operand>,
    ) -> Result<Self, Error> {
        let mut text = written.value.clone();
        let mut path = Path::compile(ty, &text).map_err(|error| placed(error, written))?;
        let outer = against(&path, operator, operand);
        let mut found = outer.clone();
        // `Gain(3)` and `Some(3)` are compared as what they hold.
        while found.is_err() && is_wrapper(path.ty()) {
            text.push_str(".0");
            let Ok(inner) = Path::compile(ty, &text) else { break };
            (found, path) = (against(&inner, operator, operand), inner);
        }
        Ok(Self { ty: ty.clone(), path, against: found.or(outer)? })
    }

    /// `captured` are the first bytes of a message of `len`.
    #[inline]
    pub fn test(&self, operator: Operator, captured: &[u8], len: Option<usize>) -> Truth {
        let holds = self.select(captured, len).and_then(|part| {
            let scalar = match &self.against {
                Against::Hex(bytes) => {
                    let offset = self.path.routes()[0].offset as usize;
                    let rest = captured.get(offset..).unwrap_or_default();
                    return Ok(bytes.test(operator, rest, Some(part.ty().size as usize)));
                }
                _ => part.scalar()?,
            };
            Ok(Truth::from(match (&self.against, scalar) {
                (Against::Names(names, _), Scalar::Name(name)) => names.contains(&address(name)),
                (Against::Number(limit) | Against::Names(_, Some(limit)), scalar) => {
                    limit.order_of(scalar, part.ty()).is_some_and(|order| operator.holds(order))
                }
                (Against::Text(pattern), Scalar::Text(text)) => {
                    pattern.matches(&String::from_utf8_lossy(text)) != operator.is_negative()
                }
                _ => operator.is_negative(),
            }))
        });
        reading(holds).test(|truth| truth)
    }

    #[inline]
    pub fn read<'a>(&'a self, captured: &'a [u8], len: Option<usize>) -> Reading<Datum<'a>> {
        reading(self.select(captured, len).and_then(|part| match part.scalar()? {
            // As an id, an array of bytes goes on past a zero.
            Scalar::Text(_) if let [Route { offset, ty, .. }] = self.path.routes() => {
                let bytes = captured.get(*offset as usize..(offset + ty.size) as usize);
                bytes.map(Datum::Bytes).ok_or(Missing::Uncaptured)
            }
            Scalar::Name(name) if let Against::Names(..) = self.against => {
                let mut all = self.path.routes().iter().flat_map(names);
                let value = all.find(|(other, _)| *other == name).and_then(|(_, value)| value);
                value.map(Datum::integer).ok_or(Missing::Invalid)
            }
            scalar => Ok(Datum::of(scalar, part.ty())),
        }))
    }

    #[inline]
    fn select<'a>(&'a self, captured: &'a [u8], len: Option<usize>) -> Result<Value<'a>, Missing> {
        self.path.select(Value::new(&self.ty, captured).with_len(len.unwrap_or(u32::MAX as usize)))
    }
}

#[inline]
fn reading<T>(found: Result<T, Missing>) -> Reading<T> {
    match found {
        Ok(value) => Reading::Known(value),
        Err(Missing::Absent) => Reading::Absent,
        Err(Missing::Uncaptured | Missing::Invalid) => Reading::Unknown,
    }
}

/// An error in `path`, as one in the whole filter.
fn placed(error: ipcscope_values::Error, path: &Spanned<String>) -> Error {
    let (text, start) = (&error.message, path.span.start);
    // Advice follows a semicolon, but an array's name has one too.
    let mut parts = text.match_indices("; ").map(|(at, _)| (&text[..at], &text[at + 2..]));
    let parts = parts.find(|(message, _)| message.matches('`').count() % 2 == 0);
    let (message, help) = parts.unwrap_or((text, "check the path against the type"));
    Error::new(&(start + error.span.start..start + error.span.end), message, help)
}

#[inline]
pub fn address(name: &str) -> usize {
    name.as_ptr().addr()
}

fn is_wrapper(ty: &Type) -> bool {
    match &ty.shape {
        Shape::Struct(fields) | Shape::Tuple(fields) => fields.len() == 1,
        _ => ty.name.starts_with("Option<"),
    }
}

/// The variants or the enumerators of a part, and the values of the latter.
pub fn names(route: &Route) -> Vec<(&str, Option<i128>)> {
    let unused = 128 - 8 * route.ty.size.clamp(1, 16);
    match &route.ty.shape {
        Shape::Variants { variants, .. } => variants.iter().map(|it| (&*it.name, None)).collect(),
        Shape::Enum { signed, names } => {
            let extend = |bits: u128| match signed {
                true => (bits << unused).cast_signed() >> unused,
                false => bits.cast_signed(),
            };
            names.iter().map(|(name, bits)| (&**name, Some(extend(*bits)))).collect()
        }
        _ => Vec::new(),
    }
}

fn against(path: &Path, operator: Operator, operand: &Spanned<Operand>) -> Result<Against, Error> {
    let (ty, routes) = (path.ty(), path.routes());
    let all_names = || routes.iter().flat_map(names);
    let addresses = |holds: &dyn Fn(&str, Option<i128>) -> bool| {
        all_names().filter(|&(name, value)| holds(name, value)).map(|it| address(it.0)).collect()
    };
    let is_numeric = |it: &Route| it.ty.is_integral() || it.ty.shape == Shape::Float;
    let found = match (&operand.value, path.kind()) {
        (Operand::Hex(bytes), _) => {
            let fits =
                matches!(routes, [Route { bits: None, .. }]) && bytes.len() == ty.size as usize;
            fits.then(|| Against::Hex(Bytes::Exact(bytes.clone())))
        }
        (Operand::Number(limit), Some(ScalarKind::Name)) if routes.iter().all(is_numeric) => {
            let holds = |value| operator.holds(Number::Integer(value).partial_cmp(limit));
            Some(Against::Names(addresses(&|_, value| value.is_some_and(holds)), Some(*limit)))
        }
        (&Operand::Number(limit), _) => {
            check_range(routes, operator, limit).map_err(|help| {
                Error::new(&operand.span, format!("no `{ty}` is equal to this"), help)
            })?;
            routes.iter().any(is_numeric).then_some(Against::Number(limit))
        }
        (Operand::Word(word), Some(ScalarKind::Text)) => {
            Some(Against::Text(Pattern::new(&word.text, operator.is_glob())))
        }
        (Operand::Word(word), Some(ScalarKind::Bool)) => {
            word.text.parse::<bool>().ok().map(|it| Against::Number(Number::Integer(it.into())))
        }
        (Operand::Word(word), Some(ScalarKind::Char)) if !operator.is_glob() => {
            word.text.parse().ok().and_then(|it| Number::of(Scalar::Char(it))).map(Against::Number)
        }
        (Operand::Word(word), _) if all_names().next().is_some() => {
            let name = word.text.rsplit("::").next().unwrap_or_default();
            let pattern = Pattern::new(name, operator.is_glob());
            if !all_names().any(|(name, _)| pattern.matches(name)) {
                let message = format!("`{ty}` has no variant `{name}`");
                return Err(Error::new(&operand.span, message, suggestion(name, &path.names())));
            }
            // In C, several names may stand for one value, which is shown by the first.
            let matching = all_names().filter(|(name, _)| pattern.matches(name));
            let values = HashSet::<_>::from_iter(matching.filter_map(|(_, value)| value));
            let is_one_type = routes.iter().all(|route| route.ty.name == ty.name);
            let holds = |name: &str, value: Option<i128>| {
                let is_alias = is_one_type && value.is_some_and(|it| values.contains(&it));
                (pattern.matches(name) || is_alias) != operator.is_negative()
            };
            Some(Against::Names(addresses(&holds), None))
        }
        (Operand::Word(_), _) => None,
        (Operand::Key, kind) => kind.filter(|_| !is_wrapper(ty)).map(|_| Against::Key),
    };
    let message = match operand.value {
        Operand::Key => format!("a whole `{ty}` cannot be a key"),
        _ => format!("`{ty}` cannot be compared with this"),
    };
    found.ok_or_else(|| Error::new(&operand.span, message, usage(path)))
}

/// A byte that is shown as -6 is never 250.
fn check_range(routes: &[Route], operator: Operator, limit: Number) -> Result<(), String> {
    let range = |route: &Route| {
        let width = route.bits.map_or(8 * route.ty.size, |bits| bits.width.into());
        let count = (route.ty.is_integral() && width < 127).then(|| 1_i128 << width)?;
        Some(if route.ty.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) })
    };
    let excludes =
        |(least, most)| !matches!(limit, Number::Integer(it) if least <= it && it <= most);
    match range(&routes[0]) {
        Some((least, most))
            if !operator.is_ordering()
                && routes.iter().all(|it| range(it).is_some_and(excludes)) =>
        {
            Err(format!("write a whole number from {least} to {most}"))
        }
        _ => Ok(()),
    }
}

fn usage(path: &Path) -> String {
    match (path.kind(), path.names().first(), path.members().first()) {
        (Some(ScalarKind::Bool), ..) => "write `true` or `false`".into(),
        (Some(ScalarKind::Char), ..) => "write one character in quotes".into(),
        (Some(ScalarKind::Text), ..) => {
            format!("write text in quotes, {} bytes of hex, or an index", path.ty().size)
        }
        (_, Some(name), None) => format!("write a variant, such as `{name}`"),
        (_, Some(name), Some(member)) => {
            format!("write a variant, such as `{name}`, or add a field, such as `.{member}`")
        }
        (_, None, Some(member)) => format!("add a field, such as `.{member}`"),
        (Some(_), ..) => "write a number".into(),
        (None, ..) => "add an index, such as `[0]`".into(),
    }
}
