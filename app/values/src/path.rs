//! Field paths such as `a.b[3].0`, compiled once to offsets.

use std::ops::Range;

use ipcscope_model::types::{Bits, Field, MAX_SIZE, Shape, Tag, Type, Variant};
use winnow::LocatingSlice;
use winnow::ascii::digit1;
use winnow::combinator::{alt, delimited, opt, preceded, repeat};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::take_while;

use crate::Error;
use crate::parse::is_in_word;
use crate::value::{Missing, Scalar, Value, are_positional, is_byte};

/// The most places that one path may stand for.
const MAX_ROUTES: usize = 1024;

/// A part of the values of one type.
///
/// A field of an enum is found in every variant that has it, unless the path names one, as
/// `SetGain.db` does. The `0` of a wrapper such as `Some` may be left out before a field's name.
#[derive(Clone, Debug)]
pub struct Path {
    root: Type,
    routes: Vec<Route>,
}

/// One place where a path's part can be.
#[derive(Clone, Debug)]
pub struct Route {
    /// It is there if all of these hold.
    pub guards: Vec<Guard>,
    /// In bytes, from the start of the whole value.
    pub offset: u32,
    /// Set for a bit-field.
    pub bits: Option<Bits>,
    /// The part's type. If that `is_integral`, the part is a plain little-endian integer.
    pub ty: Type,
    /// The variant of `ty` that the path has just named.
    variant: Option<usize>,
}

/// A test of an enum's tag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guard {
    /// Its offset is from the start of the whole value.
    pub tag: Tag,
    /// What the tag is compared with.
    pub values: Vec<u128>,
    /// Whether it must be one of them, or none of them.
    pub is_among: bool,
}

/// Which [`Scalar`] a path gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ScalarKind {
    Int,
    F32,
    F64,
    Bool,
    Char,
    Name,
    Text,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Name(&'a str),
    Index(u32),
}

impl Path {
    /// An empty `text` stands for the whole value. It may start with a dot.
    pub fn compile(ty: &Type, text: &str) -> Result<Self, Error> {
        let whole = Route { guards: vec![], offset: 0, bits: None, ty: ty.clone(), variant: None };
        let mut routes = vec![whole];
        for (step, span) in steps(text)? {
            let found = routes.iter().flat_map(|route| route.follow(step)).take(MAX_ROUTES + 1);
            routes = match found.collect::<Vec<_>>() {
                found if found.is_empty() => return Err(routes[0].dead_end(step, span, &routes)),
                found if found.len() > MAX_ROUTES => {
                    return Err(Error::new(span, "too many variants have this; name one of them"));
                }
                found => found,
            };
        }
        Ok(Self { root: ty.clone(), routes })
    }

    /// The part, out of the captured bytes of a whole value.
    #[inline]
    pub fn read<'a>(&'a self, bytes: &'a [u8]) -> Result<Scalar<'a>, Missing> {
        self.select(Value::new(&self.root, bytes))?.scalar()
    }

    /// The part of `whole`, which must be of the type that the path was compiled for.
    #[inline]
    pub fn select<'a>(&'a self, whole: Value<'a>) -> Result<Value<'a>, Missing> {
        'routes: for route in &self.routes {
            for guard in &route.guards {
                let tag = whole.tag(guard.tag).ok_or(Missing::Uncaptured)?;
                if guard.values.contains(&tag) != guard.is_among {
                    continue 'routes;
                }
            }
            let part = whole.part(route.offset as usize, route.bits, &route.ty);
            return if part.is_past_the_end() { Err(Missing::Absent) } else { Ok(part) };
        }
        Err(Missing::Absent)
    }

    /// What [`read`](Self::read) gives. `None` for a struct or the like, and if variants disagree.
    pub fn kind(&self) -> Option<ScalarKind> {
        let first = self.routes[0].kind();
        first.filter(|_| self.routes.iter().all(|route| route.kind() == first))
    }

    /// The part's type, in the first variant that has it.
    pub fn ty(&self) -> &Type {
        &self.routes[0].ty
    }

    /// Every [`Scalar::Name`] that the part can be.
    pub fn names(&self) -> Vec<&str> {
        distinct(self.routes.iter().flat_map(|route| match &route.ty.shape {
            Shape::Enum { names, .. } => names.iter().map(|(name, _)| &**name).collect(),
            _ => route.variants().map(|(_, variant)| &*variant.name).collect::<Vec<_>>(),
        }))
    }

    /// The names that can follow it after a dot.
    pub fn members(&self) -> Vec<&str> {
        distinct(self.routes.iter().flat_map(Route::members))
    }

    /// Where the part can be. There is at least one, and at most one has guards that hold.
    pub fn routes(&self) -> &[Route] {
        &self.routes
    }
}

impl Route {
    /// The guards that hold when this part is the variant or the enumerator `name`. `None` if it
    /// has no such name, or is a bit-field.
    pub fn guards_for(&self, name: &str) -> Option<Vec<Guard>> {
        if let Shape::Enum { names, .. } = &self.ty.shape {
            let (_, value) = names.iter().find(|named| named.0 == name && self.bits.is_none())?;
            let tag = Tag { offset: self.offset, size: self.ty.size };
            let own = Guard { tag, values: vec![*value], is_among: true };
            return Some([&self.guards[..], &[own]].concat());
        }
        let (index, _) = self.variants().find(|(_, variant)| variant.name == name)?;
        Some(self.narrowed(index).guards)
    }

