//! Code addresses to functions and source lines.

use std::sync::Arc;

use addr2line::{Context, Frame};
use ipcscope_model::Place;
use object::{Object, ObjectSymbol, SymbolKind};

use crate::dwarf::{Bytes, Dwarf};

pub(crate) struct Lines {
    dwarf: Option<Context<Bytes>>,
    /// For code with no debug information: each function's start, length and mangled name.
    functions: Vec<(u64, u64, String)>,
}

impl Lines {
    pub fn of(file: &object::File<'_>, dwarf: Arc<Dwarf>) -> Self {
        let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        // The lowest bit of a function's address only says that it is Thumb code.
        let functions = functions.filter_map(|symbol| {
            Some((symbol.address() & !1, symbol.size(), symbol.name().ok()?.to_owned()))
        });
        Self { dwarf: Context::from_arc_dwarf(dwarf).ok(), functions: functions.collect() }
    }

    pub fn place(&self, address: u32) -> Place {
        self.in_dwarf(address.into()).unwrap_or_else(|| {
            let mut functions = self.functions.iter();
            let function =
                functions.find(|(start, len, _)| u64::from(address).wrapping_sub(*start) < *len);
            let function =
                function.map(|(.., name)| addr2line::demangle_auto(name.into(), None).into_owned());
            Place { file: format!("{address:#010x}"), line: 0, function }
        })
    }

    /// The innermost frame that is not the standard library's, such as an inlined `write_volatile`.
    fn in_dwarf(&self, address: u64) -> Option<Place> {
        let frames = self.frames(address);
        let own = frames.iter().position(|(_, is_library)| !is_library).unwrap_or(0);
        frames.into_iter().nth(own).map(|(place, _)| place)
    }

    /// The function that has code at `place`, which is slow to find.
    pub fn function_at(&self, place: &Place) -> Option<String> {
        let rows = self.dwarf.as_ref()?.find_location_range(0, u32::MAX.into()).ok()?;
        let is_here = |file: &str, line| line == place.line && shorten(file).ends_with(&place.file);
        let rows = rows.filter(|(.., at)| {
            at.file.zip(at.line).is_some_and(|(file, line)| is_here(file, line))
        });
        let mut frames = rows.flat_map(|(address, ..)| self.frames(address));
        frames.find(|(frame, _)| is_here(&frame.file, frame.line))?.0.function
    }

    /// The frames at `address`, innermost first, and whether each is the standard library's.
    fn frames(&self, address: u64) -> Vec<(Place, bool)> {
        let frames =
            self.dwarf.as_ref().and_then(|dwarf| dwarf.find_frames(address).skip_all_loads().ok());
        let Some(mut frames) = frames else { return Vec::new() };
        let place = |frame: Frame<'_, _>| {
            let (file, line) = frame.location.and_then(|at| at.file.zip(at.line))?;
            let function = frame.function.and_then(|name| Some(name.demangle().ok()?.into_owned()));
            Some((
                Place { file: shorten(file), line, function },
                file.replace('\\', "/").contains("/library/core/"),
            ))
        };
        std::iter::from_fn(|| frames.next().ok()?).filter_map(place).collect()
    }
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
