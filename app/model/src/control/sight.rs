//! What the debugger has to show. All of its text is safe to print, and none of it is recorded.

use std::sync::Arc;

use super::Stop;
use crate::stack::Backtrace;

/// What the debugger has to show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sight {
    /// In the order in which they were set.
    pub breakpoints: Vec<Breakpoint>,
    /// In the order of the cores.
    pub halted: Vec<Halted>,
    /// In the order in which they were asked for.
    pub watches: Vec<Watch>,
    /// What `memory` last asked for, kept fresh.
    pub memory: Option<MemoryWindow>,
    /// For completion.
    pub names: Arc<Names>,
}

/// A breakpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breakpoint {
    /// What `delete` takes. They count from 1.
    pub number: u32,
    /// What followed `break`.
    pub trigger: String,
    /// Where it is set, or why the host evaluates it.
    pub detail: String,
    /// What notices a hit.
    pub evaluator: Evaluator,
    /// How often it has stopped a core.
    pub hits: u64,
}

/// What notices that a breakpoint is hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evaluator {
    /// The core's breakpoint unit, at that very instruction.
    Hardware,
    /// The agent, at that very put or get.
    Agent,
    /// The host, once the event has reached it.
    Host,
}

impl Evaluator {
    /// Its name on the screen.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hardware => "hardware",
            Self::Agent => "agent",
            Self::Host => "host",
        }
    }
}

/// A halted core.
#[derive(Clone, Debug, PartialEq)]
pub struct Halted {
    /// Its index.
    pub core: usize,
    /// Why, where and how late. Its `Display` says so in words.
    pub stop: Stop,
    /// Names and values: the [general ones](crate::Architecture::register_names), then those that it
    /// has of its architecture's others.
    pub registers: Vec<(String, u32)>,
    /// After a message breakpoint it begins at the firmware's own put or get.
    pub backtrace: Backtrace,
    /// For each of its rows. That of a row which is no frame is empty.
    pub sources: Vec<Source>,
}

/// Some lines of a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// Numbers and texts, with tabs expanded. Empty if the file cannot be shown.
    pub lines: Vec<(u32, String)>,
    /// The number of the frame's own line.
    pub line: u32,
    /// Why there are no lines, or why they may be wrong.
    pub caveat: Option<String>,
}

/// A static, or a part of one, that is read while the cores run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watch {
    /// As it was asked for.
    pub name: String,
    /// The index of the core whose image has it.
    pub core: usize,
    /// Where it is.
    pub address: u32,
    /// The name of its type.
    pub type_name: String,
    /// Its latest value, or why that could not be read.
    pub value: Result<String, String>,
}

/// A stretch of memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryWindow {
    /// The index of the core whose view it is.
    pub core: usize,
    /// Of the first byte. It is a multiple of 16.
    pub address: u32,
    /// The address that was asked for.
    pub focus: u32,
    /// `None` where nothing may be read, or nothing answered.
    pub bytes: Vec<Option<u8>>,
}

/// What the images call things. Each list is sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names {
    /// Qualified, without generic arguments.
    pub functions: Vec<String>,
    /// The source files that have code.
    pub files: Vec<String>,
    /// Qualified.
    pub statics: Vec<String>,
}
