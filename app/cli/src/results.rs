//! Delivers the verdicts of rules, diffs and scripts.

use std::path::PathBuf;

use anyhow::{Result, bail};
use ipcscope_export::ascii_json;
use ipcscope_verdict::{Suite, Verdict, json, junit, text};

use crate::failure::{Failure, Inconclusive};
use crate::output::{Destination, emit_if_read};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write the results as JSON instead of text
    #[arg(long)]
    json: bool,
}

impl Options {
    pub fn any_given(&self) -> Option<&'static str> {
        self.junit.as_ref().map(|_| "--junit").or(self.json.then_some("--json"))
    }

    /// Finds out before the work begins whether its results can be written.
    pub fn prepare(&self, force: bool, inputs: &[PathBuf]) -> Result<Delivery> {
        let junit = self.junit.as_ref().map(|path| Destination::check(path, force, inputs));
        Ok(Delivery { junit: junit.transpose()?, is_json: self.json })
    }
}

pub struct Delivery {
    junit: Option<Destination>,
    pub is_json: bool,
}

impl Delivery {
    /// Writes `suites`. It gives a [`Failure`] or [`Inconclusive`] unless all passed.
    pub fn deliver(&self, suites: &[Suite]) -> Result<()> {
        self.deliver_as(
            suites,
            if self.is_json { ascii_json(&json(suites))? } else { text(suites) },
        )
    }

    /// The same, with `shown` on standard output.
    pub fn deliver_as(&self, suites: &[Suite], shown: String) -> Result<()> {
        // If either cannot be written, the other still has the results.
        let written = self.junit.iter().try_for_each(|to| to.write(junit(suites)?.as_bytes()));
        written.and(emit_if_read(shown))?;
        match Suite::verdict_of(suites) {
            Verdict::Pass => Ok(()),
            Verdict::Inconclusive => bail!(Inconclusive("The trace cannot tell.".into())),
            Verdict::Fail => bail!(Failure("The check failed.".into())),
        }
    }
}
