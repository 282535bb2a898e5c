//! What is left of a live trace once it is over.

use std::path::PathBuf;

use anyhow::Result;
use ipcscope_dashboards::Scene;
use ipcscope_verdict::{Outcome, Suite};

use crate::failure;
use crate::output::tell;
use crate::results::Delivery;
use crate::screen;

/// The context of an error that took the target out of reach for good.
#[derive(Debug, thiserror::Error)]
#[error("the trace ended early{kept}")]
pub(super) struct TargetLost {
    /// What is said of the recording, if there is one.
    pub kept: &'static str,
}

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
    /// That of a recording that was played in place of a live trace.
    pub fn of_replay(scene: Scene, is_headless: bool) -> Self {
        Self { scene, result: Ok(()), record: None, is_headless, conclusions: Vec::new() }
    }

    /// Whether an error cut it short, such as a probe that went away.
    pub fn is_broken(&self) -> bool {
        self.result.as_ref().is_err_and(|error| failure::status(error).is_none())
    }

    /// Of broken traces, only one that lost its target after some events is summed up.
    pub fn has_summary(&self) -> bool {
        let is_lost = self.result.as_ref().is_err_and(|error| {
            error.is::<TargetLost>()
                && !matches!(error.downcast_ref(), Some(ipcscope_drain::Error::WrongElf { .. }))
        });
        !self.is_broken() || is_lost && self.scene.trace().state().events() != 0
    }

    /// Tells standard error how it went. A headless trace's report comes first, if it is wanted.
    pub fn sum_up(&self, wants_report: bool) -> Result<()> {
        if !self.has_summary() {
            return Ok(());
        }
        if !self.is_headless {
            // The screen has gone, and these should outlast it.
            super::narrator::recount(self.scene.trace().state());
            self.record
                .iter()
                .for_each(|path| tell(format_args!("Recorded to {}.", path.display())));
        } else if wants_report {
            screen::print_report(&self.scene)?;
        }
        self.conclusions.iter().for_each(tell);
        Ok(())
    }

    /// Delivers the verdicts on it. It gives whichever is graver, their result or its own, and
    /// tells the other.
    pub fn deliver(self, delivery: &Delivery, outcomes: Result<Vec<Outcome>>) -> Result<()> {
        let file = self.record.map(|path| path.display().to_string());
        let delivered = outcomes.and_then(|outcomes| delivery.deliver(&[Suite { file, outcomes }]));
        match (self.result, delivered) {
            (Err(own), Err(other)) => {
                let is_graver = gravity(&other) > gravity(&own);
                let (graver, lesser) = if is_graver { (other, own) } else { (own, other) };
                // A second error is a consequence of the first.
                if failure::status(&lesser).is_some() {
                    tell(lesser);
                }
                Err(graver)
            }
            (own, delivered) => own.and(delivered),
        }
    }
}

/// An error is graver than a failure, and that than a doubt.
fn gravity(error: &anyhow::Error) -> (bool, bool) {
    (failure::status(error).is_none(), error.is::<failure::Failure>())
}
