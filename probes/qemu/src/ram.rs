//! The RAM that QEMU and this process both map, so that reaching it never stops a core.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicU32;

use memmap2::MmapRaw;

#[derive(Debug)]
pub(crate) struct SharedRam {
    map: MmapRaw,
    start: u32,
}

impl SharedRam {
    /// Creates the zeroed file that backs `addresses`.
    pub fn create(path: &Path, addresses: &Range<u32>) -> io::Result<Self> {
        let file = File::create_new(path)?;
        file.set_len(addresses.len() as u64)?;
        Ok(Self { map: MmapRaw::map_raw(&file)?, start: addresses.start })
    }

    /// The `count` words from an aligned `address` on, if they all lie in this RAM.
    pub fn words(&self, address: u32, count: usize) -> Option<&[AtomicU32]> {
        // SAFETY: the mapping is page-aligned, writable and lives as long as `self`. Its file is in
        // a private folder and never shrinks. The emulated cores change it at any time, so this
        // process touches it only through these atomics.
        let all: &[AtomicU32] =
            unsafe { std::slice::from_raw_parts(self.map.as_mut_ptr().cast(), self.map.len() / 4) };
        let first = address.checked_sub(self.start)? as usize / 4;
        all.get(first..)?.get(..count)
    }
}
