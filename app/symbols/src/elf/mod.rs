//! One firmware image that has the agent in it.

mod scope;
mod table;

use std::collections::HashSet;
use std::sync::Arc;

use ipcscope_model::{Place, Symbols, Tables, zero_extended};
use ipcscope_wire::VERSION;
use ipcscope_wire::layout::{LAYOUT_SYMBOL, Layout, MEMORY_SYMBOL};
use ipcscope_wire::tables::{Site, Text};
use object::{Architecture, BinaryFormat, Object};

use crate::Constants;
use crate::dwarf::{self, Bytes, Dwarf};
pub use crate::lines::Frame;
use crate::lines::{Lines, shorten};
pub(crate) use scope::Scope;
pub use table::Symbol;
pub(crate) use table::Table;
use table::is_called;

/// The longest name or path taken from an ELF. A damaged table must not copy code to a recording.
const MAX_TEXT: u32 = 1024;

/// Why an ELF cannot be traced. Each message is a sentence about "it", the file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is some other kind of file.
    #[error("it is not an ELF file; pass the file that the linker made, not a .bin or .hex")]
    NotElf,
    /// It is for another processor.
    #[error("it is built for {0:?}, not Arm Cortex-M; build it for the chip's target")]
    WrongArchitecture(Architecture),
    /// It has no symbol table.
    #[error(
        "it has been stripped of its symbols; build it with `strip = false` and `debug = true`"
    )]
    Stripped,
    /// It has no agent.
    #[error(
        "it has no ipcscope agent; add `ipcscope_agent::agent!` with the `enabled` feature, and start it"
    )]
    NoAgent,
    /// Its agent speaks another wire version.
    #[error(
        "its agent has wire version {0} and this ipcscope reads version {VERSION}; use ipcscope and ipcscope-agent of one release"
    )]
    Version(u32),
}

/// An ELF file as one core sees it: without the sections that are other cores'.
pub struct Elf {
    /// The address of the agent's memory.
    pub agent: u32,
    /// How that memory is laid out.
    pub layout: Layout,
    /// Its code and constants.
    pub constants: Constants,
    bytes: Arc<[u8]>,
    pub(crate) scope: Scope,
    symbols: Arc<Table>,
    /// In it, and in `debug_frame`, what is another core's lies at no address of this one's.
    pub(crate) dwarf: Arc<Dwarf>,
    pub(crate) debug_frame: Bytes,
    pub(crate) lines: Lines,
    /// The latest trap's place, since its function is slow to find.
    trap: Option<(Site, Place)>,
}

impl Elf {
    /// Finds the agent in `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let file = object::File::parse(bytes)
            .ok()
            .filter(|file| file.format() == BinaryFormat::Elf)
            .ok_or(Error::NotElf)?;
        if file.architecture() != Architecture::Arm {
            return Err(Error::WrongArchitecture(file.architecture()));
        }
        if file.symbols().next().is_none() {
            return Err(Error::Stripped);
        }
        let scope = Scope::whole(&file);
        let symbols = Arc::new(Table::of(&file, &scope));
        let constants = Constants::of(&file, &scope);
        let agent = symbols.named(MEMORY_SYMBOL).ok_or(Error::NoAgent)?.address;
        let layout = symbols.named(LAYOUT_SYMBOL).and_then(|at| constants.get(at.address, at.size));
        let layout: Layout = zero_extended(layout.ok_or(Error::NoAgent)?);
        if layout.version != u32::from(VERSION) {
            return Err(Error::Version(layout.version));
        }
        let dwarf = Arc::new(dwarf::load(&file));
        let debug_frame = dwarf::section(&file, gimli::SectionId::DebugFrame);
        let lines = Lines::of(dwarf.clone(), symbols.clone());
        let bytes = bytes.into();
        Ok(Self {
            agent,
            layout,
            constants,
            bytes,
            scope,
            symbols,
            dwarf,
            debug_frame,
            lines,
            trap: None,
        })
    }

    /// The functions that are running at `address`, innermost first. None if it is not code.
    pub fn frames(&self, address: u32) -> Vec<Frame> {
        self.lines.frames(address)
    }

    /// Every symbol, by address.
    pub fn symbols(&self) -> &[Symbol] {
        self.symbols.all()
    }

    /// The symbol that the linker calls `name`.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.named(name)
    }

    /// The function or static that covers `address`.
    pub fn symbol_at(&self, address: u32) -> Option<&Symbol> {
        self.symbols.covering(address)
    }

    /// Code or constants, if one section holds them all.
    pub fn bytes_at(&self, address: u32, len: u32) -> Option<&[u8]> {
        self.constants.get(address, len)
    }

    /// Whether a function or static of the debug information is this core's, and not another
    /// core's or one that the linker has left out.
    pub fn owns(&self, linkage_name: &str, address: u32) -> bool {
        self.symbols.starting_at(address).iter().any(|symbol| is_called(symbol, linkage_name))
            // The optimiser merges statics, and functions that are alike, under one symbol.
            || self.scope.cpu.is_none() && self.symbol_at(address).is_some()
    }

    pub(crate) fn file(&self) -> object::File<'_> {
        object::File::parse(&*self.bytes).expect("it has been parsed before")
    }

    /// What the addresses in `tables` stand for.
    pub fn resolve(&mut self, tables: &Tables) -> Symbols {
        if let Some(trap) =
            tables.trap.filter(|trap| self.trap.as_ref().is_none_or(|known| known.0 != trap.site))
        {
            self.trap = self.place(trap.site).map(|place| {
                let function = place.function.clone().or_else(|| self.lines.function_at(&place));
                (trap.site, Place { function, ..place })
            });
        }
        let mut seen = HashSet::new();
        let sites = tables.sites().filter(|site| seen.insert(*site));
        Symbols {
            texts: tables
                .texts()
                .filter_map(|text| Some((text, self.text(text)?.to_owned())))
                .collect(),
            places: sites.filter_map(|site| Some((site, self.place(site)?))).collect(),
        }
    }

    fn text(&self, text: Text) -> Option<&str> {
        str::from_utf8(self.constants.get(text.address, text.len).filter(|_| text.len <= MAX_TEXT)?)
            .ok()
    }

    fn place(&self, site: Site) -> Option<Place> {
        if let Some((_, place)) = self.trap.as_ref().filter(|(trap, _)| *trap == site) {
            return Some(place.clone());
        }
        if site.len == 0 {
            return Some(self.lines.place(site.address));
        }
        let file = shorten(self.text(Text { address: site.address, len: site.len.into() })?);
        Some(Place { file, line: site.line.into(), function: None })
    }
}
