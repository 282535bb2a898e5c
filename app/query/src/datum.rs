//! Reads a field's value, for statistics and for the keys that pair events.

use ipcscope_model::types::Type;
use ipcscope_values::Scalar;

use crate::measure::Measure;
use crate::name::Named;
use crate::node::Case;
use crate::number::Number;
use crate::payload::PayloadTest;
use crate::truth::Reading;

/// What a field holds.
#[derive(Clone, Copy, Debug)]
pub enum Datum<'a> {
    Number(Number),
    /// It is compared at its own precision.
    Single(f32),
    Bytes(&'a [u8]),
}

impl<'a> Datum<'a> {
    #[inline]
    pub fn of(scalar: Scalar<'a>, ty: &Type) -> Self {
        match scalar {
            Scalar::Float(value) if ty.size == 4 => Self::Single(value as f32),
            Scalar::Name(name) => Self::Bytes(name.as_bytes()),
            Scalar::Text(text) => Self::Bytes(text),
            number => Self::Number(Number::of(number).expect("the others are numbers")),
        }
    }

    #[inline]
    pub fn integer(value: impl Into<i128>) -> Self {
        Self::Number(Number::Integer(value.into()))
    }
}

/// A field that is read rather than compared.
#[derive(Clone, Debug)]
pub enum Selector {
    Measure(Measure),
    Named(Named),
    Text,
    Payload(Box<PayloadTest>),
}

impl Selector {
    #[inline]
    pub fn read<'a>(&'a mut self, case: &Case<'a>) -> Reading<Datum<'a>> {
        let Case { state, event, .. } = *case;
        match self {
            Self::Measure(Measure::Value)
                if let Some((scalar, ty)) = case.variable()
                    && Number::of(scalar).is_some() =>
            {
                Reading::Known(Datum::of(scalar, ty))
            }
            Self::Measure(measure) => measure.read(case).map(Datum::integer),
            // Each core has its own tasks and marks, which only a name can pair.
            Self::Named(Named::Context) => (Named::Context.index(case))
                .map(|index| Datum::Bytes(state.contexts[index].name.as_bytes())),
            Self::Named(named) => named.index(case).map(|index| Datum::integer(index as u64)),
            Self::Text => Reading::new(event.payload.as_deref().map(Datum::Bytes), false),
            Self::Payload(part) => part.read(case),
        }
    }
}
