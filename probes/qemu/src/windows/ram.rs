//! RAM that is read and written in QEMU's own memory, as a debugger would. QEMU for Windows cannot
//! keep it in a file.

use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr};

use windows_sys::Win32::System::Diagnostics::Debug::{ReadProcessMemory, WriteProcessMemory};

use super::checked;
use crate::stub::Stub;
use crate::transfer::ALL_LANES;

#[derive(Debug)]
pub(crate) struct Ram {
    qemu: OwnedHandle,
    /// Where it lies in QEMU, which never moves it.
    base: usize,
}

impl Ram {
    pub fn arguments(_size: usize) -> Vec<String> {
        Vec::new()
    }

    /// Reaches the RAM that the cores see from `start` on.
    pub fn open(_folder: &Path, stub: &mut Stub, start: u32) -> io::Result<Self> {
        // It answers "Host virtual address for 0x80000000 (NAME) is ADDRESS".
        let answer = stub.monitor(&format!("gpa2hva {start:#x}")).unwrap_or_default();
        let address = answer.split_whitespace().last().unwrap_or_default();
        let base = usize::from_str_radix(address.trim_start_matches("0x"), 16).map_err(|_| {
            io::Error::other(format!("QEMU does not say where its RAM is: {}", answer.trim()))
        })?;
        Ok(Self { qemu: stub.process.qemu.as_handle().try_clone_to_owned()?, base })
    }

    /// The `count` words from the one numbered `first` on.
    pub fn read(&self, first: usize, count: usize) -> io::Result<Vec<u32>> {
        let mut words = vec![0; count];
        let (from, to) = (ptr::without_provenance(self.base + 4 * first), words.as_mut_ptr());
        // SAFETY: `words` has room for them, and Windows checks the other process's addresses.
        checked(unsafe {
            ReadProcessMemory(
                self.qemu.as_raw_handle(),
                from,
                to.cast(),
                4 * count,
                ptr::null_mut(),
            )
        })?;
        Ok(words)
    }

    /// Stores the bytes of each word that `lanes` selects. A core may be writing the others.
    pub fn write(&self, first: usize, words: &[u32], lanes: u32) -> io::Result<()> {
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        if lanes == ALL_LANES {
            return self.store(4 * first, &bytes);
        }
        let (skipped, width) =
            (lanes.trailing_zeros() as usize / 8, lanes.count_ones() as usize / 8);
        (first..).zip(bytes.chunks(4)).try_for_each(|(word, bytes)| {
            self.store(4 * word + skipped, &bytes[skipped..][..width])
        })
    }

    fn store(&self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        let (from, to) = (bytes.as_ptr().cast(), ptr::without_provenance(self.base + offset));
        // SAFETY: only `bytes` is read, and Windows checks the other process's addresses.
        checked(unsafe {
            WriteProcessMemory(self.qemu.as_raw_handle(), to, from, bytes.len(), ptr::null_mut())
        })
    }
}
