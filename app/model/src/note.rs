//! What the host finds out beside the rings and the tables. Notes are recorded as JSON, so renaming
//! anything in one changes the recording's format.

use serde::{Deserialize, Serialize};

use crate::{Absence, control, image, log, stack, types};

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
    /// It sits in a fault handler, after the last of this round's bytes.
    Stuck(stack::Stuck),
    /// How much of its stack it has used.
    Stack(stack::StackUse),
    /// A line of the firmware's own log.
    Log(log::Line),
    /// It has a log, which the host was told to leave unread.
    UnreadLog {},
    /// A part of the recording is missing here. A reader makes this, and it is never stored.
    Damage {},
    /// What it wrote after this round's bytes was damaged in its ring, up to the next block given.
    Spoilt {},
    /// Why the debugger stopped it.
    Stop(control::Stop),
    /// It was halted to be read, after the last of this round's bytes.
    Pause(Pause),
    /// Why it gives no events. It holds until the core's tables are next read.
    Absent(Absence),
    /// The chip's core with this number runs an image whose ELF was not given.
    Untraced(u8),
    /// The host has lost sight of the whole target, or with `None` has it again.
    Outage(Option<Outage>),
    /// It writes events while its counter stands still. A decoder makes this, and it is never stored.
    Frozen {},
    /// What the whole trace found, of which this recording is a part.
    Finding(Box<Recalled>),
}

/// Why the host cannot see the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outage {
    /// The probe is away, or the chip does not answer it.
    Probe,
    /// The chip runs firmware whose ELF the host lacks.
    Firmware,
}

/// A finding in words and names, which may be from a file and so are not safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "named as in a report")]
pub struct Recalled {
    pub kind: String,
    pub severity: String,
    pub message: String,
    pub fix: String,
    /// The name of what it is about, or nothing.
    pub subject: String,
    pub channel: Option<String>,
    /// A file and a line.
    pub source: Option<(String, u32)>,
    /// The time, the index of the core, and what it did.
    pub evidence: Vec<(i64, u8, String)>,
}

/// How long a halt for reading lasted, in the host's microseconds: at least, and at most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause(pub u32, pub u32);

impl Note {
    /// Whether it says that the user reset the core.
    pub fn is_reset(&self) -> bool {
        matches!(self, Self::Stop(stop) if stop.cause == control::Cause::Reset)
    }

    /// Whether it holds for the whole trace, and so is needed by every later round.
    pub fn is_timeless(&self) -> bool {
        matches!(self, Self::Types(_) | Self::Image(_) | Self::UnreadLog {} | Self::Untraced(_))
    }

    /// Whether it takes its place among the core's own events. A log line is placed among all
    /// cores', and others hold at once, as tables do.
    pub fn is_timed(&self) -> bool {
        matches!(self, Self::Stop(_) | Self::Pause(_) | Self::Stuck(_) | Self::Spoilt {})
    }
}
