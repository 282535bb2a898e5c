//! What the doctor has found.

use std::fmt::{self, Display};

use ipcscope_model::printable;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Checkup {
    checks: Vec<Check>,
    pub link: Option<super::link::Figures>,
}

#[derive(Serialize)]
struct Check {
    level: Level,
    subject: String,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Worth knowing.
    Note,
    /// A trace will lack something.
    Warning,
    /// There will be no trace, or a wrong one.
    Error,
}

impl Checkup {
    pub fn add(&mut self, level: Level, subject: &str, message: impl Display) {
        let (subject, message) = (printable(subject), printable(&format!("{message:#}")));
        self.checks.push(Check { level, subject, message });
    }

    /// Keeps a failure as an error, so that the other checks go on.
    pub fn attempt<T>(&mut self, subject: &str, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.add(Level::Error, subject, error)).ok()
    }

    pub fn errors(&self) -> u64 {
        self.checks.iter().filter(|check| check.level == Level::Error).count() as u64
    }
}

impl Display for Checkup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.checks.iter().map(|check| check.subject.chars().count()).max();
        let width = width.unwrap_or_default();
        self.checks.iter().try_for_each(|Check { level, subject, message }| {
            let level = format!("{level:?}").to_lowercase();
            writeln!(f, "{level:7}  {subject:width$}  {message}")
        })
    }
}
