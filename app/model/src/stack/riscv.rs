//! The cause of a RISC-V trap, from mcause, mtval and mepc.

use std::fmt;

use ipcscope_wire::tables::RiscvFault;
use serde::{Deserialize, Serialize};

use super::{Cause, Fault, Instruction, Unit};
use crate::Architecture;

/// The number of each register in a [`RiscvFault`]'s frame.
pub const RISCV_FRAME: [usize; 16] = [1, 5, 6, 7, 28, 29, 30, 31, 10, 11, 12, 13, 14, 15, 16, 17];

/// Why a hart took a trap. It is shown as the privileged specification names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mcause(pub u32);

impl Mcause {
    fn is_interrupt(self) -> bool {
        self.0 >> 31 != 0
    }

    /// A hart with a CLIC keeps other state in the bits above.
    fn code(self) -> u32 {
        self.0 & 0xfff
    }
}

pub(super) fn fault(hart: &RiscvFault, instruction: Option<Instruction>) -> Fault {
    let mcause = Mcause(hart.mcause);
    // A hart need not fill mtval in, so 0 is no evidence of a null pointer.
    let stated = Some(hart.mtval).filter(|&mtval| mtval != 0);
    let accessed = stated.or(instruction.and_then(|it| it.access()?.address));
    let (load, store) = (Some(false), Some(true));
    let (cause, address, is_write) = match mcause.code() {
        _ if mcause.is_interrupt() => (Cause::Unhandled(mcause), None, None),
        0 => (Cause::UnalignedJump, stated, None),
        1 => (Cause::Fetch(Unit::Physical), Some(hart.mepc), None),
        2 => (Cause::Undefined, None, None),
        3 => (Cause::Breakpoint, None, None),
        4 => (Cause::Unaligned, accessed, load),
        5 => (Cause::Access(Unit::Physical), accessed, load),
        6 => (Cause::Unaligned, accessed, store),
        7 => (Cause::Access(Unit::Physical), accessed, store),
        8 | 9 | 11 => (Cause::EnvironmentCall, None, None),
        12 => (Cause::Fetch(Unit::Paging), Some(hart.mepc), None),
        13 => (Cause::Access(Unit::Paging), accessed, load),
        15 => (Cause::Access(Unit::Paging), accessed, store),
        _ => (Cause::Unhandled(mcause), None, None),
    };
    Fault { cause, address, is_write, is_inferred: false }
}

pub(super) fn registers(hart: &RiscvFault) -> Vec<(&'static str, u32)> {
    let names = RISCV_FRAME.map(|number| Architecture::Riscv.register_names()[number]);
    let saved = names.into_iter().zip(hart.frame).filter(|(name, _)| !name.starts_with('t'));
    let stated = [("mcause", hart.mcause), ("mtval", hart.mtval), ("mepc", hart.mepc)];
    stated.into_iter().chain(saved).collect()
}

impl fmt::Display for Mcause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.is_interrupt(), self.code()) {
            (true, 3) => "software interrupt",
            (true, 7) => "timer interrupt",
            (true, 11) => "external interrupt",
            (true, code) => return write!(f, "interrupt {code}"),
            (false, 0) => "instruction address misaligned",
            (false, 1) => "instruction access fault",
            (false, 2) => "illegal instruction",
            (false, 3) => "breakpoint",
            (false, 4) => "load address misaligned",
            (false, 5) => "load access fault",
            (false, 6) => "store address misaligned",
            (false, 7) => "store access fault",
            (false, 8) => "environment call from U-mode",
            (false, 9) => "environment call from S-mode",
            (false, 11) => "environment call from M-mode",
            (false, 12) => "instruction page fault",
            (false, 13) => "load page fault",
            (false, 15) => "store page fault",
            (false, 16) => "double trap",
            (false, 18) => "software check",
            (false, 19) => "hardware error",
            (false, code) => return write!(f, "exception {code}"),
        })
    }
}
