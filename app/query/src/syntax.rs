//! A filter as it was written, before its words have meanings.

use std::cmp::Ordering;

use crate::error::Span;
use crate::truth::Truth;

#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Any(Vec<Spanned<Expr>>),
    All(Vec<Spanned<Expr>>),
    Not(Box<Spanned<Expr>>),
    Word(String),
    Compare(Comparison),
}

#[derive(Clone, Debug)]
pub struct Comparison {
    /// A word, with the path that follows it: `payload.samples[3]`.
    pub field: Spanned<String>,
    pub operator: Spanned<Operator>,
    pub literal: Spanned<Literal>,
}

/// What it means depends on the field that it is compared with.
#[derive(Clone, Debug)]
pub struct Literal {
    pub text: String,
    pub is_quoted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Like,
    Unlike,
}

impl Operator {
    pub const ALL: [Self; 8] = {
        use Operator::*;
        [Equal, Unequal, Less, AtMost, Greater, AtLeast, Like, Unlike]
    };

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::Unequal => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
            Self::Like => "~",
            Self::Unlike => "!~",
        }
    }

    pub fn is_glob(self) -> bool {
        matches!(self, Self::Like | Self::Unlike)
    }

    pub fn is_ordering(self) -> bool {
        matches!(self, Self::Less | Self::AtMost | Self::Greater | Self::AtLeast)
    }

    #[inline]
    pub fn is_negative(self) -> bool {
        matches!(self, Self::Unequal | Self::Unlike)
    }

    /// Whether it holds between two things in this order. `None` is for a NaN.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        order.map_or(self.is_negative(), |order| match self {
            Self::Equal | Self::Like => order.is_eq(),
            Self::Unequal | Self::Unlike => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        })
    }

    /// Whether it holds of something whose order is anywhere from the one to the other.
    #[inline]
    pub fn holds_between(self, [least, most]: [Option<Ordering>; 2]) -> Truth {
        let holds = self.holds(least);
        let is_sure = least == most || self.is_ordering() && holds == self.holds(most);
        if is_sure { holds.into() } else { Truth::Unknown }
    }
}
