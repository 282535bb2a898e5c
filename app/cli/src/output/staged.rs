//! A file that gets its name only once it is whole.

use std::fs::File;
use std::io::Write;
use std::iter::successors;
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
        let path = followed(path);
        let folder = path.parent().unwrap_or(Path::new(""));
        // tempfile's own way of making it would let nobody else read it.
        let file = tempfile::Builder::new()
            .prefix(".ipcscope-")
            .suffix(".partial")
            .make_in(folder, |path| File::create_new(path))
            .with_context(|| {
                format!("cannot make a file in the folder of {}; choose another", path.display())
            })?;
        if let Ok(earlier) = path.metadata() {
            // Some file systems have none to keep.
            _ = file.as_file().set_permissions(earlier.permissions());
        }
        Ok(Self { file, path, replace })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.as_file().write_all(bytes).with_context(|| failure(&self.path))
    }

    /// Another handle on it, which is still good once it has its name.
    pub fn file(&self) -> Result<File> {
        self.file.as_file().try_clone().with_context(|| failure(&self.path))
    }

    /// Gives it its name, and has that outlast a power cut where the system can.
    pub fn complete_durably(self) -> Result<()> {
        let folder = self.file.path().with_file_name(".");
        self.complete()?;
        _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    pub fn complete(self) -> Result<()> {
        let Self { file, path, replace } = self;
        let named = if replace { file.persist(&path) } else { file.persist_noclobber(&path) };
        named.map(drop).map_err(|refusal| refusal.error).with_context(|| failure(&path))
    }
}

/// What `path` leads to, which may be yet to be made. A link keeps its place.
fn followed(path: &Path) -> PathBuf {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| {
        let target = link.parent()?.join(link.read_link().ok()?);
        // One of /dev/fd may lead to a file that has no name.
        (target.exists() == link.exists()).then_some(target)
    };
    successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
}

fn failure(path: &Path) -> String {
    format!("cannot write {}, so it is left as it was", path.display())
}
