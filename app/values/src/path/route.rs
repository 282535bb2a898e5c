//! Where each step of a path leads.

use std::ops::Range;

use ipcscope_model::types::{Bits, Field, MAX_SIZE, Shape, Tag, Type, Variant};

use super::{MAX_ROUTES, ScalarKind, Step, distinct};
use crate::Error;
use crate::value::{are_positional, is_byte};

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
    /// For each guard, the enum whose tag it tests, and where that starts.
    pub(super) enums: Vec<(u32, Type)>,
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

impl Route {
    pub(super) fn whole(ty: &Type) -> Self {
        let (guards, enums) = Default::default();
        Self { guards, offset: 0, bits: None, ty: ty.clone(), variant: None, enums }
    }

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

    pub(super) fn kind(&self) -> Option<ScalarKind> {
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
    pub(super) fn variants(&self) -> impl Iterator<Item = (usize, &Variant)> {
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
            route.enums.push((self.offset, self.ty.clone()));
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
    pub(super) fn follow(&self, step: Step<'_>) -> Vec<Self> {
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

    pub(super) fn members(&self) -> Vec<&str> {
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

    pub(super) fn dead_end(&self, step: Step<'_>, span: Range<usize>, all: &[Self]) -> Error {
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
