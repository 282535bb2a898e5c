//! A file that gets its name only once it is whole.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// It grows under a hidden name beside its place, and is removed if it is dropped.
pub struct Staged {
    file: NamedTempFile,
    path: PathBuf,
    replace: bool,
}

impl Staged {
    pub fn new(path: &Path, replace: bool) -> Result<Self> {
        // A link keeps its place, and what it leads to is replaced.
        let path = if path.is_symlink() { path.canonicalize().ok() } else { None }
            .unwrap_or_else(|| path.to_owned());
        // tempfile's own way of making it would let nobody else read it.
        let file = tempfile::Builder::new()
            .prefix(".ipcscope-")
            .suffix(".partial")
            .make_in(path.parent().unwrap_or(Path::new("")), |path| File::create_new(path))
            .with_context(|| failure(&path))?;
        if let Ok(earlier) = path.metadata() {
            // Some file systems have none to keep.
            _ = file.as_file().set_permissions(earlier.permissions());
        }
        Ok(Self { file, path, replace })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.as_file().write_all(bytes).with_context(|| failure(&self.path))
    }

    pub fn complete(self) -> Result<()> {
        let Self { file, path, replace } = self;
        let named = if replace { file.persist(&path) } else { file.persist_noclobber(&path) };
        named.map(drop).map_err(|refusal| refusal.error).with_context(|| failure(&path))
    }
}

fn failure(path: &Path) -> String {
    format!("cannot write {}, so it is left as it was", path.display())
}
