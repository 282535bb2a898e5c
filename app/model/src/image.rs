//! What an image holds.

use std::iter::Sum;

use serde::{Deserialize, Serialize};

use crate::printable;
use crate::sparse::sparse;

/// An image's use of memory, and its symbols.
///
/// An ELF with `.CPUn.` sections is several images: one for each core, and one for the sections
/// that they have in common. So no byte is counted twice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Contents {
    /// Its ELF's file name.
    pub file: String,
    /// The `n` of its `.CPUn.` sections.
    pub cpu: Option<u8>,
    /// The indexes of the cores that run it. None, if its core has no agent.
    pub cores: Vec<u8>,
    /// What it takes in all.
    pub size: Size,
    /// By address.
    pub sections: Listing<Section>,
    /// Largest first. They add up to `size`, as the last may stand for all the smaller ones.
    pub crates: Vec<Crate>,
    /// Its statics in shared memory: the surest first, and then the largest.
    pub shared: Listing<SharedStatic>,
    /// What other images can link to, by name.
    pub exported: Listing<Linked>,
    /// What has been hidden from them, by name.
    pub hidden: Listing<Linked>,
    /// Of each IPC library in it that has a shim.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<Hooks>,
}

sparse!(Contents);

/// Whether calls into an IPC library reach its `--wrap` shim.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hooks {
    /// The answer.
    pub standing: Standing,
    /// The same as a clause, with any cause and its cure.
    pub message: String,
}

/// How a library's hooks stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// They are called.
    Live,
    /// The shim is not linked, which may be intended.
    Absent,
    /// It is linked, but calls go past it.
    Silent,
}

/// The first of a list that may be long.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing<T> {
    /// Those that are kept.
    pub items: Vec<T>,
    /// How many more there are.
    pub omitted: usize,
}

/// In bytes. Initialised data counts in both, as does code that is copied to RAM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// What is loaded.
    pub flash: u64,
    /// What is written at run time. A stack counts only if it is a section or a static.
    pub ram: u64,
}

/// A section that takes memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    /// Such as `.text`.
    pub name: String,
    /// Where it is at run time.
    pub address: u32,
    /// Where it is copied from, if it is.
    pub load_address: Option<u32>,
    /// What it takes.
    pub size: Size,
}

/// A Rust crate, a C source file, or in brackets what belongs to neither.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crate {
    /// Such as `core`, `mixer.c` or `[unnamed]`.
    pub name: String,
    /// What its functions and statics take. Inlined code counts for its caller.
    pub size: Size,
}

/// A static that more than one core can reach.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedStatic {
    /// Demangled.
    pub name: String,
    /// Where it starts.
    pub address: u32,
    /// Its length.
    pub bytes: u32,
    /// How that is known.
    pub evidence: Evidence,
}

/// How a static is known to lie in shared memory, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// Several cores use a channel or a pool whose key is an address inside it.
    Traced,
    /// Another image links to it, or places the same static there outside its own data.
    Linked,
    /// Its section has `shared` in its name.
    Section,
    /// Several cores run its image. They need not all use it.
    Image,
}

/// A function or static, with each of its names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linked {
    /// Its own, demangled.
    pub name: String,
    /// Where it starts.
    pub address: u32,
    /// Whether it is code.
    pub is_function: bool,
    /// The other names under which it is exported, or for a hidden one, hidden.
    pub aliases: Listing<String>,
}

impl Contents {
    /// `app.elf`, or `app.elf CPU1`.
    pub fn label(&self) -> String {
        self.cpu.map_or_else(|| self.file.clone(), |cpu| format!("{} CPU{cpu}", self.file))
    }

    /// With every name safe to print.
    pub fn printable(mut self) -> Self {
        let linked = self.exported.items.iter_mut().chain(&mut self.hidden.items);
        let names = linked
            .flat_map(|linked| linked.aliases.items.iter_mut().chain([&mut linked.name]))
            .chain(self.sections.items.iter_mut().map(|section| &mut section.name))
            .chain(self.crates.iter_mut().map(|share| &mut share.name))
            .chain(self.shared.items.iter_mut().map(|shared| &mut shared.name))
            .chain([&mut self.file]);
        names.for_each(|name| *name = printable(name));
        self
    }
}

impl<T> Listing<T> {
    /// Keeps the first `most` of `items`.
    pub fn new(mut items: Vec<T>, most: usize) -> Self {
        let omitted = items.len().saturating_sub(most);
        items.truncate(most);
        Self { items, omitted }
    }

    /// How many there are, kept or not.
    pub fn count(&self) -> usize {
        self.items.len().saturating_add(self.omitted)
    }
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self::new(Vec::new(), 0)
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |sum, size| Self {
            flash: sum.flash.saturating_add(size.flash),
            ram: sum.ram.saturating_add(size.ram),
        })
    }
}

impl Evidence {
    /// As a few words.
    pub fn text(self) -> &'static str {
        match self {
            Self::Traced => "holds a traced channel or pool",
            Self::Linked => "another image links to it",
            Self::Section => "in a shared section",
            Self::Image => "several cores run the image",
        }
    }
}
