//! The text around a line, from the file that the debug information names.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ipcscope_model::control::Source;
use ipcscope_model::printable;

use super::relocate;

const MAX_FILE_BYTES: u64 = 8 << 20;
/// How many lines are given on each side.
const CONTEXT: u32 = 30;
const MAX_LINE_BYTES: usize = 400;
/// A deep backtrace must not keep every file of a project in memory.
const MAX_FILES: usize = 32;
/// An ELF can name any file, and what is shown may end up in a CI log.
const SOURCES: [&str; 16] = [
    "rs", "c", "h", "cc", "hh", "cpp", "hpp", "cxx", "hxx", "inc", "inl", "ino", "s", "asm", "zig",
    "adb",
];

/// The files that one backtrace needs, read afresh so that edits are noticed.
pub struct Sources {
    /// `None` for bundled firmware.
    built_at: Option<SystemTime>,
    /// Where a file is looked for that is not at its path.
    roots: Vec<PathBuf>,
    /// Each file's text and whether it is newer than the ELF, or why it cannot be shown.
    files: HashMap<String, Result<(String, bool), String>>,
}

impl Sources {
    pub fn new(elf: Option<&Path>, built_at: Option<SystemTime>) -> Self {
        Self {
            built_at,
            roots: relocate::roots(elf.filter(|_| built_at.is_some())),
            files: HashMap::new(),
        }
    }

    pub fn around(&mut self, path: Option<&str>, line: u32, is_library: bool) -> Source {
        let without =
            |caveat: &str| Source { lines: vec![], line, caveat: Some(printable(caveat)) };
        let Some(path) = path.filter(|_| line != 0) else {
            return without("the ELF names no source line here");
        };
        if self.files.len() >= MAX_FILES && !self.files.contains_key(path) {
            self.files.clear();
        }
        let load = || {
            let found = Some(PathBuf::from(path)).filter(|path| path.exists());
            let is_own = !is_library && self.built_at.is_some();
            let found = found.or_else(|| relocate::find(path, &self.roots, is_own));
            let advice = if is_library { "" } else { "; run ipcscope from the project's folder" };
            let found = found.ok_or_else(|| format!("the source {path} is not here{advice}"))?;
            read(&found, self.built_at).map_err(|cause| format!("{path} cannot be shown: {cause}"))
        };
        let (text, is_newer) = match self.files.entry(path.into()).or_insert_with(load) {
            Ok(file) => file,
            Err(caveat) => return without(caveat),
        };
        let shown = |text: &str| {
            printable(&text[..text.floor_char_boundary(MAX_LINE_BYTES)].replace('\t', "    "))
        };
        let near = (1..).zip(text.lines()).filter(|(number, _)| line.abs_diff(*number) <= CONTEXT);
        let lines: Vec<_> = near.map(|(number, text)| (number, shown(text))).collect();
        let is_short = lines.last().is_none_or(|(last, _)| *last < line);
        let caveat = (*is_newer || is_short)
            .then(|| format!("{} has changed since the ELF was built", printable(path)));
        Source { lines, line, caveat }
    }
}

fn read(path: &Path, built_at: Option<SystemTime>) -> Result<(String, bool), String> {
    let extension = path.extension().unwrap_or_default();
    if !SOURCES.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return Err("its name is not that of a source file".into());
    }
    let cause = |error: std::io::Error| error.kind().to_string();
    let facts = fs::metadata(path).map_err(cause)?;
    // A pipe or a device might never stop giving.
    if !facts.is_file() || facts.len() > MAX_FILE_BYTES {
        return Err("it is not a regular file of up to 8 MiB".into());
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(facts.len()).read_to_end(&mut bytes))
        .map_err(cause)?;
    let is_newer = built_at.zip(facts.modified().ok()).is_some_and(|(built, edit)| edit > built);
    Ok((String::from_utf8_lossy(&bytes).into_owned(), is_newer))
}

#[cfg(test)]
mod tests {
    use std::time::UNIX_EPOCH;

    use super::*;

    #[test]
    fn text_stays_text_and_doubts_are_told() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("main.c");
        fs::write(&path, "\tone\n\x1b[2Jtwo\n").unwrap();
        let around = |built_at, path: &Path, line| {
            Sources::new(None, built_at).around(path.to_str(), line, false)
        };
        let fresh = around(None, &path, 2);
        assert_eq!(fresh.lines, [(1, "    one".into()), (2, r"\u{1b}[2Jtwo".into())]);
        assert_eq!(fresh.caveat, None);
        let (key, device) = (folder.path().join("id.key"), folder.path().join("folder.c"));
        fs::write(&key, "secret").and(fs::create_dir(&device)).unwrap();
        for (source, words) in [
            (around(Some(UNIX_EPOCH), &path, 2), "has changed since"),
            (around(None, &path, 3), "has changed since"),
            (around(None, &device, 1), "not a regular file"),
            (around(None, &key, 1), "not that of a source file"),
            (around(None, &folder.path().join("gone.c"), 1), "is not here; run ipcscope from"),
        ] {
            assert!(source.caveat.as_ref().is_some_and(|it| it.contains(words)), "{source:?}");
        }
    }
}
