//! What two events must have in common to be a pair.

use smallvec::SmallVec;

use crate::datum::{Datum, Selector};
use crate::node::Case;
use crate::number::Number;
use crate::truth::Reading;

/// The values of all the fields after `by`. Equal numbers are equal whatever their types.
pub type Key = SmallVec<[u64; 2]>;

/// It is absent if any of its fields is, and otherwise unknown if any is.
#[inline]
pub fn read(selectors: &mut [Selector], case: &Case<'_>) -> Reading<Key> {
    let (mut key, mut is_known) = (Key::new(), true);
    for selector in selectors {
        match selector.read(case) {
            Reading::Absent => return Reading::Absent,
            Reading::Unknown => is_known = false,
            Reading::Known(Datum::Number(Number::Integer(value))) => {
                key.push(value as u64);
                if !matches!(value >> u64::BITS, 0 | -1) {
                    key.push((value >> u64::BITS) as u64);
                }
            }
            Reading::Known(Datum::Number(Number::Float(value))) => key.push(word(value)),
            Reading::Known(Datum::Single(value)) => key.push(word(value.into())),
            Reading::Known(Datum::Bytes(bytes)) => {
                let pack = |bytes: &[u8]| bytes.iter().fold(0, |all, &it| all << 8 | u64::from(it));
                key.extend(bytes.chunks(size_of::<u64>()).map(pack).chain([bytes.len() as u64]));
            }
        }
    }
    Reading::new(is_known.then_some(key), true)
}

fn word(value: f64) -> u64 {
    if value == value as i64 as f64 { value as i64 as u64 } else { value.to_bits() }
}
