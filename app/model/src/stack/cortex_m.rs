//! The cause of a Cortex-M fault, from the core's registers or else from its instruction.

use ipcscope_wire::tables::CortexMFault;

use super::{Access, Cause, Fault, Instruction, Unit};

/// In xPSR. It is clear only after a jump to an even address.
pub const THUMB_STATE: u32 = 1 << 24;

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

/// `instruction` is the one at the stacked pc.
pub(super) fn fault(core: &CortexMFault, instruction: Option<Instruction>) -> Fault {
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
        (Cause::Fetch(_) | Cause::NotThumb | Cause::SecureEntry | Cause::SecureExit, _) => Some(pc),
        (Cause::Access(_), Some(Instruction::Access(access))) => latched.or(access.address),
        (Cause::Unaligned, Some(Instruction::Access(access))) => {
            access.address.filter(|_| access.is_unaligned)
        }
        _ => latched,
    };
    let is_write = instruction.and_then(Instruction::access).map(|access| access.is_write);
    Fault { cause, address, is_write, is_inferred: stated.is_none() && inferred.is_some() }
}

pub(super) fn registers(core: &CortexMFault) -> Vec<(&'static str, u32)> {
    let [r0, r1, r2, r3, r12, lr, pc, xpsr] = core.frame;
    let stacked = ["pc", "lr", "r0", "r1", "r2", "r3", "r12", "xpsr"]
        .into_iter()
        .zip([pc, lr, r0, r1, r2, r3, r12, xpsr])
        .filter(|_| !core.is_frame_lost());
    let limits = [("msplim", core.msplim), ("psplim", core.psplim)];
    let limits = limits.into_iter().filter(|(_, limit)| core.is_overflow() && *limit != 0);
    let security = (core.sfsr != 0).then_some(("sfsr", core.sfsr));
    stacked
        .chain([("cfsr", core.cfsr), ("hfsr", core.hfsr)])
        .chain(security)
        .chain(limits)
        .collect()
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
