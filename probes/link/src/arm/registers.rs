//! The registers of a halted core.

use ipcscope_model::Architecture;
use probe_rs::architecture::arm::armv8m::{Dcrdr, Dhcsr};
use probe_rs::{CoreType, MemoryMappedRegister};

use super::CortexM;
use crate::Register;
use crate::control::{ControlError, Result};

const DCRSR: u32 = 0xE000_EDF4;
const DCRSR_WRITE: u32 = 1 << 16;
const DCRDR: u32 = Dcrdr::ADDRESS_OFFSET as u32;
/// Zero unless the core has a floating-point unit.
const MVFR0: u32 = 0xE000_EF40;

/// Numbers in DCRSR. Those of r0 to r15 are their own.
pub(super) const XPSR: u32 = 16;
const SPECIAL: u32 = 20;
const FPSCR: u32 = 33;
const S0: u32 = 64;

pub(super) fn number(register: Register) -> u32 {
    match register {
        Register::Pc => 15,
        Register::Sp => 13,
        Register::FirstArgument => 0,
        Register::SecondArgument => 1,
    }
}

impl CortexM {
    pub(super) fn numbered(&mut self, core: usize, number: u32) -> Result<u32> {
        self.set_word(core, DCRSR, number)?;
        self.wait_until(core, Dhcsr::s_regrdy)?;
        Ok(self.word(core, DCRDR)?)
    }

    pub(super) fn set_numbered(&mut self, core: usize, number: u32, value: u32) -> Result {
        self.set_word(core, DCRDR, value)?;
        self.set_word(core, DCRSR, number | DCRSR_WRITE)?;
        self.wait_until(core, Dhcsr::s_regrdy)
    }

    /// r0 to r15 and xPSR, and then those of the others that the core gives.
    pub(super) fn all_registers(&mut self, core: usize) -> Result<Vec<(String, u32)>> {
        if !self.dhcsr(core)?.s_halt() {
            return Err(ControlError::NotHalted);
        }
        let names = Architecture::Arm.register_names().iter().chain(&["xpsr"]);
        let mut all = Vec::new();
        for (number, &name) in (0..).zip(names) {
            all.push((name.to_owned(), self.numbered(core, number)?));
        }
        let is_v6 = self.kinds[core] == CoreType::Armv6m;
        for (number, name) in [(17, "msp"), (18, "psp")] {
            all.extend(self.numbered(core, number).map(|value| (name.into(), value)));
        }
        if let Ok(packed) = self.numbered(core, SPECIAL) {
            let parts = ["primask", "basepri", "faultmask", "control"].into_iter();
            let parts = parts.zip(packed.to_le_bytes());
            let parts = parts.filter(|(name, _)| !is_v6 || ["primask", "control"].contains(name));
            all.extend(parts.map(|(name, value)| (name.into(), value.into())));
        }
        if !is_v6 && self.word(core, MVFR0).is_ok_and(|features| features != 0) {
            let singles = (0..32).map(|n| (format!("s{n}"), S0 + n));
            for (name, number) in [("fpscr".into(), FPSCR)].into_iter().chain(singles) {
                all.extend(self.numbered(core, number).map(|value| (name, value)));
            }
        }
        Ok(all)
    }
}
