//! The project's configuration, `ipcscope.toml`, in the working folder or the nearest one above it.

mod findings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use ipcscope_query::{Error, from_toml};
use ipcscope_trace::Config;
use ipcscope_verdict::Source;
use serde::Deserialize;

use crate::input::read_source;

const FILE: &str = "ipcscope.toml";

/// What the file says, or the defaults if there is none.
#[derive(Default)]
pub struct Project {
    pub diagnosis: Arc<Config>,
}

/// The file as it is written. Each subject has a table of its own.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct Written {
    findings: findings::Written,
}

impl Project {
    pub fn find() -> Result<Self> {
        // Relative, so that a report names it alike on every machine.
        let depth = std::env::current_dir().map_or(0, |folder| folder.ancestors().count());
        let mut paths = (0..depth).map(|up| PathBuf::from_iter([".."].repeat(up)).join(FILE));
        match paths.find(|path| Path::symlink_metadata(path).is_ok()) {
            Some(path) => {
                let source = read_source(&path)?;
                Ok(Self::parse(&source).map_err(|error| error.in_file(&source))?)
            }
            None => Ok(Self::default()),
        }
    }

    fn parse(source: &Source) -> Result<Self, Error> {
        let written: Written =
            from_toml(source, "docs/findings.md shows how this file is written")?;
        Ok(Self { diagnosis: written.findings.config(&source.path)?.into() })
    }
}
