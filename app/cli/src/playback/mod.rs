//! Reading a recording: all at once, or at its own pace for the terminal interface.

mod at_once;
mod paced;
mod scene;

use std::fs::File;
use std::io::{BufReader, Cursor, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use ipcscope_model::{Manifest, Round};
use ipcscope_recording::Reader;
use ipcscope_trace::Trace;

use crate::output::file_name;
use crate::project::Project;

/// An open recording.
pub struct Recording {
    name: String,
    size: u64,
    reader: Reader<Box<dyn Read + Send>>,
    /// Where to stop, in the target's time.
    limit: Option<Duration>,
    project: Project,
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        let shown = path.display();
        let file = File::open(path)
            .map_err(|error| anyhow::anyhow!("cannot open {shown}: {error}; check the path"))?;
        let size = file.metadata()?.len();
        Self::new(file_name(path), size, Box::new(BufReader::new(file)), Project::find()?)
            .with_context(|| format!("cannot read {shown}"))
    }

    pub fn bundled(
        name: &str,
        bytes: Vec<u8>,
        limit: Option<Duration>,
        project: Project,
    ) -> Result<Self> {
        let size = bytes.len() as u64;
        Ok(Self {
            limit,
            ..Self::new(name.to_owned(), size, Box::new(Cursor::new(bytes)), project)?
        })
    }

    fn new(
        name: String,
        size: u64,
        source: Box<dyn Read + Send>,
        project: Project,
    ) -> Result<Self> {
        Ok(Self { name, size, reader: Reader::new(source)?, limit: None, project })
    }

    pub fn manifest(&self) -> &Manifest {
        self.reader.manifest()
    }

    /// Once it has been read to its end, whether that end is missing.
    pub fn is_truncated(&self) -> bool {
        self.limit.is_none() && self.reader.is_truncated()
    }

    fn next_round(&mut self) -> Result<Option<Round>> {
        self.reader.next_round().with_context(|| format!("cannot read {}", self.name))
    }
}

fn has_reached(trace: &Trace, limit: Option<Duration>) -> bool {
    limit.is_some_and(|limit| trace.watched() >= limit)
}
