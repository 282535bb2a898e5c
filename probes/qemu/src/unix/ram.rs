//! RAM in a file that QEMU and this process both map.

#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use memmap2::MmapRaw;

use crate::stub::Stub;
use crate::transfer::merge;

/// QEMU makes it in the board's folder.
const RAM_FILE: &str = "ram";

#[derive(Debug)]
pub(crate) struct Ram(MmapRaw);

impl Ram {
    /// What QEMU is started with, for `size` bytes.
    pub fn arguments(size: usize) -> Vec<String> {
        let file = format!("memory-backend-file,id=ram,size={size},mem-path={RAM_FILE},share=on");
        vec!["-machine".into(), "memory-backend=ram".into(), "-object".into(), file]
    }

    /// Reaches the RAM of a QEMU that has started in `folder`.
    pub fn open(folder: &Path, _: &mut Stub, _start: u32) -> io::Result<Self> {
        let path = folder.join(RAM_FILE);
        let map = MmapRaw::map_raw(&File::options().read(true).write(true).open(&path)?)?;
        // Both processes have mapped it, so it no longer needs a name.
        fs::remove_file(path)?;
        Ok(Self(map))
    }

    /// The `count` words from the one numbered `first` on.
    pub fn read(&self, first: usize, count: usize) -> io::Result<Vec<u32>> {
        let cells = &self.cells()[first..][..count];
        Ok(cells.iter().map(|cell| u32::from_le(cell.load(Acquire))).collect())
    }

    /// Stores the bits of each word that `lanes` selects.
    pub fn write(&self, first: usize, words: &[u32], lanes: u32) -> io::Result<()> {
        for (cell, &new) in self.cells()[first..].iter().zip(words) {
            cell.update(AcqRel, Acquire, |old| merge(u32::from_le(old), new, lanes).to_le());
        }
        Ok(())
    }

    fn cells(&self) -> &[AtomicU32] {
        // SAFETY: the mapping is page-aligned, writable and lives as long as `self`. Its file has
        // no name and never shrinks. The emulated cores change it at any time, so this process
        // touches it only through these atomics.
        unsafe { std::slice::from_raw_parts(self.0.as_mut_ptr().cast(), self.0.len() / 4) }
    }
}
