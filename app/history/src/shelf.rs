//! Temporary files, which have no name, so that they are private and go when the process does.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use etcetera::BaseStrategy;

use crate::Source;
use crate::source::Blob;

/// This program's folder among the user's caches. It is made if need be.
pub(crate) fn cache_folder() -> io::Result<PathBuf> {
    let folders = etcetera::choose_base_strategy().map_err(io::Error::other)?;
    let folder = folders.cache_dir().join("ipcscope");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Among the caches if it can be, since the system's temporary folder is often in memory.
pub(crate) fn temporary_file() -> io::Result<File> {
    cache_folder().and_then(tempfile::tempfile_in).or_else(|_| tempfile::tempfile())
}

/// Puts bytes on the disk. It fills one file after another, so that the oldest can be let go.
pub(crate) struct Shelf {
    pub create: fn() -> io::Result<File>,
    file_size: u64,
    /// The newest, and how much it holds.
    file: Option<(Source, u64)>,
}

impl Shelf {
    /// A file is larger than `file_size` only if it holds a single blob.
    pub fn new(file_size: u64) -> Self {
        Self { create: temporary_file, file_size, file: None }
    }

    /// After an error it lets go of the file, and starts another next time.
    pub fn put(&mut self, bytes: &[u8]) -> io::Result<Blob> {
        let len = bytes.len() as u64;
        let (file, filled) = match self.file.take() {
            Some((file, filled)) if filled + len <= self.file_size => (file, filled),
            _ => (Source::file((self.create)()?)?, 0),
        };
        let blob = file.write_at(filled, bytes)?;
        self.file = Some((file, filled + len));
        Ok(blob)
    }
}
