//! What some bytes mean as a type, one level at a time.

use ipcscope_model::types::{Bits, Field, Shape, Tag, Type, Variant};

/// A type, and as many of a value's first bytes as are known.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    pub(crate) ty: &'a Type,
    /// From its start to the end of what was captured.
    bytes: &'a [u8],
    /// From its start to the end of the message.
    len: usize,
    bits: Option<Bits>,
}

/// A value that can be compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    /// An integer or an address, or a C enum's value that has no name.
    Int(i128),
    /// An unsigned integer above `i128::MAX`.
    Huge(u128),
    /// An `f32` is widened. Round what it is compared with, by [`ScalarKind`](crate::ScalarKind).
    Float(f64),
    /// A `bool`.
    Bool(bool),
    /// A character. C's `char` is read as Latin-1.
    Char(char),
    /// The name of a variant or an enumerator.
    Name(&'a str),
    /// An array of bytes or of C's `char`, up to its first zero.
    Text(&'a [u8]),
}

/// Why a part of a value cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// Another variant is active, or a flexible array ends before it.
    Absent,
    /// It lies past the bytes that were captured.
    Uncaptured,
    /// Its bits are no value of its type.
    Invalid,
}

pub(crate) enum View<'a> {
    Uncaptured,
    /// The bits of a scalar or a tag.
    Invalid(u128),
    Scalar(Scalar<'a>),
    Opaque(&'a [u8]),
    Array(Array<'a>),
    /// A struct or a tuple, or the active variant.
    Fields(Option<&'a Variant>, &'a [Field]),
}

#[derive(Clone, Copy)]
pub(crate) struct Array<'a> {
    whole: Value<'a>,
    pub item: &'a Type,
    pub len: usize,
}

impl<'a> Value<'a> {
    /// `bytes` may be fewer than the type has.
    pub fn new(ty: &'a Type, bytes: &'a [u8]) -> Self {
        Self { ty, bytes, len: bytes.len().max(ty.size as usize), bits: None }
    }

    /// Says how long the whole message was, which gives a flexible array its length.
    pub fn with_len(self, len: usize) -> Self {
        Self { len, ..self }
    }

    /// Its type.
    pub fn ty(&self) -> &'a Type {
        self.ty
    }

    /// Whether all of its bytes are known.
    pub fn is_whole(&self) -> bool {
        self.bytes.len() >= if self.ty.is_flexible() { self.len } else { self.size() }
    }

    /// Whether no part of it that is known has an invalid tag or bit pattern.
    pub fn is_valid(&self) -> bool {
        match self.view() {
            View::Invalid(_) => false,
            View::Array(array) => array.captured().all(|item| item.is_valid()),
            View::Fields(_, fields) => {
                let nanos = crate::forge::nanoseconds(self.ty).and_then(|it| self.field(it).raw());
                nanos.is_none_or(|nanos| nanos < 1_000_000_000)
                    && fields.iter().all(|field| field.overlaid || self.field(field).is_valid())
            }
            _ => true,
        }
    }

    /// What it is compared as. An enum gives its variant's name, and a struct is absent.
    #[inline]
    pub fn scalar(&self) -> Result<Scalar<'a>, Missing> {
        match self.view() {
            View::Scalar(scalar) => Ok(scalar),
            View::Fields(Some(variant), _) => Ok(Scalar::Name(&variant.name)),
            View::Array(array) if is_byte(array.item) => {
                let known = array.bytes();
                match known.iter().position(|&byte| byte == 0) {
                    Some(end) => Ok(Scalar::Text(&known[..end])),
                    None if known.len() == array.len => Ok(Scalar::Text(known)),
                    None => Err(Missing::Uncaptured),
                }
            }
            View::Uncaptured => Err(Missing::Uncaptured),
            View::Invalid(_) => Err(Missing::Invalid),
            View::Array(_) | View::Fields(..) | View::Opaque(_) => Err(Missing::Absent),
        }
    }

    /// One of the fields of its type, such as a member of a tuple.
    pub fn field(&self, field: &'a Field) -> Self {
        self.part(field.offset as usize, field.bits, &field.ty)
    }

    #[inline]
    pub(crate) fn part(&self, offset: usize, bits: Option<Bits>, ty: &'a Type) -> Self {
        let bytes = self.bytes.get(offset..).unwrap_or_default();
        Self { ty, bytes, len: self.len.saturating_sub(offset), bits }
    }

    /// Whether the message ends before it does.
    pub(crate) fn is_past_the_end(&self) -> bool {
        self.len < self.size()
    }

    /// Those of `fields` that are worth showing: an invalid member of a union is not the active one.
    pub(crate) fn members(self, fields: &'a [Field]) -> impl Iterator<Item = (&'a Field, Self)> {
        let all = fields.iter().map(move |field| (field, self.field(field)));
        all.filter(|(field, value)| !field.overlaid || value.is_valid())
    }

    fn size(&self) -> usize {
        self.bits.map_or(self.ty.size, Bits::size) as usize
    }

    /// How many bits a scalar has.
    pub(crate) fn width(&self) -> u32 {
        self.bits.map_or(8 * self.ty.size, |bits| bits.width.into())
    }

    /// A scalar's bits.
    #[inline(always)]
    pub(crate) fn raw(&self) -> Option<u128> {
        let word = word(self.bytes.get(..self.size())?);
        Some(self.bits.map_or(word, |bits| word >> bits.shift & mask(bits.width.into())))
    }

    #[inline]
    pub(crate) fn tag(&self, tag: Tag) -> Option<u128> {
        Some(word(self.bytes.get(tag.offset as usize..)?.get(..tag.size as usize)?))
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'a> {
        match &self.ty.shape {
            _ if self.bytes.is_empty() && self.ty.size > 0 => View::Uncaptured,
            Shape::Struct(fields) | Shape::Tuple(fields) => View::Fields(None, fields),
            Shape::Array { item, len } => {
                let len = len.map_or_else(|| self.len / item.size as usize, |len| len as usize);
                View::Array(Array { whole: *self, item, len })
            }
            Shape::Variants { tag, variants } => {
                let Some(tag) = tag.map_or(Some(0), |tag| self.tag(tag)) else {
                    return View::Uncaptured;
                };
                active(variants, tag).map_or(View::Invalid(tag), |variant| {
                    View::Fields(Some(variant), &variant.fields)
                })
            }
            Shape::Opaque => self.bytes.get(..self.size()).map_or(View::Uncaptured, View::Opaque),
            _ => {
                let Some(raw) = self.raw() else { return View::Uncaptured };
                self.interpret(raw).map_or(View::Invalid(raw), View::Scalar)
            }
        }
    }

    #[inline(always)]
    fn interpret(&self, raw: u128) -> Option<Scalar<'a>> {
        let integer = if self.ty.is_signed() {
            let unused = 128 - self.width();
            Scalar::Int((raw << unused).cast_signed() >> unused)
        } else {
            i128::try_from(raw).map_or(Scalar::Huge(raw), Scalar::Int)
        };
        match &self.ty.shape {
            Shape::NonZero { .. } => (raw != 0).then_some(integer),
            Shape::Float if self.ty.size == 4 => {
                Some(Scalar::Float(f32::from_bits(raw as u32).into()))
            }
            Shape::Float => Some(Scalar::Float(f64::from_bits(raw as u64))),
            Shape::Bool => (raw < 2).then_some(Scalar::Bool(raw == 1)),
            Shape::Char => char::from_u32(raw as u32).map(Scalar::Char),
            Shape::Enum { names, .. } => {
                let bits = match integer {
                    Scalar::Int(value) => value.cast_unsigned() & mask(8 * self.ty.size),
                    _ => raw,
                };
                let named = names.iter().find(|(_, value)| *value == bits);
                named.map(|(name, _)| Scalar::Name(name)).or(self.ty.is_c.then_some(integer))
            }
            _ => Some(integer),
        }
    }
}

