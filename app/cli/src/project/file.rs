//! One configuration file.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, ensure};
use ipcscope_dashboards::Keys;
use ipcscope_query::{Error, Span, from_toml};
use ipcscope_trace::Config;
use ipcscope_verdict::Source;
use serde::Deserialize;
use toml::Spanned;

use super::{FILE, findings, interface, probe};
use crate::input::read_source;

const HELP: &str = "docs/configuration.md shows how this file is written";

/// Options that write files or open them to firmware, which only the command line may ask for.
const ONLY_FLAGS: [&str; 7] = ["record", "keep", "force", "junit", "output", "host-dir", "uart"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Project,
    User,
}

pub struct File {
    pub source: Source,
    pub owner: Owner,
    pub written: Written,
    folder: PathBuf,
}

/// The file as it is written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Written {
    pub chip: Option<Spanned<String>>,
    elfs: Option<Spanned<Vec<String>>>,
    pub rules: Option<Spanned<String>>,
    pub probe: probe::Written,
    pub interface: interface::Written,
    pub keys: Keys,
    findings: Option<findings::Written>,
}

impl File {
    /// Its values are checked here, and the files that it names when they are needed.
    pub fn read(path: &Path, owner: Owner) -> Result<Self> {
        let shown = path.display();
        ensure!(!path.exists() || path.is_file(), "{shown} is not a plain file; replace it");
        let source = read_source(path)?;
        let written = from_toml(&source, HELP).map_err(explain)?;
        let folder = path.parent().unwrap_or(Path::new("")).into();
        let file = Self { source, owner, written, folder };
        file.check_owner()?;
        file.probe_options()?;
        Ok(file)
    }

    /// What describes one project would be wrong in all the others.
    fn check_owner(&self) -> Result<(), Error> {
        let Written { elfs, rules, findings, .. } = &self.written;
        let header = || self.source.text.find("findings").map(|at| at..at + "findings".len());
        let spans = [
            elfs.as_ref().map(Spanned::span),
            rules.as_ref().map(Spanned::span),
            findings.as_ref().map(|_| header().unwrap_or_default()),
        ];
        match spans.into_iter().flatten().next().filter(|_| self.owner == Owner::User) {
            Some(span) => {
                let help = format!("move it to the project's {FILE}");
                Err(self.mistake(span, "only a project's file may say this", help))
            }
            None => Ok(()),
        }
    }

    pub fn diagnosis(&self) -> Result<Config, Error> {
        let findings = self.written.findings.clone().unwrap_or_default();
        findings.config(&self.source.path).map_err(|error| error.in_file(&self.source))
    }

    pub fn elfs(&self) -> Vec<PathBuf> {
        let written = self.written.elfs.iter().flat_map(Spanned::get_ref);
        written.map(|path| self.path(path)).collect()
    }

    pub fn path(&self, written: &str) -> PathBuf {
        self.folder.join(written)
    }

    /// The path of a file to be read. A device or a pipe could keep a reader waiting for ever.
    pub fn input(&self, written: &Spanned<String>) -> Result<PathBuf, Error> {
        let path = self.path(written.get_ref());
        if path.is_file() {
            return Ok(path);
        }
        let message = format!("there is no plain file at {}", path.display());
        Err(self.mistake(written.span(), message, "a path starts at the folder of this file"))
    }

    /// A value that is written as its flag's would be.
    pub fn parse<T: FromStr<Err: Display>>(
        &self,
        written: &Option<Spanned<String>>,
        help: &str,
    ) -> Result<Option<T>, Error> {
        let parse = |text: &Spanned<String>| {
            let mistake = |error: T::Err| self.mistake(text.span(), error.to_string(), help);
            text.get_ref().parse().map_err(mistake)
        };
        written.as_ref().map(parse).transpose()
    }

    pub fn mistake(&self, span: Span, message: impl AsRef<str>, help: impl AsRef<str>) -> Error {
        Error::new(&span, message, help).in_file(&self.source)
    }
}

fn explain(mut error: Error) -> Error {
    let key = error.source.text.get(error.span.clone()).unwrap_or_default().replace('_', "-");
    if ONLY_FLAGS.contains(&&*key) {
        error.help = format!("no file may ask for that, as it may be a stranger's; pass --{key}");
    } else if error.message.contains("escape") {
        error.help = "write a path with `/`, or in 'single quotes'".into();
    }
    error
}
