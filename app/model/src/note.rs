//! What the host finds out beside the rings and the tables. Notes are recorded as JSON, so renaming
//! anything in one changes the recording's format.

use serde::{Deserialize, Serialize};

use crate::{control, image, log, stack, types};

/// Something about one core, from its ELF, its debug hardware or its other RTT channels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// The types of things in its registry.
    Types(types::Declared),
    /// What its image holds.
    Image(image::Contents),
    /// The calls that led to its latest trap.
    Backtrace(stack::TrapBacktrace),
    /// How much of its stack it has used.
    Stack(stack::StackUse),
    /// A line of the firmware's own log.
    Log(log::Line),
    /// It has a log, which the host was told to leave unread.
    UnreadLog {},
    /// A part of the recording is missing here. A reader makes this, and it is never stored.
    Damage {},
    /// Why the debugger stopped it.
    Stop(control::Stop),
}

impl Note {
    /// Whether it takes its place among the core's own events. A log line is placed among all
    /// cores', and others hold at once, as tables do.
    pub fn is_timed(&self) -> bool {
        matches!(self, Self::Stop(_))
    }
}
