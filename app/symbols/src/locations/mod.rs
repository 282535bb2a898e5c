//! Functions and source lines to the addresses where a breakpoint belongs.

mod functions;
mod name;
mod statements;

use std::collections::{BTreeMap, BTreeSet};

use ipcscope_model::Place;

use crate::Elf;
use crate::elf::units;
use crate::lines::shorten;
use crate::unwind::PANIC_HANDLER;
use functions::Instance;
use statements::{Statement, Statements};

/// Where the functions and lines of one core's image are.
pub struct Locations {
    instances: Vec<Instance>,
    statements: Statements,
}

/// A function or a line that has code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// Its qualified name, or `file:line`. That line may be later than the one asked for.
    pub name: String,
    /// One for each generic instance and each inlined copy.
    pub addresses: BTreeSet<u32>,
}

impl Location {
    /// Whether a frame at `place` is that function, or on that line.
    pub fn is_at(&self, place: &Place) -> bool {
        let is_called = |function: &String| name::plain(function) == self.name;
        place.to_string() == self.name || place.function.as_ref().is_some_and(is_called)
    }
}

/// Why a location has no address in an image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    /// No function with code has that name.
    NoFunction,
    /// No file with code has that name.
    NoFile,
    /// The file's last line with code is this earlier one.
    PastTheEnd(u32),
    /// These functions or files all fit.
    Ambiguous(Vec<String>),
}

impl Locations {
    /// Reads all of the debug information, or as much as is not damaged.
    pub fn new(elf: &Elf) -> Self {
        let (mut instances, mut statements) = (Vec::new(), Statements::default());
        let units = Vec::from_iter(units(&elf.dwarf));
        let units: Vec<_> = units.iter().map(|unit| unit.unit_ref(&elf.dwarf)).collect();
        for &unit in &units {
            let files = statements.read(unit);
            _ = functions::read(unit, &units, &files, &mut instances);
        }
        statements.all.sort_by_key(|statement| statement.address);
        functions::add_symbols(elf, &mut instances);
        Self { instances, statements }
    }

    /// Finds `function` or `file:line`, where either name may be just the end of the full one.
    pub fn find(&self, location: &str) -> Result<Location, Miss> {
        match location.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?))) {
            Some((file, line)) => self.line(file, line),
            None => self.function(&name::plain(location)),
        }
    }

    /// The qualified name of each function, without generic arguments. Names may repeat.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.instances.iter().map(|instance| &*instance.name).filter(|name| !name.is_empty())
    }

    /// The source files, without the folders above their projects.
    pub fn files(&self) -> impl Iterator<Item = String> {
        self.statements.files.keys().map(|path| shorten(path))
    }

    fn function(&self, wanted: &str) -> Result<Location, Miss> {
        let named = |wanted: &str| the_one(self.functions(), wanted, "::").transpose();
        // `core::panicking::panic` would fit too, but most panics do not pass through it.
        let means_handler = wanted == "panic" && self.functions().all(|name| name != wanted);
        let handler = means_handler.then(|| named(PANIC_HANDLER)).flatten();
        // The body of an async function is a closure, and often all that is left of it.
        let name = handler.or_else(|| named(wanted));
        let name = name.or_else(|| named(&format!("{wanted}::{}", name::CLOSURE)));
        let name = name.ok_or(Miss::NoFunction)?.map_err(Miss::Ambiguous)?;
        let instances = self.instances.iter().filter(|instance| instance.name == name);
        let addresses = instances.map(|instance| match instance.caller {
            Some(_) => instance.entry,
            None => self.statements.after_prologue(instance),
        });
        Ok(Location { name: name.to_owned(), addresses: addresses.collect() })
    }

    fn line(&self, wanted: &str, line: u32) -> Result<Location, Miss> {
        let (files, wanted) = (&self.statements.files, statements::normal(wanted));
        let path = the_one(files.keys().map(String::as_str), &wanted, "/");
        let path = path.map_err(Miss::Ambiguous)?.ok_or(Miss::NoFile)?;
        let file = files[path];
        let own = self.statements.all.iter().map(|statement| (statement, None));
        // A call that was inlined may leave no statement on its own line.
        let calls = self.instances.iter().filter_map(|it| Some((it.call.as_ref()?, it.caller)));
        let here = own.chain(calls).filter(|(statement, _)| statement.file == file);
        let lines = here.clone().map(|(statement, _)| statement.line);
        let past_the_end = || lines.clone().max().map_or(Miss::NoFile, Miss::PastTheEnd);
        let line = lines.clone().filter(|&other| other >= line).min().ok_or_else(past_the_end)?;

        let mut first_of_each = BTreeMap::new();
        for (&Statement { address, .. }, caller) in here.filter(|(it, _)| it.line == line) {
            let instance = caller.or_else(|| self.innermost(address));
            let first = first_of_each.entry(instance).or_insert(address);
            *first = address.min(*first);
        }
        let name = format!("{}:{line}", shorten(path));
        Ok(Location { name, addresses: first_of_each.into_values().collect() })
    }

    /// What is inlined into an instance comes after it.
    fn innermost(&self, address: u32) -> Option<usize> {
        self.instances.iter().rposition(|instance| instance.contains(address))
    }
}

/// The name that is `wanted`, or else the only one that ends with it after a `separator`.
fn the_one<'a>(
    names: impl Iterator<Item = &'a str>,
    wanted: &str,
    separator: &str,
) -> Result<Option<&'a str>, Vec<String>> {
    let fits = |name: &&str| {
        name.strip_suffix(wanted).is_some_and(|rest| rest.is_empty() || rest.ends_with(separator))
    };
    let mut fitting: BTreeSet<_> = names.filter(fits).collect();
    match fitting.get(wanted) {
        Some(exact) => Ok(Some(exact)),
        None if fitting.len() > 1 => Err(fitting.into_iter().map(str::to_owned).collect()),
        None => Ok(fitting.pop_first()),
    }
}
