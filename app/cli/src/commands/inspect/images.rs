//! `--elf`.

use std::path::Path;

use anyhow::{Context, Result};
use ipcscope_inspect::{Dump, Snapshot};
use ipcscope_model::Memory;
use ipcscope_symbols::Elf;

use super::board::Board;
use crate::firmware::read_elf;
use crate::output::{file_name, tell};

/// How much of an image is compared with the target.
const COMPARED_BYTES: usize = 16 << 10;

/// Firmware, which need have no agent.
pub struct Image {
    pub name: String,
    /// As its first core sees it.
    pub elf: Elf,
    bytes: Vec<u8>,
}

impl Image {
    pub fn read(path: &Path) -> Result<Self> {
        let (shown, bytes) = (path.display(), read_elf(path)?);
        let first = Elf::cpus(&bytes).map(|cpus| cpus.first().copied().unwrap_or(0));
        let elf = first.and_then(|cpu| Elf::without_agent(&bytes, cpu));
        let elf = elf.with_context(|| format!("cannot use {shown}"))?;
        Ok(Self { name: file_name(path), elf, bytes })
    }

    /// Its name and its bytes.
    pub fn file(&self) -> (&str, &[u8]) {
        (&self.name, &self.bytes)
    }

    /// Warns if `memory` has other code. That proves nothing, as each core may have its own there.
    pub fn compare(&self, memory: &mut impl Memory) {
        if let Ok(false) = self.elf.constants.are_in(memory, 0, COMPARED_BYTES) {
            let name = &self.name;
            tell(format_args!(
                "warning: the target's code differs from {name}; if that is another build, what it tells is wrong"
            ));
        }
    }

    /// Whether any of its symbols is like those of OpenAMP, RPMsg-Lite or icmsg.
    pub fn has_ring_library(&self) -> bool {
        let mut symbols = self.elf.symbols().iter();
        symbols.any(|it| {
            ["rpmsg", "virtqueue", "icmsg", "pbuf_read"].iter().any(|word| it.name.contains(word))
        })
    }

    /// Adds the rings that its constants and its resource table describe.
    pub fn find_rings(&self, snapshot: &mut Snapshot, board: Option<&mut Board>) {
        let mut sections = Dump::default();
        for (address, bytes) in self.elf.sections() {
            // Of sections that take turns at one address, the first will do.
            _ = sections.add(address, bytes.to_vec());
        }
        snapshot.find_described(&sections, &self.name, board.map(|board| board as _));
    }
}
