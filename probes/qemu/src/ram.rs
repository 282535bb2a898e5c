//! The RAM that this process shares with QEMU, so that reaching it never stops a core.

use std::io;
use std::ops::Range;
use std::path::Path;

use crate::host::Ram;
use crate::stub::Stub;

#[derive(Debug)]
pub(crate) struct SharedRam {
    ram: Ram,
    addresses: Range<u32>,
}

impl SharedRam {
    pub fn open(folder: &Path, stub: &mut Stub, addresses: Range<u32>) -> io::Result<Self> {
        Ok(Self { ram: Ram::open(folder, stub, addresses.start)?, addresses })
    }

    /// The `count` words from an aligned `address` on, if they all lie in this RAM.
    pub fn read(&self, address: u32, count: usize) -> Option<io::Result<Vec<u32>>> {
        Some(self.ram.read(self.locate(address, count)?, count))
    }

    /// Stores the bits of `words` that `lanes` selects, if they all lie in this RAM.
    pub fn write(&self, address: u32, words: &[u32], lanes: u32) -> Option<io::Result<()>> {
        Some(self.ram.write(self.locate(address, words.len())?, words, lanes))
    }

    /// The first word's number.
    fn locate(&self, address: u32, count: usize) -> Option<usize> {
        let first = address.checked_sub(self.addresses.start)? as usize / 4;
        (first + count <= self.addresses.len() / 4).then_some(first)
    }
}
