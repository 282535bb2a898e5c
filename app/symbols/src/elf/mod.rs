//! One firmware image.

mod area;
mod cpus;
mod discarded;
mod overlap;
mod placed;
mod resolve;
mod sequence;
mod table;
mod view;

use std::collections::BTreeSet;
use std::sync::Arc;

use bytemuck::Zeroable;
use gimli::SectionId;
use ipcscope_model::{Architecture, Place};
use ipcscope_wire::VERSION;
use ipcscope_wire::layout::{LAYOUT_SYMBOL, Layout, MEMORY_SYMBOL};
use ipcscope_wire::tables::Site;
use object::{BinaryFormat, Object};

use crate::Constants;
use crate::dwarf::{self, Bytes, Dwarf};
pub use crate::lines::Frame;
use crate::lines::Lines;
pub(crate) use area::Area;
pub(crate) use cpus::{Owners, split_name};
use overlap::{Overlap, Tombstones};
pub(crate) use placed::{Placed, units};
pub use table::Symbol;
pub(crate) use table::{Table, is_called};
use view::View;
pub(crate) use view::{is_exported, is_hidden};

/// Why an ELF cannot be traced. Each message is a sentence about "it", the file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is some other kind of file.
    #[error("it is not an ELF file; pass the file that the linker made, not a .bin or .hex")]
    NotElf,
    /// It is for another processor.
    #[error(
        "it is built for {0:?}, not Arm Cortex-M or 32-bit RISC-V; build it for the chip's target"
    )]
    WrongArchitecture(object::Architecture),
    /// Its tables of sections or symbols are cut short.
    #[error("it is damaged; build it again")]
    Damaged,
    /// It has no symbol table.
    #[error(
        "it has been stripped of its symbols; build it with `strip = false` and `debug = true`"
    )]
    Stripped,
    /// It has no agent.
    #[error(
        "it has no ipcscope agent; add `ipcscope_agent::agent!` with the `enabled` feature, or in C `IPCSCOPE_AGENT`, and start it"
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
    /// What it is built for. It means nothing in an ELF for a processor that the agent does not run on.
    pub architecture: Architecture,
    /// The address of the agent's memory.
    pub agent: u32,
    /// How that memory is laid out.
    pub layout: Layout,
    /// Its code and constants.
    pub constants: Constants,
    pub(crate) bytes: Arc<[u8]>,
    symbols: Arc<Table>,
    /// In it, and in `debug_frame`, what is another core's lies at no address of this one's.
    pub(crate) dwarf: Arc<Dwarf>,
    pub(crate) debug_frame: Bytes,
    pub(crate) lines: Lines,
    /// The latest trap's place, since its function is slow to find.
    trap: Option<(Site, Place)>,
}

/// Any ELF for the chip, with or without an agent.
pub(crate) fn open(bytes: &[u8]) -> Result<object::File<'_>, Error> {
    let file = open_any(bytes)?;
    architecture(&file)?;
    if file.symbols().next().is_none() {
        return Err(Error::Stripped);
    }
    Ok(file)
}

fn open_any(bytes: &[u8]) -> Result<object::File<'_>, Error> {
    let file = object::File::parse(bytes).ok();
    file.filter(|file| file.format() == BinaryFormat::Elf).ok_or(Error::NotElf)
}

fn architecture(file: &object::File<'_>) -> Result<Architecture, Error> {
    match file.architecture() {
        object::Architecture::Arm => Ok(Architecture::Arm),
        object::Architecture::Riscv32 => Ok(Architecture::Riscv),
        other => Err(Error::WrongArchitecture(other)),
    }
}

