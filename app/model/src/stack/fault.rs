//! The cause of a Cortex-M fault, from the core's registers or else from its instruction.

use std::fmt;

use ipcscope_wire::tables::CortexMFault;
use serde::{Deserialize, Serialize};

/// In xPSR. It is clear only after a jump to an even address.
pub const THUMB_STATE: u32 = 1 << 24;

/// Why a core faulted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// What went wrong.
    pub cause: Cause,
    /// The address that it accessed or jumped to.
    pub address: Option<u32>,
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

/// By bit. Of several, the first explains most.
const CFSR: [(u32, Cause); 17] = [
    (4, Cause::Stacking(Unit::Mpu)),
    (12, Cause::Stacking(Unit::Bus)),
    (3, Cause::Unstacking(Unit::Mpu)),
    (11, Cause::Unstacking(Unit::Bus)),
    (0, Cause::Fetch(Unit::Mpu)),
    (1, Cause::Access(Unit::Mpu)),
    (5, Cause::SavingFpu(Unit::Mpu)),
    (8, Cause::Fetch(Unit::Bus)),
    (9, Cause::Access(Unit::Bus)),
    (10, Cause::Imprecise),
    (13, Cause::SavingFpu(Unit::Bus)),
    (16, Cause::Undefined),
    (17, Cause::NotThumb),
    (18, Cause::InvalidReturn),
    (19, Cause::NoCoprocessor),
    (24, Cause::Unaligned),
    (25, Cause::DivideByZero),
];
const SFSR: [(u32, Cause); 7] = [
    (0, Cause::SecureEntry),
    (1, Cause::SecureSignature),
    (2, Cause::SecureReturn),
    (3, Cause::Access(Unit::Security)),
    (4, Cause::SecureExit),
    (5, Cause::SavingFpu(Unit::Security)),
    (7, Cause::SecureFpuState),
];
const HFSR: [(u32, Cause); 2] = [(1, Cause::VectorTable), (31, Cause::Breakpoint)];
const MMFAR_VALID: u32 = 1 << 7;
const BFAR_VALID: u32 = 1 << 15;
const SFAR_VALID: u32 = 1 << 6;

impl Fault {
    /// `instruction` is the one at the stacked pc.
    pub fn new(core: &CortexMFault, instruction: Option<Instruction>) -> Self {
        let find = |register: u32, causes: &[(u32, Cause)]| {
            causes.iter().find(|(bit, _)| register >> bit & 1 != 0).map(|(_, cause)| *cause)
        };
        let stated = (core.is_overflow().then_some(Cause::StackLimit))
            .or(find(core.cfsr, &CFSR))
            .or(find(core.sfsr, &SFSR))
            .or(find(core.hfsr, &HFSR));
        let [.., pc, xpsr] = core.frame;
        let inferred = instruction.map(|instruction| instruction.likely_fault(xpsr));
        let cause = match stated.or(inferred) {
            // QEMU's answer if the target is not a multiple of four. No instruction can have run.
            Some(Cause::Unaligned) if xpsr & THUMB_STATE == 0 && pc != 0 => Cause::NotThumb,
            cause => cause.unwrap_or(Cause::Unknown),
        };

        let valid = |register: u32, bit: u32, address| (register & bit != 0).then_some(address);
        let latched = valid(core.cfsr, BFAR_VALID, core.bfar)
            .or(valid(core.cfsr, MMFAR_VALID, core.mmfar))
            .or(valid(core.sfsr, SFAR_VALID, core.sfar));
        let address = match (cause, instruction) {
            (Cause::Fetch(_) | Cause::NotThumb | Cause::SecureEntry | Cause::SecureExit, _) => {
                Some(pc)
            }
            (Cause::Access(_), Some(Instruction::Access(access))) => latched.or(access.address),
            (Cause::Unaligned, Some(Instruction::Access(access))) => {
                access.address.filter(|_| access.is_unaligned)
            }
            _ => latched,
        };
        Self { cause, address, is_inferred: stated.is_none() && inferred.is_some() }
    }

    /// Whether the pc is where it jumped to, so that the caller is to blame.
    pub fn is_jump(&self) -> bool {
        matches!(
            self.cause,
            Cause::Fetch(_) | Cause::NotThumb | Cause::SecureEntry | Cause::SecureExit
        )
    }
}

impl Instruction {
    fn likely_fault(self, xpsr: u32) -> Cause {
        match self {
            _ if xpsr & THUMB_STATE == 0 => Cause::NotThumb,
            Self::Access(Access { is_unaligned: true, .. }) => Cause::Unaligned,
            Self::Access(_) => Cause::Access(Unit::Bus),
            Self::Undefined => Cause::Undefined,
            Self::Breakpoint => Cause::Breakpoint,
            Self::SupervisorCall => Cause::SupervisorCall,
            Self::Absent => Cause::Fetch(Unit::Bus),
        }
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
        })
    }
}
