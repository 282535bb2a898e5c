//! Lists and texts of a stated length at most. A few stored bytes could otherwise fill the memory.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// The longest name or path in a table. Only a function's name can come near it.
const MAX_TEXT: usize = 2048;

/// A longer one is not read.
#[derive(Clone, Default, Serialize)]
pub(crate) struct AtMost<T, const MOST: usize>(pub Vec<T>);

impl<T, const MOST: usize> FromIterator<T> for AtMost<T, MOST> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<'de, T: Deserialize<'de>, const MOST: usize> Deserialize<'de> for AtMost<T, MOST> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Gatherer(PhantomData))
    }
}

struct Gatherer<T, const MOST: usize>(PhantomData<T>);

impl<'de, T: Deserialize<'de>, const MOST: usize> Visitor<'de> for Gatherer<T, MOST> {
    type Value = AtMost<T, MOST>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at most {MOST} items")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::with_capacity(from.size_hint().unwrap_or(0).min(MOST));
        while let Some(item) = from.next_element()? {
            if items.len() == MOST {
                return Err(Error::invalid_length(MOST + 1, &self));
            }
            items.push(item);
        }
        Ok(AtMost(items))
    }
}

/// `text`, without the end of an overlong one. The state copies it for each thing that it names.
pub(crate) fn shortened(text: String) -> String {
    if text.len() <= MAX_TEXT { text } else { text[..text.floor_char_boundary(MAX_TEXT)].into() }
}