impl<'a> Array<'a> {
    /// The items of which something is known.
    #[inline]
    pub fn captured(self) -> impl ExactSizeIterator<Item = Value<'a>> + DoubleEndedIterator {
        let size = self.item.size as usize;
        let count = if size == 0 { self.len } else { self.bytes().len().div_ceil(size) };
        (0..count).map(move |index| self.whole.part(index * size, None, self.item))
    }

    /// Those of its bytes that are known.
    pub fn bytes(self) -> &'a [u8] {
        let bytes = self.whole.bytes;
        &bytes[..bytes.len().min(self.len * self.item.size as usize)]
    }

    /// Whether it is of C's `char`.
    pub fn is_string(self) -> bool {
        matches!(self.item.shape, Shape::Char) && self.item.size == 1
    }
}

/// Whether an array of it can hold text.
pub(crate) fn is_byte(ty: &Type) -> bool {
    ty.size == 1 && matches!(ty.shape, Shape::Unsigned | Shape::Signed | Shape::Char)
}

/// Whether `fields` have positions for names.
pub(crate) fn are_positional(fields: &[Field]) -> bool {
    fields.first().is_some_and(|first| first.name == "0")
}

#[inline]
pub(crate) fn active(variants: &[Variant], tag: u128) -> Option<&Variant> {
    let with = |tag| variants.iter().find(|variant| variant.tag == tag);
    with(Some(tag)).or_else(|| with(None))
}

pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

#[inline]
fn word(bytes: &[u8]) -> u128 {
    match *bytes {
        // The commonest size is one load.
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte)),
    }
}
