//! What is left of a live trace once it is over.

use std::path::PathBuf;

use anyhow::Result;
use ipcscope_dashboards::Scene;

use crate::failure;
use crate::output::tell;
use crate::screen;

pub struct Ending {
    pub scene: Scene,
    /// The first error or failure of the link or of any service.
    pub result: Result<()>,
    /// Where it was recorded.
    pub record: Option<PathBuf>,
    pub(super) is_headless: bool,
    pub(super) conclusions: Vec<String>,
}

impl Ending {
    /// Whether an error cut it short, such as a probe that went away.
    pub fn is_broken(&self) -> bool {
        self.result.as_ref().is_err_and(|error| failure::status(error).is_none())
    }

    /// Tells standard error how it went. A headless trace's report comes first, if it is wanted.
    pub fn sum_up(&self, wants_report: bool) -> Result<()> {
        if self.is_broken() {
            return Ok(());
        }
        if !self.is_headless {
            // The screen has gone, and these should outlast it.
            self.scene.trace().state().findings.iter().for_each(|finding| tell(&finding.message));
            self.record
                .iter()
                .for_each(|path| tell(format_args!("Recorded to {}.", path.display())));
        } else if wants_report {
            screen::print_report(&self.scene, false)?;
        }
        self.conclusions.iter().for_each(tell);
        Ok(())
    }
}
