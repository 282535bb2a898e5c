//! RISC-V's debug hardware, after version 0.13 of its specification.
//!
//! The debug module only sets up and reports what is asked of the chip, so each probe has its own.
//! What it asks of a hart goes to the board, which keeps each hart's debug state.

mod hart;
mod module;
mod system_bus;
mod triggers;

use serde::{Deserialize, Serialize};

use crate::architecture::Architecture;
use crate::stub::Stub;
use crate::transfer::Fault;
pub(crate) use module::DebugModule;

pub(crate) const RV32: Architecture = Architecture {
    pc: 32,
    // `c.ebreak` and `ebreak`.
    break_instructions: &[&[0x9002], &[0x0073, 0x0010]],
    sleep_length,
    has_debug_module: true,
    hardware: |count| Box::new(hart::Harts::new(count)),
};

/// The number of x0 in an abstract command. CSRs have their own numbers, which are lower.
const X0: u16 = 0x1000;

/// What a debug module asks of a hart.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    /// Gives the hart's bits of `dmstatus`.
    Status,
    Halt,
    Resume,
    AcknowledgeReset,
    /// A register of a halted hart.
    Read(u16),
    Write(u16, u32),
}

fn sleep_length(stub: &mut Stub, core: usize, pc: u32) -> Result<Option<u32>, Fault> {
    const WFI: u32 = 0x1050_0073;
    Ok(stub.read(core, pc, 1).is_ok_and(|words| words[0] == WFI).then_some(4))
}
