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
    /// A hart's `dcsr` was changed in what an `ebreak` does.
    Ebreak {
        /// Whose register it is.
        core: usize,
        /// Whether one now halts the hart, instead of trapping.
        halts: bool,
    },
    /// One of a hart's triggers was armed, moved or cleared.
    Trigger {
        /// Whose trigger it is.
        core: usize,
        /// Which trigger.
        index: usize,
        /// Where it now halts the hart.
        address: Option<u32>,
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
            Self::Ebreak { core, halts } => {
                write!(f, "core {core}: ebreak {}", if *halts { "halts" } else { "traps" })
            }
            Self::Trigger { core, index, address: Some(address) } => {
                write!(f, "core {core}: trigger {index} at {address:#010x}")
            }
            Self::Trigger { core, index, .. } => write!(f, "core {core}: trigger {index} off"),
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
