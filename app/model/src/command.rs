//! What the host asks of the target.

use ipcscope_wire::command::Request;
use ipcscope_wire::vocabulary::Refusal;

use crate::refusal_text;

/// Something for a core's agent to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// The index of the core.
    pub core: usize,
    /// What to do.
    pub request: Request,
    /// The key of the object that it is about.
    pub key: u32,
    /// That object's instance.
    pub instance: u32,
    /// As the request defines it, such as the message to inject.
    pub body: Vec<u8>,
}

/// Why a command has failed. None of it was carried out, unless its fate is unknown.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommandError {
    /// The firmware's own put or alloc failed.
    #[error("the firmware refused it: {}", refusal_text(*.0))]
    Refused(Option<Refusal>),
    /// It is longer than the agent's down-channel holds.
    #[error("the agent takes at most {0} bytes at once; raise COMMANDS in its Agent type")]
    TooLong(usize),
    /// The core did not pick it up.
    #[error(
        "the core does not answer; check that it runs, and that a timer calls Tracer::tick, or in C ipcscope_tick"
    )]
    NoAnswer,
    /// The core may have carried it out, and its answer is gone.
    #[error(
        "the core lost its memory or went away before it answered, so it is unknown whether the last message arrived; look for it in the trace before sending it again"
    )]
    FateUnknown,
}
