//! Memory that has been copied out of a target.

use std::collections::BTreeMap;

use ipcscope_model::{LinkError, Memory};

/// Stretches of a target's memory. Neighbours are joined, so no two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dump(BTreeMap<u32, Vec<u8>>);

/// Why bytes cannot be added to a dump.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DumpError {
    /// There are none.
    #[error("it is empty")]
    Empty,
    /// They pass the end of the address space.
    #[error("it would end beyond address 0xffffffff")]
    TooHigh,
    /// The dump has a byte for this address of theirs.
    #[error("it overlaps other memory at {0:#010x}")]
    Overlap(u32),
}

impl Dump {
    /// The most memory that is taken from files.
    pub const MAX_BYTES: u64 = 256 << 20;

    /// Adds memory that it does not have yet.
    pub fn add(&mut self, address: u32, bytes: Vec<u8>) -> Result<(), DumpError> {
        let last = bytes.len().checked_sub(1).ok_or(DumpError::Empty)?;
        let last = u32::try_from(u64::from(address) + last as u64).or(Err(DumpError::TooHigh))?;
        match self.0.range(..=last).next_back() {
            Some((&start, held)) if end(start, held) > address.into() => {
                return Err(DumpError::Overlap(start.max(address)));
            }
            _ => self.overlay(address, bytes),
        }
        Ok(())
    }

    /// Adds memory in place of what it has there.
    pub fn overlay(&mut self, address: u32, bytes: Vec<u8>) {
        let before = self.0.range(..=address).next_back();
        let before = before.filter(|&(&start, held)| end(start, held) >= address.into());
        let start = before.map_or(address, |(&start, _)| start);
        let joined = match self.0.remove(&start) {
            Some(mut held) => {
                let offset = (address - start) as usize;
                held.splice(offset..held.len().min(offset + bytes.len()), bytes);
                held
            }
            None => bytes,
        };
        self.join(start, joined);
    }

    /// Inserts `bytes`, with the rest of each stretch that they reach.
    fn join(&mut self, start: u32, mut bytes: Vec<u8>) {
        while let Some((&next, held)) = self.0.range(start..).next()
            && let Some(covered) = end(start, &bytes).checked_sub(next.into())
        {
            bytes.extend(held.get(covered as usize..).unwrap_or_default());
            self.0.remove(&next);
        }
        self.0.insert(start, bytes);
    }

    /// Each stretch and its address, in rising order.
    pub fn regions(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.0.iter().map(|(&start, bytes)| (start, &bytes[..]))
    }

    /// The bytes from `address` to the end of their stretch.
    pub fn onward(&self, address: u32) -> &[u8] {
        let stretch = self.0.range(..=address).next_back();
        stretch.and_then(|(start, held)| held.get((address - start) as usize..)).unwrap_or_default()
    }

    /// How many bytes it has.
    pub fn size(&self) -> u64 {
        self.0.values().map(|bytes| bytes.len() as u64).sum()
    }
}

fn end(start: u32, bytes: &[u8]) -> u64 {
    u64::from(start) + bytes.len() as u64
}

/// Every core has the same view of it.
impl Memory for &Dump {
    fn read(&mut self, _: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        let held = self.onward(address).as_chunks().0.get(..words.len());
        let held = held.ok_or_else(|| LinkError { address, source: "no dump has it".into() })?;
        words.iter_mut().zip(held).for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
        Ok(())
    }

    fn write(&mut self, _: usize, address: u32, _: &[u32]) -> Result<(), LinkError> {
        Err(LinkError { address, source: "a dump is only read".into() })
    }
}
