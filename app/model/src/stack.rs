//! Backtraces, what the host finds out about a trap, and the use of stacks.

mod backtrace;
mod cortex_m;
mod fault;
mod riscv;

use std::fmt;

use ipcscope_wire::tables::{Trap, join};
use serde::{Deserialize, Serialize};

pub use backtrace::{Address, Backtrace, End, Exception, Frame, Row};
pub use cortex_m::THUMB_STATE;
pub use fault::{Access, Cause, Fault, FaultRegisters, Instruction, Unit};
pub use riscv::{Mcause, RISCV_FRAME};

/// What the host found out about a core that stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrapBacktrace {
    /// The agent reported a trap.
    Trap(Explanation),
    /// It locked up, so no handler could.
    LockUp {
        /// CFSR, HFSR, MMFAR and BFAR, as the probe read them.
        status: [u32; 4],
    },
}

/// A core sits in a fault or panic handler, which has not told the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stuck {
    /// The number of the exception, or [`Stuck::PANIC`].
    pub exception: u32,
    /// CFSR, HFSR, MMFAR and BFAR, as the probe read them.
    pub status: [u32; 4],
}

impl Stuck {
    /// Stands for the panic handler, which is no exception's.
    pub const PANIC: u32 = 0;
}

/// What the ELF and the stack say of a trap. It holds none of their bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// Which of its core's traps it is about.
    pub trap: TrapId,
    /// The calls that led to it.
    pub backtrace: Backtrace,
    /// What the faulting instruction does.
    pub instruction: Option<Instruction>,
    /// What is at the [`Fault`]'s address.
    pub region: Option<Region>,
}

/// Tells one core's traps apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrapId {
    boot: u32,
    events: u32,
    time: u64,
}

/// What is at an address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    /// It is 0, or a small offset from it.
    Null,
    /// The stack would have grown into it next.
    BelowStack,
    /// The function or static of this name.
    Named(String),
    /// Other code or constants of the image.
    ReadOnly,
    /// The architecture keeps it for devices.
    Device,
    /// The bus refused it, and the probe knows no memory there.
    Unmapped,
    /// The probe knows no memory there, and the core does not say what refused it.
    NoMemory,
}

/// A stack's high-water mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackUse {
    /// The most bytes that are known to have been in use, since the core last started.
    pub used: u32,
    /// The bytes that it has.
    pub size: u32,
}

impl From<&Trap> for TrapId {
    fn from(trap: &Trap) -> Self {
        Self { boot: trap.boot, events: trap.events, time: join(trap.time) }
    }
}

impl fmt::Display for StackUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} B", self.used, self.size)
    }
}
