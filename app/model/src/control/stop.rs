//! Why a core stopped, as a recording keeps it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Nanos;

/// Why a core stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stop {
    /// What stopped it.
    pub cause: Cause,
    /// Where, as `function at file:line`, if that is known.
    pub place: Option<String>,
}

/// What stopped a core.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The user asked for it.
    Asked,
    /// It finished a step.
    Step,
    /// The user reset the chip.
    Reset,
    /// It reached the breakpoint with this number.
    Breakpoint(u32),
    /// An event matched a message breakpoint.
    Message {
        /// The breakpoint's.
        number: u32,
        /// The event in words, such as ``the put of message 12 on `audio` ``.
        event: String,
        /// `None` if the agent stopped the core at that very event.
        late: Option<Lateness>,
    },
    /// The rule with this name failed.
    Rule(String),
    /// It executed a `bkpt` or an `ebreak` of the firmware's own.
    Instruction,
    /// The firmware asked to exit with this status, through semihosting.
    Exit(i32),
    /// Something other than ipcscope halted it.
    Other,
}

/// How far a core ran on between an event and the halt that the host asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lateness {
    /// To its last event before the halt.
    pub ns: u64,
    /// How many events it recorded meanwhile.
    pub events: u64,
}

/// A clause whose subject is the core: `halted at breakpoint 1, in mix at mixer.rs:41`.
impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Asked => write!(f, "halted on request"),
            Cause::Step => write!(f, "halted after a step"),
            Cause::Reset => write!(f, "was reset on request"),
            Cause::Breakpoint(number) => write!(f, "halted at breakpoint {number}"),
            Cause::Message { number, event, late: None } => {
                write!(f, "halted by breakpoint {number} at {event}")
            }
            Cause::Message { number, event, late: Some(late) } => {
                write!(f, "halted by breakpoint {number} after {event} ({late})")
            }
            Cause::Rule(name) => write!(f, "halted after the rule \"{name}\" failed"),
            Cause::Instruction => write!(f, "halted at a breakpoint instruction"),
            Cause::Exit(status) => write!(f, "exited with status {status}"),
            Cause::Other => write!(f, "was found halted"),
        }?;
        self.place.iter().try_for_each(|place| write!(f, ", in {place}"))
    }
}

/// `12 events and at least 3.10 ms later`.
impl fmt::Display for Lateness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.events == 1 { "" } else { "s" };
        match *self {
            Self { events: 0, .. } => write!(f, "with no event in between"),
            Self { events, ns: 0 } => write!(f, "{events} event{plural} later"),
            Self { events, ns } => {
                write!(f, "{events} event{plural} and at least {} later", Nanos(ns))
            }
        }
    }
}
