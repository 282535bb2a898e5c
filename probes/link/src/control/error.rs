//! Why a core could not be controlled.

use probe_rs::architecture::arm::ArmError;
use probe_rs::architecture::riscv::communication_interface::RiscvError;

use crate::error::cause;

/// A core did not do as it was asked. Each message is a clause about "it", the core.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant is described by its message")]
pub enum ControlError {
    #[error("its debug port is off, or missing from the chip's description; start the core first")]
    Unreachable,
    #[error("it is running; halt it first")]
    NotHalted,
    #[error("it does not respond; check that it has a clock, and that the chip allows debugging")]
    Timeout,
    #[error(
        "that takes {wanted} hardware breakpoints in all, and it has {free}; \
         delete a breakpoint, or choose a place that has fewer inlined copies"
    )]
    OutOfComparators { wanted: usize, free: usize },
    #[error("its breakpoints reach only code below 0x20000000, not {0:#010x}; run that from flash")]
    OutOfReach(u32),
    #[error("this chip cannot reset one core alone; `reset` with no core resets the whole chip")]
    NoLocalReset,
    #[error(
        "its debug module refuses access to its registers; check that the chip allows debugging"
    )]
    NoRegister,
    #[error("the probe failed: {0}")]
    Probe(String),
}

impl From<ArmError> for ControlError {
    fn from(error: ArmError) -> Self {
        match error {
            ArmError::CoreDisabled => Self::Unreachable,
            ArmError::Timeout => Self::Timeout,
            error => Self::Probe(cause(&error)),
        }
    }
}

impl From<RiscvError> for ControlError {
    fn from(error: RiscvError) -> Self {
        match error {
            RiscvError::Timeout | RiscvError::RequestNotAcknowledged => Self::Timeout,
            error => Self::Probe(cause(&error)),
        }
    }
}
