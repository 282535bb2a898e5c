//! The two lists of context save areas: those in use, from PCXI, and the free ones, from FCX.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::cpu::Cpu;

/// They would fill the largest scratchpad.
const MAX_CONTEXTS: usize = 1 << 12;

/// One context save area.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// The link that led to it.
    pub link: u32,
    pub words: [u32; 16],
}

impl Context {
    pub fn address(&self) -> u32 {
        address_of(self.link)
    }
}

/// Why a list ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "reason", content = "address")]
pub enum End {
    /// With a null link, as it should.
    Complete,
    /// A link points back into the list.
    Loop(u32),
    /// A link points to memory that was not dumped.
    OutsideDump(u32),
    /// A link points to something else.
    NotAContext(u32),
    /// A link of the free list points to a context in use.
    InUse(u32),
    TooLong,
}

pub struct List {
    pub contexts: Vec<Context>,
    pub end: End,
}

impl List {
    /// The contexts that calls, interrupts and traps have saved, the newest first.
    pub fn in_use(cpu: &Cpu<'_>, pcxi: u32) -> Self {
        // Whatever was saved has more than a link, as one that has never been used does.
        let is_blank = |context: &Context| context.words[1..] == [0; 15];
        Self::follow(cpu, pcxi, |it| is_blank(it).then(|| End::NotAContext(it.address())))
    }

    pub fn free(cpu: &Cpu<'_>, fcx: u32, in_use: &Self) -> Self {
        let in_use: HashSet<_> = in_use.contexts.iter().map(Context::address).collect();
        Self::follow(cpu, fcx, |it| in_use.get(&it.address()).copied().map(End::InUse))
    }

    fn follow(cpu: &Cpu<'_>, mut link: u32, fault: impl Fn(&Context) -> Option<End>) -> Self {
        let starts_in_pool = cpu.is_in_pool(address_of(link));
        let (mut contexts, mut seen) = (Vec::new(), HashSet::new());
        let end = loop {
            let address = address_of(link);
            if address == 0 {
                break End::Complete;
            } else if !seen.insert(address) {
                break End::Loop(address);
            } else if contexts.len() == MAX_CONTEXTS {
                break End::TooLong;
            } else if starts_in_pool && !cpu.is_in_pool(address) {
                break End::NotAContext(address);
            }
            let Some(words) = cpu.context(address) else { break End::OutsideDump(address) };
            let context = Context { link, words };
            if let Some(end) = fault(&context) {
                break end;
            }
            contexts.push(context);
            link = words[0];
        };
        Self { contexts, end }
    }

    /// What is wrong with it, if it starts at `register`.
    pub fn problem(&self, register: &str) -> Option<String> {
        let from = match self.contexts.last() {
            Some(last) => format!("The context at {:#010x}, in {register}'s list,", last.address()),
            None => register.into(),
        };
        Some(match self.end {
            End::Complete => return None,
            End::Loop(to) => format!(
                "{from} links back to {to:#010x}: the list loops, so something has overwritten it."
            ),
            End::OutsideDump(to) => format!(
                "{from} links to {to:#010x}, which is in no dump. Dump that memory too; if the chip has none there, the link is bad."
            ),
            End::NotAContext(to) => {
                format!("{from} links to {to:#010x}, which holds no context: the link is bad.")
            }
            End::InUse(to) => format!(
                "{from} links to {to:#010x}, which is in use: a link is bad, or the registers and the dump are of different moments."
            ),
            End::TooLong => format!(
                "{register}'s list was followed for {MAX_CONTEXTS} contexts and no further."
            ),
        })
    }
}

/// A link is a segment, and an offset in units of one context.
pub fn address_of(link: u32) -> u32 {
    (link >> 16 & 0xf) << 28 | (link & 0xffff) << 6
}
