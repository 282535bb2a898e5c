//! The cause of a fault, in terms that every architecture shares.

use std::fmt;

use ipcscope_wire::tables::{CortexMFault, RiscvFault, Trap};
use ipcscope_wire::vocabulary::TrapKind;
use serde::{Deserialize, Serialize};

use super::{Mcause, cortex_m, riscv};

/// What a core says of its fault.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "one for each architecture")]
pub enum FaultRegisters {
    CortexM(CortexMFault),
    Riscv(RiscvFault),
}

/// Why a core faulted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// What went wrong.
    pub cause: Cause,
    /// The address that it accessed or jumped to.
    pub address: Option<u32>,
    /// Whether its access was a store, if that is known.
    pub is_write: Option<bool>,
    /// The core gave no cause, so this is the likely one.
    pub is_inferred: bool,
}

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "`Display` says what each is")]
pub enum Cause {
    StackLimit,
    Stacking(Unit),
    Unstacking(Unit),
    SavingFpu(Unit),
    Fetch(Unit),
    Access(Unit),
    Imprecise,
    Undefined,
    NotThumb,
    InvalidReturn,
    NoCoprocessor,
    Unaligned,
    DivideByZero,
    VectorTable,
    Breakpoint,
    SupervisorCall,
    SecureEntry,
    SecureExit,
    SecureSignature,
    SecureReturn,
    SecureFpuState,
    Unknown,
    UnalignedJump,
    EnvironmentCall,
    Unhandled(Mcause),
}

/// What refused an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// The memory protection unit.
    Mpu,
    /// The bus.
    Bus,
    /// The security attribution unit.
    Security,
    /// RISC-V's physical memory protection or its bus, which mcause does not tell apart.
    Physical,
    /// RISC-V's page tables.
    Paging,
}

/// What an instruction does, as far as it bears on a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Instruction {
    /// A load or a store.
    Access(Access),
    /// `udf`.
    Undefined,
    /// `bkpt`.
    Breakpoint,
    /// `svc`.
    SupervisorCall,
    /// The image has no code there.
    Absent,
}

/// A load or a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    /// Whether it is a store.
    pub is_write: bool,
    /// Its address, if the registers that make it are known.
    pub address: Option<u32>,
    /// Whether that address is known not to be a multiple of its size.
    pub is_unaligned: bool,
}

impl FaultRegisters {
    /// `None` unless `trap` is a fault of a known kind.
    pub fn of(trap: &Trap) -> Option<Self> {
        match TrapKind::from_code(trap.kind.try_into().ok()?)? {
            TrapKind::Panic => None,
            TrapKind::CortexMFault => Some(Self::CortexM(bytemuck::cast(trap.registers))),
            TrapKind::RiscvFault => Some(Self::Riscv(bytemuck::cast(trap.registers))),
        }
    }

    /// What they mean. `instruction` is the one that faulted.
    pub fn fault(&self, instruction: Option<Instruction>) -> Fault {
        match self {
            Self::CortexM(core) => cortex_m::fault(core, instruction),
            Self::Riscv(hart) => riscv::fault(hart, instruction),
        }
    }

    /// Those that are worth showing, by name.
    pub fn named(&self) -> Vec<(&'static str, u32)> {
        match self {
            Self::CortexM(core) => cortex_m::registers(core),
            Self::Riscv(hart) => riscv::registers(hart),
        }
    }

    /// Where the registers of the faulting code were saved.
    pub fn frame_address(&self) -> u32 {
        match self {
            Self::CortexM(core) => core.frame_address,
            Self::Riscv(hart) => hart.frame_address,
        }
    }

    /// Whether the core may have failed to save its pc.
    pub fn is_frame_lost(&self) -> bool {
        matches!(self, Self::CortexM(core) if core.is_frame_lost())
    }
}

impl Instruction {
    pub(super) fn access(self) -> Option<Access> {
        if let Self::Access(access) = self { Some(access) } else { None }
    }
}

impl Fault {
    /// Whether the pc is where it jumped to, so that the caller is to blame.
    pub fn is_jump(&self) -> bool {
        matches!(
            self.cause,
            Cause::Fetch(_) | Cause::NotThumb | Cause::SecureEntry | Cause::SecureExit
        )
    }
}

/// Such as `bus fault at address 0x70000000`.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)?;
        let accessed = self.address.filter(|_| !self.is_jump());
        accessed.map_or(Ok(()), |address| write!(f, " at address {address:#010x}"))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stacking(unit) => return write!(f, "{unit} while entering an exception"),
            Self::Unstacking(unit) => return write!(f, "{unit} while leaving an exception"),
            Self::SavingFpu(unit) => return write!(f, "{unit} while saving floating-point state"),
            Self::Fetch(unit) => return write!(f, "{unit} on an instruction fetch"),
            Self::Access(unit) => return unit.fmt(f),
            Self::Unhandled(cause) => return write!(f, "unhandled {cause}"),
            Self::UnalignedJump => "unaligned jump",
            Self::EnvironmentCall => "environment call that nothing serves",
            Self::StackLimit => "stack overflow",
            Self::Imprecise => "bus fault on an earlier store",
            Self::Undefined => "undefined instruction",
            Self::NotThumb => "jump to an address that is not Thumb code",
            Self::InvalidReturn => "invalid return from an exception",
            Self::NoCoprocessor => "use of a coprocessor that is off",
            Self::Unaligned => "unaligned access",
            Self::DivideByZero => "division by zero",
            Self::VectorTable => "bus fault on reading the vector table",
            Self::Breakpoint => "breakpoint with no debugger",
            Self::SupervisorCall => "supervisor call that could not be taken",
            Self::SecureEntry => "call into secure code that is no entry point",
            Self::SecureExit => "plain branch from secure to non-secure code",
            Self::SecureSignature => "damaged signature in a secure exception frame",
            Self::SecureReturn => "invalid return from a non-secure exception",
            Self::SecureFpuState => "security fault in lazy floating-point state",
            Self::Unknown => "hard fault",
        })
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mpu => "memory protection fault",
            Self::Bus => "bus fault",
            Self::Security => "security fault",
            Self::Physical => "access fault",
            Self::Paging => "page fault",
        })
    }
}
