//! The addresses that the compiler recommends for a breakpoint on each line.

use std::collections::{BTreeMap, HashMap};

use gimli::{FileEntry, LineProgramHeader, Reader, UnitRef};

use super::functions::Instance;
use crate::dwarf::Bytes;

/// A unit's numbers for its files, and those of [`Statements::files`].
pub(super) type Files = HashMap<u64, u32>;

#[derive(Default)]
pub(super) struct Statements {
    /// Each path, and its number.
    pub files: BTreeMap<String, u32>,
    pub all: Vec<Statement>,
}

pub(super) struct Statement {
    pub address: u32,
    pub file: u32,
    pub line: u32,
    pub ends_prologue: bool,
}

impl Statements {
    pub fn read(&mut self, unit: UnitRef<'_, Bytes>) -> Files {
        let Some(program) = unit.line_program.clone() else { return Files::new() };
        let header = program.header();
        // They count from 0 or from 1, by the version of DWARF.
        let files = (0..=header.file_names().len() as u64).filter_map(|index| {
            let (path, next) = (path(unit, header, header.file(index)?)?, self.files.len() as u32);
            Some((index, *self.files.entry(path).or_insert(next)))
        });
        let files: Files = files.collect();
        let (mut rows, mut sequence) = (program.rows(), None);
        while let Ok(Some((_, row))) = rows.next_row() {
            if row.end_sequence() {
                sequence = None;
            } else if is_live(*sequence.get_or_insert(row.address()))
                && (row.is_stmt() || row.prologue_end())
                && let Some(&file) = files.get(&row.file_index())
            {
                let line = row.line().map_or(0, |line| line.get() as u32);
                let (address, ends_prologue) = (row.address() as u32, row.prologue_end());
                self.all.push(Statement { address, file, line, ends_prologue });
            }
        }
        files
    }

    /// LLVM marks that place. GCC does not, but starts the function's second statement there.
    pub fn after_prologue(&self, function: &Instance) -> u32 {
        let from = &self.all[self.all.partition_point(|it| it.address < function.entry)..];
        let mut own = from.iter().take_while(|it| function.contains(it.address));
        let marked = own.clone().find(|it| it.ends_prologue);
        marked.or_else(|| own.nth(1)).map_or(function.entry, |it| it.address)
    }
}

/// What the linker has left out, or what is another core's, lies at one end of memory.
pub(super) fn is_live(address: u64) -> bool {
    (1..0xffff_fffe).contains(&address)
}

/// With forward slashes, and without `.` or `..` where they can be resolved.
pub(super) fn normal(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "." => {}
            ".." => _ = parts.pop(),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

fn path(
    unit: UnitRef<'_, Bytes>,
    header: &LineProgramHeader<Bytes>,
    file: &FileEntry<Bytes>,
) -> Option<String> {
    let text = |value| unit.attr_string(value).ok();
    let folder = file.directory(header).filter(|_| file.directory_index() != 0).and_then(text);
    let mut path = String::new();
    for part in [unit.comp_dir.clone(), folder, text(file.path_name())].iter().flatten() {
        let part = part.to_string_lossy().ok()?;
        let is_absolute = part.starts_with(['/', '\\']) || part.get(1..2) == Some(":");
        path = if is_absolute || path.is_empty() { part.into() } else { format!("{path}/{part}") };
    }
    Some(normal(&path))
}
