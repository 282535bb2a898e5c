//! Where a script leaves an action for the service whose job it is.

use ipcscope_script::{Action, Static};

/// A script waits for each action to end, so there is one at a time.
#[derive(Default)]
pub struct Desk {
    /// Whether a script runs the trace.
    pub is_staffed: bool,
    /// The channels that it injects into, so that its faults can strike those messages.
    pub recipients: Vec<String>,
    /// Until a service takes it.
    pub action: Option<Action>,
    /// How it ended. An error is a clause that is safe to print.
    pub answer: Option<Result<Option<Static>, String>>,
}
