//! Code addresses to functions and source lines.

use std::ops::Range;
use std::sync::Arc;

use addr2line::Context;
use ipcscope_model::Place;

use crate::dwarf::{Bytes, Dwarf};
use crate::elf::Table;

/// One function that is running at an address: it may have been inlined into the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Its demangled name, short path and line, as recordings keep them. Without debug information
    /// the line is 0, and the file is the address.
    pub place: Place,
    /// The path as the compiler saw it, for reading the source. It never goes into a recording.
    pub path: Option<String>,
    /// Whether it is the standard library's.
    pub is_library: bool,
}

pub(crate) struct Lines {
    dwarf: Option<Context<Bytes>>,
    symbols: Arc<Table>,
    /// The executable sections.
    code: Vec<Range<u32>>,
}

impl Lines {
    pub fn of(dwarf: Arc<Dwarf>, symbols: Arc<Table>, code: Vec<Range<u32>>) -> Self {
        Self { dwarf: Context::from_arc_dwarf(dwarf).ok(), symbols, code }
    }

    /// `None` if the debug information is damaged.
    pub fn context(&self) -> Option<&Context<Bytes>> {
        self.dwarf.as_ref()
    }

    /// The innermost frame that is not the standard library's, such as an inlined `write_volatile`.
    pub fn place(&self, address: u32) -> Place {
        let frames = self.frames(address);
        let known = || frames.iter().filter(|frame| frame.place.line != 0);
        let own = known().find(|frame| !frame.is_library).or(known().next()).or(frames.last());
        own.map_or_else(|| nowhere(address), |frame| frame.place.clone())
    }

    /// The function that has code at `place`, which is slow to find.
    pub fn function_at(&self, place: &Place) -> Option<String> {
        let rows = self.context()?.find_location_range(0, u32::MAX.into()).ok()?;
        let is_here = |file: &str, line| line == place.line && shorten(file).ends_with(&place.file);
        let rows = rows.filter(|(.., at)| {
            at.file.zip(at.line).is_some_and(|(file, line)| is_here(file, line))
        });
        let mut frames = rows.flat_map(|(address, ..)| self.frames(address as u32));
        frames.find(|frame| is_here(&frame.place.file, frame.place.line))?.place.function
    }

    /// The frames at `address`, innermost first.
    pub fn frames(&self, address: u32) -> Vec<Frame> {
        // The debug information also describes discarded code, as if it were at address 0.
        if self.section_at(address).is_none() {
            return Vec::new();
        }
        let mut frames = self.in_dwarf(address).unwrap_or_default();
        if frames.last().is_some_and(|outermost| outermost.place.function.is_some()) {
            return frames;
        }
        if let Some(symbol) = self.symbols.covering(address).filter(|symbol| symbol.is_function) {
            let bare = Frame { place: nowhere(address), path: None, is_library: false };
            let mut outermost = frames.pop().unwrap_or(bare);
            outermost.place.function = Some(symbol.demangled());
            frames.push(outermost);
        }
        frames
    }

    /// What code that is in no function is called, such as riscv-rt's trap entry.
    pub fn label(&self, address: u32) -> Option<String> {
        let (section, label) = (self.section_at(address)?, self.symbols.label_before(address)?);
        section.contains(&label.address).then(|| label.demangled())
    }

    fn section_at(&self, address: u32) -> Option<&Range<u32>> {
        self.code.iter().find(|section| section.contains(&address))
    }

    fn in_dwarf(&self, address: u32) -> Option<Vec<Frame>> {
        let mut frames = self.context()?.find_frames(address.into()).skip_all_loads().ok()?;
        let frame = |frame: addr2line::Frame<'_, _>| {
            let (path, line) = frame.location.map_or((None, None), |at| (at.file, at.line));
            let function = frame.function.and_then(|name| Some(name.demangle().ok()?.into_owned()));
            let file = path.map_or_else(|| nowhere(address).file, shorten);
            Frame {
                place: Place { file, line: line.unwrap_or(0), function },
                path: path.map(str::to_owned),
                is_library: path.is_some_and(is_library),
            }
        };
        Some(std::iter::from_fn(|| frames.next().ok()?).map(frame).collect())
    }
}

fn nowhere(address: u32) -> Place {
    Place { file: format!("{address:#010x}"), line: 0, function: None }
}

fn is_library(path: &str) -> bool {
    let path = format!("/{}", path.replace('\\', "/"));
    ["/library/core/", "/library/alloc/", "/library/compiler-builtins/"]
        .iter()
        .any(|folder| path.contains(folder))
}

/// The last part of a path, which may be from any system.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A source file's path from its project on, so that a recording does not tell where it was built.
pub(crate) fn shorten(path: &str) -> String {
    let parts: Vec<_> = path.split(['/', '\\']).collect();
    let is_absolute = parts[0].is_empty() || parts[0].ends_with(':');
    let first = match parts.iter().rposition(|part| *part == "src") {
        _ if !is_absolute => 0,
        Some(src) => src.saturating_sub(1).max(1),
        None => parts.len() - 1,
    };
    parts[first..].join("/")
}

#[cfg(test)]
mod tests {
    use super::shorten;

    #[test]
    fn folders_above_the_project_are_left_out() {
        assert_eq!(shorten("demo/src/bin/flood.rs"), "demo/src/bin/flood.rs");
        assert_eq!(shorten("/home/user/src/radio/src/net/link.rs"), "radio/src/net/link.rs");
        assert_eq!(shorten(r"C:\Users\user\radio\src\main.rs"), "radio/src/main.rs");
        assert_eq!(shorten("/home/user/main.c"), "main.c");
        assert_eq!(shorten("/src/main.c"), "src/main.c");
    }
}
