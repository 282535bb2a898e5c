//! Reading a recording: all at once, or through its history for the terminal interface.

mod at_once;
mod replay;

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result};
use ipcscope_model::{Manifest, Round};
use ipcscope_recording::Reader;

pub use self::replay::Replay;
use crate::output::file_name;
use crate::project::Project;

/// An open recording.
pub struct Recording {
    name: String,
    size: u64,
    reader: Reader<BufReader<File>>,
    project: Project,
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        let (project, reader) = (Project::find()?, reader(path)?);
        let size = path.metadata()?.len();
        Ok(Self { name: file_name(path), size, reader, project })
    }

    pub fn manifest(&self) -> &Manifest {
        self.reader.manifest()
    }

    /// Once it has been read to its end, whether that end is missing.
    pub fn is_truncated(&self) -> bool {
        self.reader.is_truncated()
    }

    fn next_round(&mut self) -> Result<Option<Round>> {
        self.reader.next_round().with_context(|| format!("cannot read {}", self.name))
    }
}

fn reader(path: &Path) -> Result<Reader<BufReader<File>>> {
    Reader::new(BufReader::new(open(path)?)).with_context(|| unreadable(path))
}

fn open(path: &Path) -> Result<File> {
    let shown = path.display();
    File::open(path)
        .map_err(|error| anyhow::anyhow!("cannot open {shown}: {error}; check the path"))
}

fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
