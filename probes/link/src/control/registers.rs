//! The registers of a halted core.

use probe_rs::architecture::arm::armv8m::{Dcrdr, Dhcsr};
use probe_rs::{CoreType, MemoryMappedRegister};

use super::{ControlError, Result};
use crate::Link;

const DCRSR: u32 = 0xE000_EDF4;
const DCRSR_WRITE: u32 = 1 << 16;
const DCRDR: u32 = Dcrdr::ADDRESS_OFFSET as u32;
/// Zero unless the core has a floating-point unit.
const MVFR0: u32 = 0xE000_EF40;

/// A register, by its number in DCRSR. Those of r0 to r15 are their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u32);

impl Register {
    /// The stack pointer that is in use.
    pub const SP: Self = Self(13);
    /// The address of the next instruction.
    pub const PC: Self = Self(15);
    /// The status register.
    pub const XPSR: Self = Self(16);
    const SPECIAL: Self = Self(20);
    const FPSCR: Self = Self(33);
    const S0: Self = Self(64);
}

impl Link {
    /// One register of a halted core.
    pub fn register(&mut self, core: usize, register: Register) -> Result<u32> {
        self.set_word(core, DCRSR, register.0)?;
        self.wait_until(core, Dhcsr::s_regrdy)?;
        Ok(self.word(core, DCRDR)?)
    }

    /// Changes one register of a halted core.
    pub fn set_register(&mut self, core: usize, register: Register, value: u32) -> Result {
        self.set_word(core, DCRDR, value)?;
        self.set_word(core, DCRSR, register.0 | DCRSR_WRITE)?;
        self.wait_until(core, Dhcsr::s_regrdy)
    }

    /// The names and values of a halted core's registers: r0 to r15 and xPSR, and then those of
    /// the others that it gives.
    pub fn registers(&mut self, core: usize) -> Result<Vec<(String, u32)>> {
        if !self.dhcsr(core)?.s_halt() {
            return Err(ControlError::NotHalted);
        }
        let names = (0..13).map(|n| format!("r{n}"));
        let names = names.chain(["sp", "lr", "pc", "xpsr"].map(String::from));
        let mut all = Vec::new();
        for (number, name) in (0..).zip(names) {
            all.push((name, self.register(core, Register(number))?));
        }
        let is_v6 = self.kinds[core] == CoreType::Armv6m;
        for (number, name) in [(17, "msp"), (18, "psp")] {
            all.extend(self.register(core, Register(number)).map(|value| (name.into(), value)));
        }
        if let Ok(packed) = self.register(core, Register::SPECIAL) {
            let parts = ["primask", "basepri", "faultmask", "control"].into_iter();
            let parts = parts.zip(packed.to_le_bytes());
            let parts = parts.filter(|(name, _)| !is_v6 || ["primask", "control"].contains(name));
            all.extend(parts.map(|(name, value)| (name.into(), value.into())));
        }
        if !is_v6 && self.word(core, MVFR0).is_ok_and(|features| features != 0) {
            let singles = (0..32).map(|n| (format!("s{n}"), Register(Register::S0.0 + n)));
            for (name, register) in [("fpscr".into(), Register::FPSCR)].into_iter().chain(singles) {
                all.extend(self.register(core, register).map(|value| (name, value)));
            }
        }
        Ok(all)
    }
}
