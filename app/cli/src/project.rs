//! Configuration: the project's `ipcscope.toml`, and under it the user's own file.
//!
//! Flags and the environment come first, by way of clap, and the files fill in what those leave.
//! A project may be a stranger's, so no key names a program, an output or a folder for firmware,
//! and none loads a board.

mod file;
mod findings;
pub mod interface;
mod probe;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use etcetera::BaseStrategy;
use ipcscope_trace::Config;

use file::{File, Owner};
pub use probe::Purpose;

const FILE: &str = "ipcscope.toml";

/// Names the user's file in place of the usual one. If it is empty, there is none.
const USER_FILE_VARIABLE: &str = "IPCSCOPE_CONFIG";

/// What the files say, or the defaults if there are none.
#[derive(Default)]
pub struct Project {
    pub diagnosis: Arc<Config>,
    own: Option<File>,
    user: Option<File>,
}

impl Project {
    /// That of the working folder or the nearest one above it.
    pub fn find() -> Result<Self> {
        // Relative, so that a report names it alike on every machine.
        let depth = std::env::current_dir().map_or(0, |folder| folder.ancestors().count());
        let mut paths = (0..depth).map(|up| PathBuf::from_iter([".."].repeat(up)).join(FILE));
        let own = paths.find(|path| exists(path)).map(|path| File::read(&path, Owner::Project));
        let own = own.transpose()?;
        let user = user_file().map(|path| File::read(&path, Owner::User)).transpose()?;
        let diagnosis = own.as_ref().map(File::diagnosis).transpose()?.unwrap_or_default();
        Ok(Self { diagnosis: diagnosis.into(), own, user })
    }

    /// The files, the stronger first.
    fn files(&self) -> impl DoubleEndedIterator<Item = &File> {
        self.own.iter().chain(&self.user)
    }

    /// Whether it says enough for a bare `ipcscope` to trace.
    pub fn has_firmware(&self) -> bool {
        !self.elfs(Vec::new()).is_empty()
    }

    /// The ELF files that are `given`, or else the project's, which may be none.
    pub fn elfs(&self, given: Vec<PathBuf>) -> Vec<PathBuf> {
        match &self.own {
            Some(file) if given.is_empty() => file.elfs(),
            _ => given,
        }
    }

    /// The same, where there must be some.
    pub fn firmware(&self, given: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let elfs = self.elfs(given);
        ensure!(!elfs.is_empty(), "no firmware is given; name its ELF, or set `elfs` in {FILE}");
        Ok(elfs)
    }

    /// The rules file that is `given`, or else the project's.
    pub fn rules(&self, given: Option<PathBuf>) -> Result<Option<PathBuf>> {
        match &self.own {
            Some(file) if given.is_none() => {
                Ok(file.written.rules.as_ref().map(|it| file.input(it)).transpose()?)
            }
            _ => Ok(given),
        }
    }
}

fn user_file() -> Option<PathBuf> {
    if let Some(path) = std::env::var_os(USER_FILE_VARIABLE) {
        return (!path.is_empty()).then(|| path.into());
    }
    let folder = etcetera::choose_base_strategy().ok()?.config_dir();
    Some(folder.join("ipcscope").join("config.toml")).filter(|path| exists(path))
}

/// A link that leads nowhere is a mistake to tell of.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
