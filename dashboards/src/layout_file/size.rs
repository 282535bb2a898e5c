//! The sizes that a layout file can give.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer};

/// No terminal is this large.
const MAX_CELLS: u16 = 10_000;

/// How much a row or a column takes of what it is in.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    Fixed(Extent),
    /// As high as what it shows.
    Fit,
    /// This many parts of what the others leave.
    Share(u16),
}

#[derive(Clone, Copy, Debug)]
pub enum Extent {
    Cells(u16),
    Percent(u16),
}

impl Extent {
    pub fn of(self, whole: u16) -> u16 {
        match self {
            Self::Cells(cells) => cells,
            Self::Percent(percent) => (u32::from(whole) * u32::from(percent) / 100) as u16,
        }
    }

    fn read(text: &str) -> Option<Self> {
        let number =
            |text: &str, most| text.trim().parse().ok().filter(|it| (1..=most).contains(it));
        match text.strip_suffix('%') {
            Some(percent) => number(percent, 100).map(Self::Percent),
            None => number(text, MAX_CELLS).map(Self::Cells),
        }
    }
}

/// The columns and rows of a terminal.
#[derive(Clone, Copy, Debug)]
pub struct Terminal(u16, u16);

impl Terminal {
    pub fn fits_in(self, screen: ratatui::layout::Size) -> bool {
        self.0 <= screen.width && self.1 <= screen.height
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(Reader("1 to 10000 cells, \"1%\" to \"100%\" or \"fit\"", |text| {
                (text == "fit").then_some(Self::Fit).or(Extent::read(text).map(Self::Fixed))
            }))
    }
}

impl<'de> Deserialize<'de> for Extent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader("1 to 10000 cells, or \"1%\" to \"100%\"", Self::read))
    }
}

impl<'de> Deserialize<'de> for Terminal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader("columns and rows, such as \"120x35\"", |text| {
            let (width, height) = text.split_once(['x', 'X', '×'])?;
            Some(Self(width.trim().parse().ok()?, height.trim().parse().ok()?))
        }))
    }
}

/// What is expected, and how to read a string or a number as that.
struct Reader<T>(&'static str, fn(&str) -> Option<T>);

impl<T> de::Visitor<'_> for Reader<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        self.1(text.trim()).ok_or_else(|| E::custom(format!("`{text}` is not {}", self.0)))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}
