//! What a linked program says of who calls whom, and of how its files were compiled.

use std::collections::{HashMap, HashSet};

use object::{Object, ObjectSymbol, SymbolKind};

use crate::dwarf;
use crate::elf::{Area, Symbol, Table, is_called};
use crate::lines::file_name;
use crate::thumb::branch;

/// What the file is called that GCC makes of all those that it optimises together, by the
/// linker's version.
const LTO_FILES: [&str; 2] = ["<artificial>", ""];

pub(super) struct Program<'a> {
    file: &'a object::File<'a>,
    symbols: Table,
    areas: Vec<Area<'a>>,
    /// The names of the files that came to the linker as code.
    compiled: HashSet<&'a str>,
    /// For each function of interest, the places that branch to it or hold its address.
    references: HashMap<u32, Vec<u32>>,
}

impl<'a> Program<'a> {
    /// `names` are the functions that [`Program::is_used`] may be asked about.
    pub fn new(file: &'a object::File<'a>, names: &[String]) -> Self {
        let files = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::File);
        let files = Vec::from_iter(files.filter_map(|it| it.name().ok().map(file_name)));
        // The linker's own symbols come last, under no name.
        let compiled = files.into_iter().rev().skip_while(|name| name.is_empty()).collect();
        let (symbols, areas) = (Table::of(file), Area::all(file));
        let mut program = Self { file, symbols, areas, compiled, references: HashMap::new() };
        let wanted = names.iter().flat_map(|name| program.functions(name));
        let mut references: HashMap<_, _> = wanted.map(|it| (it.address, Vec::new())).collect();
        if !references.is_empty() {
            for (from, to) in program.areas.iter().flat_map(targets) {
                references.entry(to).and_modify(|places| places.push(from));
            }
        }
        program.references = references;
        program
    }

    fn functions(&self, name: &str) -> impl Iterator<Item = &Symbol> {
        self.symbols.all().iter().filter(move |it| it.is_function && is_called(it, name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.symbols.all().iter().any(|symbol| is_called(symbol, name))
    }

    /// Whether anything refers to the function, other than what has a name that starts so.
    pub fn is_used(&self, name: &str, except: &[&str]) -> bool {
        let excepted = |symbol: &&Symbol| except.iter().any(|it| symbol.name.starts_with(it));
        let excepted = Vec::from_iter(self.symbols.all().iter().filter(excepted));
        let places = self.functions(name).filter_map(|it| self.references.get(&it.address));
        places.flatten().any(|place| excepted.iter().all(|it| !it.range().contains(place)))
    }

    /// Whether a file of this name, if it is in the program, went through link-time optimisation.
    pub fn was_optimised_with_others(&self, file: &str) -> bool {
        LTO_FILES.iter().any(|it| self.compiled.contains(it)) && !self.compiled.contains(file)
    }

    /// Whether any code comes from a file whose path ends so, also where all of it was inlined.
    pub fn has_code_from(&self, path: &str) -> bool {
        let Ok(lines) = addr2line::Context::from_dwarf(dwarf::load(self.file)) else {
            return false;
        };
        self.areas.iter().filter(|area| area.is_code).any(|Area { range, .. }| {
            let rows = lines.find_location_range(range.start.into(), range.end.into());
            let mut files = rows.into_iter().flatten().filter_map(|(.., place)| place.file);
            files.any(|file| file.replace('\\', "/").ends_with(path))
        })
    }
}

/// Each place in `area` that may refer to a function, and that function's address.
fn targets(area: &Area<'_>) -> impl Iterator<Item = (u32, u32)> {
    let start = area.range.start;
    area.bytes.array_windows().enumerate().step_by(2).flat_map(move |(offset, &bytes)| {
        let (at, word) = (start.wrapping_add(offset as u32), u32::from_le_bytes(bytes));
        let pointer = (at % 4 == 0 && word % 2 == 1).then(|| word - 1);
        let called = branch(at, word).filter(|_| area.is_code);
        called.into_iter().chain(pointer).map(move |to| (at, to))
    })
}
