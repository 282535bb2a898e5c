//! defmt's frames as lines.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::JoinHandle;

use defmt_decoder::{Encoding, Frame, Locations, Table};
use ipcscope_model::log::{Level, Line};

use super::shape::Formats;
use crate::Elf;
use crate::lines::shorten;

/// The longest frame, far above any log statement's.
const MAX_FRAME: usize = 16 << 10;

/// Why bytes give no line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// They are the start of a frame.
    Incomplete,
    /// They are no frame of this firmware's.
    Damaged,
}

/// An image's defmt statements.
pub struct Defmt {
    table: Table,
    formats: Formats,
    /// Finding them reads all the debug information, so it is done on the side.
    locating: Option<JoinHandle<Option<Locations>>>,
    locations: Locations,
}

impl Defmt {
    /// The error says why the image's frames cannot be decoded.
    pub fn of(elf: &Elf) -> Result<Self, String> {
        let table =
            Table::parse(&elf.bytes).map_err(|error| error.to_string().replace('\n', "; "))?;
        let table = table.ok_or("its ELF has no .defmt section; link it with -Tdefmt.x")?;
        let (copy, bytes) = (table.clone(), elf.bytes.clone());
        let locating = Some(std::thread::spawn(move || copy.get_locations(&bytes).ok()));
        Ok(Self { table, formats: Formats::of(&elf.file()), locating, locations: Locations::new() })
    }

    /// Whether a zero byte ends each frame, so that the next can be found after damage.
    pub fn has_delimiters(&self) -> bool {
        self.table.encoding() == Encoding::Rzcobs
    }

    /// Decodes the frame that `bytes` start with, and moves on past it, damaged or not. The line's
    /// text may be long, and have several lines.
    pub fn decode(&mut self, bytes: &mut &[u8]) -> Result<Line, Unreadable> {
        let line = if self.has_delimiters() { self.delimited(bytes) } else { self.line(bytes) };
        match line {
            Err(Unreadable::Incomplete) if bytes.len() <= MAX_FRAME => line,
            Err(Unreadable::Damaged) if self.has_delimiters() => line,
            Err(_) => {
                *bytes = &[];
                Err(Unreadable::Damaged)
            }
            Ok(_) => line,
        }
    }

    fn delimited(&mut self, bytes: &mut &[u8]) -> Result<Line, Unreadable> {
        *bytes = &bytes[bytes.iter().take_while(|byte| **byte == 0).count()..];
        let len = bytes.iter().position(|byte| *byte == 0).ok_or(Unreadable::Incomplete)?;
        let (encoded, rest) = bytes.split_at(len);
        *bytes = rest;
        let frame = rzcobs::decode(encoded).map_err(|_| Unreadable::Damaged)?;
        let mut frame = frame.as_slice();
        // Only padding follows a sound frame. Anything else is the rest of one that was overwritten.
        let line = self.line(&mut frame).ok().filter(|_| frame.iter().all(|byte| *byte == 0));
        line.ok_or(Unreadable::Damaged)
    }

    fn line(&mut self, bytes: &mut &[u8]) -> Result<Line, Unreadable> {
        self.formats.check(bytes)?;
        if let Some(locating) = self.locating.take() {
            self.locations = locating.join().ok().flatten().unwrap_or_default();
        }
        // The decoder panics at some values that do not suit their format.
        let decode = AssertUnwindSafe(|| {
            self.table.decode(bytes).ok().map(|(frame, len)| (self.describe(&frame), len))
        });
        let (line, len) = catch_unwind(decode).ok().flatten().ok_or(Unreadable::Damaged)?;
        *bytes = &bytes[len..];
        Ok(line)
    }

    fn describe(&self, frame: &Frame<'_>) -> Line {
        let level = |level| match level {
            defmt_parser::Level::Trace => Level::Trace,
            defmt_parser::Level::Debug => Level::Debug,
            defmt_parser::Level::Info => Level::Info,
            defmt_parser::Level::Warn => Level::Warn,
            defmt_parser::Level::Error => Level::Error,
        };
        let location = self.locations.get(&frame.index());
        Line {
            text: frame.display_message().to_string(),
            level: frame.level().map(level),
            source: location.map(|at| (shorten(&at.file.to_string_lossy()), at.line as u32)),
            timestamp: frame.display_timestamp().map(|timestamp| timestamp.to_string()),
            ..Line::default()
        }
    }
}
