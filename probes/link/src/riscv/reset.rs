//! Resetting the chip or a hart, and catching it at its first instruction.
//!
//! probe-rs's own reset catches one hart only, and resets the chip where it cannot reset that alone.

use probe_rs::architecture::riscv::Dmcontrol;

use super::Harts;
use crate::Register;
use crate::control::{ControlError, Result};
use crate::hardware::{Hardware, each_reachable};

impl Harts {
    pub(super) fn reset_system(&mut self) -> Result {
        let mut cores = Vec::new();
        each_reachable(self.numbers.len(), |core| self.select(core).map(|_| cores.push(core)))?;
        self.caught(&cores, Dmcontrol::set_ndmreset)
    }

    pub(super) fn reset_hart(&mut self, core: usize) -> Result {
        // A module that cannot do it reads back a zero.
        self.request(core, |control| control.set_hartreset(true))?;
        if !self.module.read::<Dmcontrol>()?.hartreset() {
            return Err(ControlError::NoLocalReset);
        }
        self.caught(&[core], Dmcontrol::set_hartreset)
    }

    /// Pulses a reset, and has `cores` halt at their first instruction.
    fn caught(&mut self, cores: &[usize], reset: fn(&mut Dmcontrol, bool)) -> Result {
        let halting = |control: &mut Dmcontrol| control.set_haltreq(true);
        for &core in cores {
            self.request(core, |control| control.set_ackhavereset(true))?;
            self.request(core, halting)?;
        }
        let &last = cores.last().ok_or(ControlError::Unreachable)?;
        for is_asserted in [true, false] {
            self.request(last, |control| {
                halting(control);
                reset(control, is_asserted);
            })?;
        }
        let mut result = Ok(());
        for &core in cores {
            self.request(core, halting)?;
            let caught = self.module.wait_until(|is| is.allhavereset() && is.allhalted());
            result = result.and(caught).and(self.select(core).map(drop));
        }
        result?;
        match self.ram_start {
            Some(entry) if cores.contains(&0) => self.set_register(0, Register::Pc, entry),
            _ => Ok(()),
        }
    }
}
