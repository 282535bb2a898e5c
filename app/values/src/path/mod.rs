//! Field paths such as `a.b[3].0`, compiled once to offsets.

mod route;

use std::ops::Range;

use ipcscope_model::types::{Shape, Type};
use winnow::LocatingSlice;
use winnow::ascii::digit1;
use winnow::combinator::{alt, delimited, opt, preceded, repeat};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::take_while;

pub use self::route::{Guard, Route};
use crate::Error;
use crate::parse::is_in_word;
use crate::value::{Missing, Scalar, Value};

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
        let mut routes = vec![Route::whole(ty)];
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
            for (guard, (offset, ty)) in route.guards.iter().zip(&route.enums) {
                let tag = whole.tag(guard.tag).ok_or(Missing::Uncaptured)?;
                if guard.values.contains(&tag) != guard.is_among {
                    // Only a valid tag says that another variant is active.
                    whole.part(*offset as usize, None, ty).scalar()?;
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
