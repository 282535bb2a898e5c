//! The project's configuration, `ipcscope.toml`, in the working folder or the nearest one above it.

mod findings;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use ipcscope_query::Error;
use ipcscope_trace::Config;
use ipcscope_values::suggestion;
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
        let written: Written = toml::from_str(&source.text).map_err(|error| explain(&error))?;
        Ok(Self { diagnosis: written.findings.config(&source.path)?.into() })
    }
}

/// serde's words for an unknown key list the known ones, each between backticks.
fn explain(error: &toml::de::Error) -> Error {
    let (span, message) = (error.span().unwrap_or_default(), error.message());
    let unknown = message.strip_prefix("unknown field `").and_then(|it| it.split_once("`, "));
    match unknown {
        Some((key, known)) => {
            unknown_word(&span, key, "a key here", known.split('`').skip(1).step_by(2))
        }
        None => Error::new(&span, message, "docs/findings.md shows how this file is written"),
    }
}

fn unknown_word<'a>(
    span: &Range<usize>,
    written: &str,
    what: &str,
    known: impl Iterator<Item = &'a str>,
) -> Error {
    let help = suggestion(written, Vec::from_iter(known)).unwrap_or_default();
    Error::new(span, format!("`{written}` is not {what}"), help)
}
