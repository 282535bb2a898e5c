//! Answers that may be "cannot tell".

use std::ops::Not;

/// Whether an event matches. In this order, `and` is the lesser of two and `or` the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    /// It does not.
    No,
    /// That depends on something that the trace lacks, such as a payload that was not captured.
    Unknown,
    /// It does.
    Yes,
}

impl Truth {
    /// `and`, which stops at the first `No`.
    #[inline]
    pub(crate) fn all(parts: impl Iterator<Item = Self>) -> Self {
        let mut all = Self::Yes;
        for part in parts {
            match part {
                Self::No => return Self::No,
                Self::Unknown => all = Self::Unknown,
                Self::Yes => {}
            }
        }
        all
    }

    /// `or`, which stops at the first `Yes`.
    #[inline]
    pub(crate) fn any(parts: impl Iterator<Item = Self>) -> Self {
        !Self::all(parts.map(Not::not))
    }
}

impl From<bool> for Truth {
    #[inline]
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Not for Truth {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unknown => Self::Unknown,
            Self::Yes => Self::No,
        }
    }
}

/// What an event has for a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading<T> {
    /// Such an event has no such field, so every comparison with it is false.
    Absent,
    /// It has one, but the trace does not hold it.
    Unknown,
    /// Its value.
    Known(T),
}

impl<T> Reading<T> {
    /// `value`, which the event has if `applies`.
    #[inline]
    pub(crate) fn new(value: Option<T>, applies: bool) -> Self {
        match value {
            Some(value) => Self::Known(value),
            None if applies => Self::Unknown,
            None => Self::Absent,
        }
    }

    #[inline]
    pub(crate) fn and_then<U>(self, next: impl FnOnce(T) -> Reading<U>) -> Reading<U> {
        match self {
            Self::Absent => Reading::Absent,
            Self::Unknown => Reading::Unknown,
            Self::Known(value) => next(value),
        }
    }

    /// Unless it is absent, its value if that is known.
    #[inline]
    pub(crate) fn if_present(self) -> Option<Option<T>> {
        match self {
            Self::Absent => None,
            Self::Unknown => Some(None),
            Self::Known(value) => Some(Some(value)),
        }
    }

    #[inline]
    pub(crate) fn map<U>(self, change: impl FnOnce(T) -> U) -> Reading<U> {
        self.and_then(|value| Reading::Known(change(value)))
    }

    #[inline]
    pub(crate) fn test(self, test: impl FnOnce(T) -> Truth) -> Truth {
        match self {
            Self::Absent => Truth::No,
            Self::Unknown => Truth::Unknown,
            Self::Known(value) => test(value),
        }
    }
}
