//! Why a core gives no events.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why the host has nothing from a core whose ELF it was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    /// Nothing is known to be wrong, but its agent has not started.
    NotStarted,
    /// A debugger holds it.
    Halted,
    /// Its debug port does not answer.
    Off,
    /// The chip's description does not have it, so the probe cannot ask.
    Undescribed,
    /// Its agent's memory cannot be read.
    Unreachable,
    /// The chip does not hold the code of the ELF with this name.
    NotLoaded(String),
    /// Its memory has read as zeros while it still held the agent.
    ReadsZero,
    /// Its memory held the agent, and does not now.
    Wiped,
    /// Its ring has held what its agent did not write.
    Garbled,
    /// Its tables hold what no agent would write.
    Overwritten,
}

/// A clause whose subject is the core, and the cure.
impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotStarted => write!(
                f,
                "has not started its agent; check that the firmware starts the core, and the agent on it"
            ),
            Self::Halted => write!(f, "was halted before its agent started; let it run"),
            Self::Off => write!(f, "is powered off or held in reset; it joins when it starts"),
            Self::Undescribed => write!(
                f,
                "has not started its agent, and may be off: the chip's description lacks this core, so the probe cannot tell"
            ),
            Self::Unreachable => write!(
                f,
                "has its agent in memory that does not answer; it joins when that is powered, or move the agent to RAM that the first core reaches"
            ),
            Self::NotLoaded(elf) => write!(
                f,
                "does not have the code of {elf}; it joins if that is loaded later, or else pass the ELF that it does run"
            ),
            Self::Wiped => write!(
                f,
                "no longer shows its agent, as after a loss of power; it is traced again when it does"
            ),
            Self::ReadsZero => write!(
                f,
                "may have gaps, since its memory reads as zeros at times, as some chips' does while a core sleeps; \
                 keep the bus clocked in sleep (on an STM32, DBGMCU's sleep bits and a DMA clock), or pass --halt-to-read"
            ),
            Self::Garbled => write!(
                f,
                "has a gap, since its trace ring held bytes that its agent did not write; look for what writes to `_IPCSCOPE_RTT`, and keep that out of any data cache"
            ),
            Self::Overwritten => write!(
                f,
                "is not traced while its agent's tables are overwritten; look for what writes to `_IPCSCOPE_RTT`, such as a stack or a buffer beside it"
            ),
        }
    }
}
