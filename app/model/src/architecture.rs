//! The kinds of core that the agent runs on.

use std::fmt;

/// A kind of core.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Architecture {
    /// Cortex-M.
    #[default]
    Arm,
    /// RV32, in machine mode.
    Riscv,
}

impl Architecture {
    /// Its general registers by their numbers in DWARF, and then `pc`.
    pub fn register_names(self) -> &'static [&'static str] {
        match self {
            Self::Arm => &[
                "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12",
                "sp", "lr", "pc",
            ],
            Self::Riscv => &[
                "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2",
                "a3", "a4", "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9",
                "s10", "s11", "t3", "t4", "t5", "t6", "pc",
            ],
        }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Arm => "Arm Cortex-M",
            Self::Riscv => "RISC-V",
        })
    }
}
