//! Resetting the chip or a core, and catching it at the firmware's first instruction.

use probe_rs::architecture::arm::ArmError;
use probe_rs::architecture::arm::armv7m::{Aircr, Demcr};
use probe_rs::architecture::arm::armv8m::Dhcsr;
use probe_rs::architecture::arm::memory::ArmMemoryInterface;
use probe_rs::{CoreType, MemoryMappedRegister};

use super::registers::XPSR;
use super::{CortexM, VTOR};
use crate::Register;
use crate::control::{ControlError, Result};
use crate::hardware::Hardware;
use crate::map::Visibility;

const AIRCR: u32 = Aircr::ADDRESS_OFFSET as u32;
const DEMCR: u32 = Demcr::ADDRESS_OFFSET as u32;
const XPSR_THUMB: u32 = 1 << 24;

impl CortexM {
    /// In the way that probe-rs knows for the chip.
    pub(super) fn reset_system(&mut self) -> Result {
        let (sequence, kind) = (self.sequence.clone(), self.kinds[0]);
        self.caught(0, |chip| {
            chip.with_memory(0, |memory| sequence.reset_system(memory, kind, None))
        })
    }

    /// Only Armv7-M can.
    pub(super) fn reset_locally(&mut self, core: usize) -> Result {
        if !matches!(self.kinds.get(core), Some(CoreType::Armv7m | CoreType::Armv7em)) {
            return Err(ControlError::NoLocalReset);
        }
        self.halt(core)?;
        self.caught(core, |chip| {
            let mut aircr = Aircr::from(0);
            aircr.vectkey();
            aircr.set_vectreset(true);
            chip.set_word(core, AIRCR, aircr.into())?;
            chip.wait_until(core, Dhcsr::s_reset_st)
        })
    }

    /// Does `reset`, and has the core halt at the firmware's first instruction.
    fn caught(&mut self, core: usize, reset: impl FnOnce(&mut Self) -> Result) -> Result {
        let (sequence, kind) = (self.sequence.clone(), self.kinds[core]);
        let found = Demcr::from(self.word(core, DEMCR)?);
        self.with_memory(core, |memory| sequence.reset_catch_set(memory, kind, None))?;
        let result = reset(self).and_then(|()| self.wait_until(core, Dhcsr::s_halt));
        if !found.vc_corereset() {
            self.with_memory(core, |memory| sequence.reset_catch_clear(memory, kind, None))?;
        }
        result?;
        if let (0, Some(vectors)) = (core, self.ram_start) {
            let (stack, entry) = (self.word(core, vectors)?, self.word(core, vectors + 4)?);
            self.set_word(core, VTOR, vectors)?;
            self.set_register(core, Register::Sp, stack)?;
            self.set_register(core, Register::Pc, entry & !1)?;
            // The reset took this bit from whatever the flash holds.
            self.set_numbered(core, XPSR, XPSR_THUMB)?;
        }
        Ok(())
    }

    fn with_memory(
        &mut self,
        core: usize,
        mut job: impl FnMut(&mut dyn ArmMemoryInterface) -> Result<(), ArmError>,
    ) -> Result {
        Ok(self.transfer(core, Visibility::Private, |port, interface| {
            let mut memory = interface.memory_interface(&port.address)?;
            job(&mut *memory)?;
            memory.flush()
        })?)
    }
}