impl Elf {
    /// The view of the first core that has an agent in `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse_all(bytes)?.into_iter().flatten().next().ok_or(Error::NoAgent)
    }

    /// For each agent in `bytes`, the view of each of its cores; or one view, if they all have it.
    pub fn parse_all(bytes: &[u8]) -> Result<Vec<Vec<Self>>, Error> {
        let file = open(bytes)?;
        let owners = Owners::of(&file);
        if owners.cpus().is_empty() {
            return Ok(vec![vec![Self::shared(bytes)?.with_agent()?]]);
        }
        let agents = owners.agents(&file);
        let is_one_program = matches!(&agents[..], [cpus] if cpus.len() > 1);
        let view = |&cpu: &u8| Self::view(&file, &owners, cpu, is_one_program)?.with_agent();
        if agents.is_empty() {
            return Err(Error::NoAgent);
        }
        agents.iter().map(|cpus| cpus.iter().map(view).collect()).collect()
    }

    /// The view of core `cpu`, whatever the processor. An agent is not looked for, so `agent` and
    /// `layout` are zero.
    pub fn without_agent(bytes: &[u8], cpu: u8) -> Result<Self, Error> {
        let file = open_any(bytes)?;
        let owners = Owners::of(&file);
        if file.is_64() || !file.is_little_endian() {
            Err(Error::WrongArchitecture(file.architecture()))
        } else if owners.cpus().is_empty() {
            Self::shared(bytes)
        } else {
            Self::view(&file, &owners, cpu, false)
        }
    }

    /// The cores that have `.CPUn.` sections in `bytes`.
    pub fn cpus(bytes: &[u8]) -> Result<BTreeSet<u8>, Error> {
        Ok(Owners::of(&open_any(bytes)?).cpus())
    }

    fn shared(bytes: &[u8]) -> Result<Self, Error> {
        Self::new(bytes.into(), |_, _| Tombstones::default())
    }

    fn view(
        file: &object::File<'_>,
        owners: &Owners,
        cpu: u8,
        is_one_program: bool,
    ) -> Result<Self, Error> {
        let view = View::new(file, owners, cpu, is_one_program).ok_or(Error::Damaged)?;
        let overlap = Overlap::new(file, owners, cpu, &view.contested);
        Self::new(view.bytes.into(), |dwarf, frames| overlap.tombstones(dwarf, frames))
    }

    fn with_agent(self) -> Result<Self, Error> {
        let file = self.file();
        let agent = self.symbol(MEMORY_SYMBOL).ok_or(Error::NoAgent)?.address;
        let layout = file.symbol_by_name(LAYOUT_SYMBOL).ok_or(Error::NoAgent)?;
        let layout = cpus::read_layout(&file, &layout).ok_or(Error::NoAgent)?;
        if layout.version != u32::from(VERSION) {
            return Err(Error::Version(layout.version));
        }
        Ok(Self { agent, layout, ..self })
    }

    fn new(
        bytes: Arc<[u8]>,
        foreign: impl FnOnce(&Dwarf, &Bytes) -> Tombstones,
    ) -> Result<Self, Error> {
        let file = open_any(&bytes)?;
        let symbols = Arc::new(Table::of(&file));
        let (mut dwarf, mut debug_frame) =
            (dwarf::load(&file), dwarf::section(&file, SectionId::DebugFrame));
        foreign(&dwarf, &debug_frame).apply(&mut dwarf, &mut debug_frame);
        let code = Area::all(&file).into_iter().filter(|area| area.is_code);
        let code = Vec::from_iter(code.map(|area| area.range));
        discarded::tombstones(&dwarf, &symbols, &code).apply(&mut dwarf, &mut debug_frame);
        let dwarf = Arc::new(dwarf);
        Ok(Self {
            architecture: architecture(&file).unwrap_or_default(),
            agent: 0,
            layout: Layout::zeroed(),
            constants: Constants::of(&file),
            debug_frame,
            lines: Lines::of(dwarf.clone(), symbols.clone(), code),
            bytes: bytes.clone(),
            symbols,
            dwarf,
            trap: None,
        })
    }

    /// Whether it is built for Infineon's TriCore, which `object` has no name for.
    pub fn is_tricore(&self) -> bool {
        let object::File::Elf32(elf) = self.file() else { return false };
        elf.elf_header().e_machine.get(elf.endian()) == object::elf::EM_TRICORE
    }

    /// The functions that are running at `address`, innermost first. None if it is not code.
    pub fn frames(&self, address: u32) -> Vec<Frame> {
        self.lines.frames(address)
    }

    /// The label before `address`, if that is code in no function.
    pub(crate) fn label(&self, address: u32) -> Option<String> {
        self.lines.label(address)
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

    /// The name of the section that takes the memory at `address`.
    pub fn section_at(&self, address: u32) -> Option<String> {
        let area = Area::all(&self.file()).into_iter().find(|area| area.range.contains(&address));
        Some(area?.name.to_owned())
    }

    /// The first contents of each section that has any, and where it is at run time.
    pub fn sections(&self) -> Vec<(u32, &[u8])> {
        let areas = Area::all(&self.file()).into_iter().filter(|area| !area.bytes.is_empty());
        areas.map(|area| (area.range.start, area.bytes)).collect()
    }

    /// Code or constants, if one section holds them all.
    pub fn bytes_at(&self, address: u32, len: u32) -> Option<&[u8]> {
        self.constants.get(address, len)
    }

    pub(crate) fn file(&self) -> object::File<'_> {
        object::File::parse(&*self.bytes).expect("it has been parsed before")
    }
}