    fn kind(&self) -> Option<ScalarKind> {
        Some(match &self.ty.shape {
            Shape::Float if self.ty.size == 4 => ScalarKind::F32,
            Shape::Float => ScalarKind::F64,
            Shape::Bool => ScalarKind::Bool,
            Shape::Char => ScalarKind::Char,
            Shape::Enum { .. } | Shape::Variants { .. } => ScalarKind::Name,
            Shape::Array { item, .. } if is_byte(item) => ScalarKind::Text,
            _ => return self.ty.is_integral().then_some(ScalarKind::Int),
        })
    }

    /// Those that may be active.
    fn variants(&self) -> impl Iterator<Item = (usize, &Variant)> {
        let all = match &self.ty.shape {
            Shape::Variants { variants, .. } => &variants[..],
            _ => &[],
        };
        all.iter().enumerate().filter(|(index, _)| self.variant.is_none_or(|only| only == *index))
    }

    fn narrowed(&self, index: usize) -> Self {
        let mut route = Self { variant: Some(index), ..self.clone() };
        if let (Shape::Variants { tag: Some(tag), variants }, None) = (&self.ty.shape, self.variant)
        {
            let own = variants[index].tag;
            let others = || variants.iter().filter_map(|variant| variant.tag).collect();
            route.guards.push(Guard {
                tag: Tag { offset: self.offset + tag.offset, size: tag.size },
                values: own.map_or_else(others, |own| vec![own]),
                is_among: own.is_some(),
            });
        }
        route
    }

    fn into_part(self, offset: u32, bits: Option<Bits>, ty: &Type) -> Option<Self> {
        let offset = self.offset.checked_add(offset).filter(|&offset| offset <= MAX_SIZE)?;
        Some(Self { offset, bits, ty: ty.clone(), variant: None, ..self })
    }

    /// Its fields, by the variant that they are in.
    fn groups(&self) -> Vec<(Option<usize>, &[Field])> {
        match &self.ty.shape {
            Shape::Struct(fields) | Shape::Tuple(fields) => vec![(None, fields)],
            _ => self.variants().map(|(index, it)| (Some(index), &it.fields[..])).collect(),
        }
    }

    fn fields(&self, pick: impl Fn(&[Field]) -> Option<&Field>) -> Vec<Self> {
        let found = self.groups().into_iter().filter_map(|(variant, fields)| {
            let field = pick(fields)?;
            let route = variant.map_or_else(|| self.clone(), |index| self.narrowed(index));
            route.into_part(field.offset, field.bits, &field.ty)
        });
        found.collect()
    }

    /// The routes that `step` leads to, looking into wrappers if it must.
    fn follow(&self, step: Step<'_>) -> Vec<Self> {
        let is_position = matches!(step, Step::Name(name) if name.parse::<u32>().is_ok());
        let mut found = Vec::new();
        let mut level = vec![self.clone()];
        while !level.is_empty() {
            let mut inner = Vec::new();
            for route in level {
                let direct = route.follow_directly(step);
                // A wrapper that is itself the match is not looked into.
                let is_done = is_position || direct.iter().any(|it| it.variant.is_some());
                found.extend(direct);
                if !is_done && found.len() + inner.len() <= MAX_ROUTES {
                    inner.extend(route.fields(wrapped));
                }
            }
            level = inner;
        }
        found
    }

    fn follow_directly(&self, step: Step<'_>) -> Vec<Self> {
        match (step, &self.ty.shape) {
            (Step::Index(index), Shape::Array { item, len })
                if len.is_none_or(|len| index < len) =>
            {
                let offset = index.checked_mul(item.size);
                Vec::from_iter(offset.and_then(|at| self.clone().into_part(at, None, item)))
            }
            (Step::Index(_), _) => Vec::new(),
            (Step::Name(name), _) => match self.variants().find(|(_, it)| it.name == name) {
                Some((index, _)) if self.variant.is_none() => vec![self.narrowed(index)],
                _ => self.fields(|fields| fields.iter().find(|field| field.name == name)),
            },
        }
    }

    fn members(&self) -> Vec<&str> {
        let fields = self.groups().into_iter().flat_map(|(_, fields)| {
            let inner = match wrapped(fields).map(|only| &only.ty.shape) {
                Some(Shape::Struct(inner)) => &inner[..],
                _ => &[],
            };
            inner.iter().chain(fields)
        });
        let variants =
            self.variants().filter(|(_, it)| self.variant.is_none() && !it.fields.is_empty());
        fields.map(|field| &*field.name).chain(variants.map(|(_, it)| &*it.name)).collect()
    }

    fn dead_end(&self, step: Step<'_>, span: Range<usize>, all: &[Self]) -> Error {
        match (step, &self.ty.shape) {
            (Step::Name(name), _) => {
                let known = distinct(all.iter().flat_map(Self::members));
                let named = self.variant.and(self.variants().next());
                let owner = named.map_or(&self.ty.name, |(_, variant)| &variant.name);
                Error::unknown(span, owner, "field", name, &known)
            }
            (Step::Index(index), Shape::Array { .. }) => {
                Error::new(span, format!("index {index} is past the end of `{}`", self.ty))
            }
            (Step::Index(_), _) => Error::new(span, format!("`{}` is not an array", self.ty)),
        }
    }
}

/// The only field of a wrapper.
fn wrapped(fields: &[Field]) -> Option<&Field> {
    fields.first().filter(|_| fields.len() == 1 && are_positional(fields))
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}

fn steps(text: &str) -> Result<Vec<(Step<'_>, Range<usize>)>, Error> {
    let name = take_while(1.., is_in_word).map(Step::Name);
    let index = delimited('[', digit1::<_, EmptyError>.parse_to(), ']').map(Step::Index);
    let step = alt((preceded(opt('.'), name.with_span()), index.with_span()));
    repeat(0.., step)
        .parse(LocatingSlice::new(text))
        .map_err(|error| Error::new(error.offset()..text.len(), "expected `.field` or `[index]`"))
}
