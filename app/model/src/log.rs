//! The firmware's own logs.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::printable;
use crate::sparse::{is_default, sparse};

/// A longer line is broken.
pub const LINE_BYTES: usize = 1024;

/// One line, without its ending. It is noted on the first of the cores that run its image.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Line {
    /// What it says.
    pub text: String,
    /// The number of its RTT up-channel.
    #[serde(default, skip_serializing_if = "is_default")]
    pub channel: u8,
    /// Only defmt has levels.
    #[serde(default, skip_serializing_if = "is_default")]
    pub level: Option<Level>,
    /// The file and line of a defmt statement.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<(String, u32)>,
    /// What the firmware's `defmt::timestamp!` wrote.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timestamp: Option<String>,
    /// Several cores run the image, and any of them may have written it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_shared: bool,
    /// It is ipcscope's own remark on the channel, such as that a frame was damaged.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_remark: bool,
    /// It was read as the trace ended, so it comes after every other event.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_last: bool,
}

sparse!(Line);

/// A line that has not ended yet. It is kept as bytes, since a character may arrive in pieces.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Draft(pub Vec<u8>);

impl Draft {
    /// Whether `next` must go on a new line. A character has at most three bytes after its first.
    pub fn is_full(&self, next: u8) -> bool {
        let continues_character = next & 0xc0 == 0x80;
        next != b'\n' && self.0.len() >= LINE_BYTES + if continues_character { 3 } else { 0 }
    }

    /// Adds a byte, and gives the line that this ends or breaks.
    pub fn push(&mut self, byte: u8) -> Option<String> {
        let ended = (byte == b'\n' || self.is_full(byte)).then(|| self.take());
        self.0.extend((byte != b'\n').then_some(byte));
        ended
    }

    /// Ends it where it is.
    pub fn take(&mut self) -> String {
        std::mem::take(self).text()
    }

    /// What it says so far, which may not be safe to print.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.0.strip_suffix(b"\r").unwrap_or(&self.0)).replace('\t', "    ")
    }
}

impl Line {
    /// With every text safe to print, and no longer than a line.
    pub fn printable(self) -> Self {
        let safe = |text: String| {
            // A tab, or a byte that is no character, takes up to four bytes as text.
            printable(&text[..text.floor_char_boundary(4 * (LINE_BYTES + 3))])
        };
        Self {
            text: safe(self.text),
            source: self.source.map(|(file, line)| (safe(file), line)),
            timestamp: self.timestamp.map(safe),
            ..self
        }
    }
}

/// `0.25 WARN the buffer is low (app/src/main.rs:41)`, with whichever of those it has.
impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp.iter().try_for_each(|timestamp| write!(f, "{timestamp} "))?;
        self.level.iter().try_for_each(|level| write!(f, "{} ", level.name().to_uppercase()))?;
        f.write_str(&self.text)?;
        self.source.iter().try_for_each(|(file, line)| write!(f, " ({file}:{line})"))
    }
}

/// How much a line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "named as defmt names them")]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
}

impl Level {
    /// In lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trace => "trace",
            Self::Debug => "debug",
            Self::Info => "info",
            Self::Warn => "warn",
            Self::Error => "error",
        }
    }
}
