//! The folder of a CTF trace.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ipcscope_export::{METADATA, is_ctf_file};

use crate::output::Staged;
use crate::output::file_name;

/// Enough of a file to tell whose it is.
const START_BYTES: u64 = 256;

pub struct Folder {
    path: PathBuf,
    /// Whether it was made for this export.
    is_new: bool,
    /// The files of the export that it replaces.
    earlier: Vec<PathBuf>,
    files: BTreeMap<String, Staged>,
}

impl Folder {
    pub fn new(path: &Path, force: bool) -> Result<Self> {
        let (shown, is_new) = (path.display(), !path.exists());
        if is_new {
            fs::create_dir(path).with_context(|| format!("cannot make the folder {shown}"))?;
        }
        ensure!(
            path.is_dir(),
            "{shown} is a file, and a CTF trace is a folder; choose another name"
        );
        let entries = fs::read_dir(path).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
        let mut earlier: Vec<_> = entries.with_context(|| format!("cannot read {shown}"))?;
        let is_empty = earlier.is_empty();
        // Readers pass over these, and take any other file for a stream.
        earlier.retain(|entry| !entry.is_dir() && !file_name(entry).starts_with('.'));
        if let Some(other) = earlier.iter().find(|file| !is_exported(file)) {
            bail!(
                "{shown} holds {}, which is no part of an earlier export; choose a new folder",
                file_name(other)
            );
        }
        ensure!(
            force || is_empty,
            "{shown} already exists; choose another name, or pass --force to replace its trace"
        );
        Ok(Self { path: path.to_owned(), is_new, earlier, files: BTreeMap::new() })
    }

    pub fn write(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        match self.files.entry(name.to_owned()) {
            Entry::Occupied(file) => file.into_mut(),
            Entry::Vacant(place) => place.insert(Staged::new(&self.path.join(name), false)?),
        }
        .write(bytes)
    }

    /// No reader opens a folder without its metadata, so that goes first and comes last.
    pub fn complete(mut self) -> Result<()> {
        self.earlier.sort_by_key(|file| !file.ends_with(METADATA));
        for file in &self.earlier {
            fs::remove_file(file).with_context(|| format!("cannot replace {}", file.display()))?;
        }
        let metadata = self.files.remove(METADATA);
        std::mem::take(&mut self.files).into_values().chain(metadata).try_for_each(Staged::complete)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.files.clear();
        if self.is_new {
            // This removes only an empty one.
            _ = fs::remove_dir(&self.path);
        }
    }
}

fn is_exported(path: &Path) -> bool {
    let mut start = Vec::new();
    path.symlink_metadata().is_ok_and(|entry| entry.is_file())
        && File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start)).is_ok()
        && is_ctf_file(&file_name(path), &start)
}
