//! Where an export goes.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ipcscope_export::Pending;

use super::folder::Folder;
use crate::output::Staged;
use crate::output::{Destination, emit, emit_unseen};
use crate::stop::Stop;

/// A file or a folder is left as it was unless the export is [complete](Self::complete).
/// So that Ctrl-C leaves nothing behind either, those two catch it.
pub enum Sink {
    /// Standard output, which may reach a terminal.
    Text,
    /// Standard output, which does not.
    Binary,
    /// A device or a pipe, which cannot be replaced.
    Device(File, Destination),
    File(Staged, Stop),
    Folder(Folder, Stop),
}

impl Sink {
    pub fn binary() -> Result<Self> {
        ensure!(
            !io::stdout().is_terminal(),
            "this format is binary, and would garble the terminal; \
             pass --output trace.pftrace, and open that file at ui.perfetto.dev"
        );
        Ok(Self::Binary)
    }

    pub fn file(path: &Path, force: bool, input: PathBuf) -> Result<Self> {
        let destination = Destination::check(path, force, &[input])?;
        if path.exists() && !path.is_file() {
            return Ok(Self::Device(destination.create()?, destination));
        }
        let stop = Stop::on_signal()?;
        Ok(Self::File(Staged::new(path, force)?, stop))
    }

    pub fn folder(path: Option<&Path>, force: bool) -> Result<Self> {
        let path = path.context("a CTF trace is a folder; name a new one with --output")?;
        let stop = Stop::on_signal()?;
        Ok(Self::Folder(Folder::new(path, force)?, stop))
    }

    /// What Ctrl-C sets, if it is caught.
    pub fn stop(&self) -> Option<&Stop> {
        match self {
            Self::Text | Self::Binary | Self::Device(..) => None,
            Self::File(_, stop) | Self::Folder(_, stop) => Some(stop),
        }
    }

    /// Fails after Ctrl-C.
    pub fn check(&self) -> Result<()> {
        let is_interrupted = self.stop().is_some_and(Stop::is_set);
        ensure!(!is_interrupted, "the export was interrupted, so nothing was written");
        Ok(())
    }

    /// Writes and clears each of `pending`.
    pub fn take<'a>(&mut self, pending: impl Iterator<Item = &'a mut Pending>) -> Result<()> {
        self.check()?;
        for Pending { file, bytes } in pending {
            match self {
                Self::Text => emit(&bytes),
                Self::Binary => emit_unseen(bytes),
                Self::Device(device, to) => device.write_all(bytes).with_context(|| to.failure()),
                Self::File(staged, _) => staged.write(bytes),
                Self::Folder(folder, _) => folder.write(file, bytes),
            }?;
            bytes.clear();
        }
        Ok(())
    }

    pub fn complete(self) -> Result<()> {
        match self {
            Self::Text | Self::Binary | Self::Device(..) => Ok(()),
            Self::File(staged, _) => staged.complete(),
            Self::Folder(folder, _) => folder.complete(),
        }
    }
}
