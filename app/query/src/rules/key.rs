//! What two events must have in common to be a pair.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use crate::datum::{Datum, Selector};
use crate::measure::Measure;
use crate::name::Named;
use crate::node::Case;
use crate::number::Number;
use crate::truth::Reading;

/// One number as it is, whatever its type, or a digest of anything longer.
pub type Key = u64;

/// The values of all the fields after `by`. It is absent if any is, and otherwise unknown if any is.
#[inline(always)]
pub fn read(selectors: &mut [Selector], case: &Case<'_>) -> Reading<Key> {
    match selectors {
        [] => Reading::Known(0),
        [Selector::Measure(Measure::Message)] => {
            Measure::Message.read(case).map(|message| message as Key)
        }
        [Selector::Named(Named::Channel)] => case.channel().map(|id| id.index() as Key),
        others => read_any(others, case),
    }
}

/// `None` is a key that is unknown.
#[inline]
pub fn may_be_equal(first: Option<Key>, second: Option<Key>) -> bool {
    first.zip(second).is_none_or(|(first, second)| first == second)
}

#[inline(never)]
fn read_any(selectors: &mut [Selector], case: &Case<'_>) -> Reading<Key> {
    if let [only] = selectors {
        return only.read(case).map(of);
    }
    let mut key = Some(0);
    for selector in selectors {
        match selector.read(case) {
            Reading::Absent => return Reading::Absent,
            Reading::Unknown => key = None,
            Reading::Known(datum) => key = key.map(|key: Key| digest((key, of(datum)))),
        }
    }
    Reading::new(key, true)
}

#[inline]
fn of(datum: Datum<'_>) -> Key {
    let float = |value: f64| match value as i64 {
        whole if whole as f64 == value => whole as Key,
        _ => digest(value.to_bits()),
    };
    match datum {
        Datum::Number(Number::Integer(value)) if matches!(value >> Key::BITS, 0 | -1) => {
            value as Key
        }
        Datum::Number(Number::Integer(value)) => digest(value),
        Datum::Number(Number::Float(value)) => float(value),
        Datum::Single(value) => float(value.into()),
        Datum::Bytes(bytes) => digest(bytes),
    }
}

fn digest(value: impl Hash) -> Key {
    FixedState::default().hash_one(value)
}
