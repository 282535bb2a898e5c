//! Reading a recording: all at once, or through its history for the terminal interface.

mod at_once;
mod pipe;
mod replay;

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use ipcscope_model::{Manifest, Round};
use ipcscope_recording::Reader;

use self::pipe::Pipe;
pub use self::replay::Replay;
use crate::output::{Progress, file_name};
use crate::project::Project;
use crate::stop::Stop;

/// An open recording.
pub struct Recording {
    name: String,
    size: u64,
    reader: Reader<Box<dyn Read + Send>>,
    project: Project,
    stop: Arc<OnceLock<Stop>>,
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        let (project, _progress) = (Project::find()?, opening(path));
        let (file, stop) = (open(path)?, Arc::new(OnceLock::new()));
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file());
        let source: Box<dyn Read + Send> = match metadata {
            Some(_) => Box::new(BufReader::new(file)),
            None => Box::new(Pipe::new(file, Arc::clone(&stop))),
        };
        let reader = Reader::new(source).with_context(|| unreadable(path))?;
        let size = metadata.map_or(0, |metadata| metadata.len());
        Ok(Self { name: file_name(path), size, reader, project, stop })
    }

    /// Once `stop` is set, a pipe that has stalled ends there, as if it were truncated.
    pub fn heed(&self, stop: &Stop) {
        _ = self.stop.set(stop.clone());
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

/// A pipe may be slow to get its writer, and then to give the header.
fn opening(path: &Path) -> Progress {
    Progress::new(format!("Opening {}", file_name(path)))
}

fn open(path: &Path) -> Result<File> {
    let shown = path.display();
    File::open(path)
        .map_err(|error| anyhow::anyhow!("cannot open {shown}: {error}; check the path"))
}

fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
