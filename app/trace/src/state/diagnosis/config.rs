//! What a project may tell the lints.

use std::time::Duration;

/// How much a lint lets pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How long interrupts may stay masked.
    pub masked: Duration,
    /// How long a task may hold the scheduler.
    pub scheduler_held: Duration,
    /// How long a core may take from its release to main.
    pub start: Duration,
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
