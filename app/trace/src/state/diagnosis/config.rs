//! What a project may tell the lints.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Silence;

/// A project's word on the lints. It is no part of a recording.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The file that it is from. Safe to print.
    pub file: Option<String>,
    /// How much the lints let pass.
    pub limits: Limits,
    /// What they keep quiet about.
    pub silences: Vec<Silence>,
}

/// How much a lint lets pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// How long interrupts may stay masked.
    pub masked: Duration,
    /// How long a task may hold the scheduler.
    pub scheduler_held: Duration,
    /// How long a core may take from its release to main.
    pub start: Duration,
}

impl Limits {
    /// Each, by its name in the configuration.
    pub fn named(&mut self) -> Vec<(&'static str, &mut Duration)> {
        let Self { start, masked, scheduler_held } = self;
        vec![("start", start), ("masked", masked), ("scheduler-held", scheduler_held)]
    }

    /// Those that are not the defaults.
    pub fn changed(mut self) -> Vec<(&'static str, Duration)> {
        let mut usual = Self::default();
        let pairs = self.named().into_iter().zip(usual.named());
        pairs.filter(|(own, usual)| own != usual).map(|((name, own), _)| (name, *own)).collect()
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            start: Duration::from_millis(1200),
            masked: Duration::from_millis(1),
            scheduler_held: Duration::from_millis(10),
        }
    }
}
