//! The firmware's own log channels.

mod defmt;
mod shape;

use std::ops::Range;

use crate::Elf;
use crate::elf::Area;
pub use defmt::{Defmt, Unreadable};

/// The symbol that SEGGER's code, rtt-target and defmt-rtt give their control block.
const BLOCK_SYMBOL: &str = "_SEGGER_RTT";

/// What an ELF says of its RTT control block.
#[derive(Clone, Debug)]
pub struct Block {
    /// Where it is.
    pub range: Range<u32>,
    /// Whether loading the ELF puts it in place, so that it cannot be left from an earlier run.
    pub is_loaded: bool,
    /// The sections in which its buffers can be.
    pub ram: Vec<Range<u32>>,
    section: object::SectionIndex,
}

impl Block {
    /// For two cores of one ELF, whether this is one block, and not two in their own RAM.
    pub fn is(&self, other: &Self) -> bool {
        (self.section, &self.range) == (other.section, &other.range)
    }
}

impl Elf {
    /// The control block of the firmware's logs, if it has one.
    pub fn log_block(&self) -> Option<Block> {
        let range = self.symbol(BLOCK_SYMBOL)?.range();
        let mut areas = Area::all(&self.file());
        areas.retain(|area| area.is_writable);
        let home = areas.iter().find(|area| area.range.contains(&range.start))?;
        Some(Block {
            range: range.start..range.end.min(home.range.end),
            section: home.index,
            is_loaded: home.load_address == Some(home.range.start),
            ram: areas.into_iter().map(|area| area.range).collect(),
        })
    }

    /// Whether the image starts out with `text` at `address`, among its constants or its data.
    pub fn has_text_at(&self, address: u32, text: &str) -> bool {
        Area::all(&self.file()).iter().any(|area| {
            let offset = address.checked_sub(area.range.start);
            let bytes = offset.and_then(|offset| area.bytes.get(offset as usize..));
            bytes.is_some_and(|bytes| bytes.starts_with(text.as_bytes()))
        })
    }
}
