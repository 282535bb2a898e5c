//! Where the words of a stack come from.

use std::collections::HashMap;

use ipcscope_model::Memory;
use ipcscope_model::stack::End;

/// Each transfer costs a probe as much as dozens of words do.
const BLOCK_WORDS: usize = 64;
const BLOCK_BYTES: u32 = 4 * BLOCK_WORDS as u32;

pub(super) trait Stack {
    fn word(&mut self, address: u32) -> Result<u32, End>;

    fn holds(&mut self, address: u32, words: &[u32]) -> bool {
        let mut offsets = (0..).step_by(4).zip(words);
        offsets.all(|(offset, &word)| self.word(address.wrapping_add(offset)) == Ok(word))
    }
}

impl dyn Stack + '_ {
    pub fn words<const N: usize>(&mut self, address: u32) -> Result<[u32; N], End> {
        let mut words = [0; N];
        for (offset, word) in (0..).step_by(4).zip(&mut words) {
            *word = self.word(address.wrapping_add(offset))?;
        }
        Ok(words)
    }
}

/// The target's memory, of which each block is read once.
pub(super) struct Blocks<'a, M> {
    pub memory: &'a mut M,
    core: usize,
    blocks: HashMap<u32, Option<[u32; BLOCK_WORDS]>>,
}

impl<'a, M: Memory> Blocks<'a, M> {
    pub fn new(memory: &'a mut M, core: usize) -> Self {
        Self { memory, core, blocks: HashMap::new() }
    }
}

impl<M: Memory> Stack for Blocks<'_, M> {
    fn word(&mut self, address: u32) -> Result<u32, End> {
        if !address.is_multiple_of(4) {
            return Err(End::Corrupt);
        }
        let (start, offset) = (address - address % BLOCK_BYTES, address % BLOCK_BYTES);
        let block = self.blocks.entry(start).or_insert_with(|| {
            let mut words = [0; BLOCK_WORDS];
            self.memory.read(self.core, start, &mut words).ok().map(|()| words)
        });
        block.as_ref().map(|words| words[offset as usize / 4]).ok_or(End::Unreadable(address))
    }
}
