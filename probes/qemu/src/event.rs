//! The log of what debuggers do to a board.

use std::fmt;
use std::sync::mpsc::{self, Receiver, Sender};

/// Something a debugger did that firmware could notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugEvent {
    /// This core stopped.
    Halt(usize),
    /// This core executed one instruction and stopped again.
    Step(usize),
    /// This core was let go.
    Resume(usize),
    /// The whole chip was reset.
    Reset,
    /// A core's halting control register was written.
    Dhcsr {
        /// Whose register it is.
        core: usize,
        /// What was written.
        value: u32,
    },
    /// A core's exception and monitor control register was written.
    Demcr {
        /// Whose register it is.
        core: usize,
        /// What was written.
        value: u32,
    },
    /// The control register of a core's breakpoint unit was written.
    FpCtrl {
        /// Whose register it is.
        core: usize,
        /// What was written.
        value: u32,
    },
    /// One of that unit's comparators was written.
    FpComp {
        /// Whose register it is.
        core: usize,
        /// Which comparator.
        index: usize,
        /// What was written.
        value: u32,
    },
}

impl fmt::Display for DebugEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Halt(core) => write!(f, "core {core}: halt"),
            Self::Step(core) => write!(f, "core {core}: step"),
            Self::Resume(core) => write!(f, "core {core}: resume"),
            Self::Reset => write!(f, "chip: reset"),
            Self::Dhcsr { core, value } => write!(f, "core {core}: DHCSR = {value:#010x}"),
            Self::Demcr { core, value } => write!(f, "core {core}: DEMCR = {value:#010x}"),
            Self::FpCtrl { core, value } => write!(f, "core {core}: FP_CTRL = {value:#010x}"),
            Self::FpComp { core, index, value } => {
                write!(f, "core {core}: FP_COMP{index} = {value:#010x}")
            }
        }
    }
}

/// Hands each event to whoever is listening.
#[derive(Debug, Default)]
pub(crate) struct Log(Vec<Sender<DebugEvent>>);

impl Log {
    pub fn subscribe(&mut self) -> Receiver<DebugEvent> {
        let (sender, receiver) = mpsc::channel();
        self.0.push(sender);
        receiver
    }

    pub fn record(&mut self, event: DebugEvent) {
        self.0.retain(|listener| listener.send(event).is_ok());
    }
}
