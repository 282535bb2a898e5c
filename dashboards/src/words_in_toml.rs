//! A TOML value that is one string or a list of them.

use std::fmt;

use ipcscope_query::Span;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, SeqAccess};
use toml::Spanned;

/// An untagged enum would lose the spans.
#[derive(Clone, Debug)]
pub enum Words {
    One(String),
    Many(Vec<Spanned<String>>),
}

impl Words {
    /// Each of them, and where it is.
    pub fn each(words: &Spanned<Self>) -> Vec<(&str, Span)> {
        match words.get_ref() {
            Self::One(word) => vec![(word, words.span())],
            Self::Many(all) => all.iter().map(|word| (&**word.get_ref(), word.span())).collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor)
    }
}

struct Visitor;

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Words;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E>(self, word: &str) -> Result<Words, E> {
        Ok(Words::One(word.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Words, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(words)).map(Words::Many)
    }
}
