//! Starting the firmware again, with the breakpoints in place before its first instruction.

use probe_rs::architecture::arm::ArmError;
use probe_rs::architecture::arm::armv7m::{Aircr, Demcr};
use probe_rs::architecture::arm::armv8m::Dhcsr;
use probe_rs::architecture::arm::memory::ArmMemoryInterface;
use probe_rs::{CoreType, MemoryMappedRegister};

use super::{ControlError, Register, Result, VTOR};
use crate::Link;
use crate::map::Visibility;

const AIRCR: u32 = Aircr::ADDRESS_OFFSET as u32;
const DEMCR: u32 = Demcr::ADDRESS_OFFSET as u32;
const XPSR_THUMB: u32 = 1 << 24;

impl Link {
    /// Resets the chip, in the way that probe-rs knows for it. Every core is then let go.
    pub fn reset(&mut self) -> Result {
        let (sequence, kind) = (self.sequence.clone(), self.kinds[0]);
        self.each_reachable(Self::halt)?;
        self.caught(0, |link| {
            link.with_memory(0, |memory| sequence.reset_system(memory, kind, None))
        })?;
        self.each_reachable(Self::run_afresh)
    }

    /// Resets one core and nothing else, as only Armv7-M can. On a chip with one core, resets that.
    pub fn reset_core(&mut self, core: usize) -> Result {
        if (core, self.core_count()) == (0, 1) {
            return self.reset();
        }
        if !matches!(self.kinds.get(core), Some(CoreType::Armv7m | CoreType::Armv7em)) {
            return Err(ControlError::NoLocalReset);
        }
        self.halt(core)?;
        self.caught(core, |link| {
            let mut aircr = Aircr::from(0);
            aircr.vectkey();
            aircr.set_vectreset(true);
            link.set_word(core, AIRCR, aircr.into())?;
            link.wait_until(core, Dhcsr::s_reset_st)
        })?;
        self.run_afresh(core)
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
            self.set_register(core, Register::SP, stack)?;
            self.set_register(core, Register::PC, entry & !1)?;
            // The reset took this bit from whatever the flash holds.
            self.set_register(core, Register::XPSR, XPSR_THUMB)?;
        }
        Ok(())
    }

    fn run_afresh(&mut self, core: usize) -> Result {
        self.renew_breakpoints(core)?;
        self.run(core)
    }

    /// The first core goes last, so that it finds the others free to be started. A failure on one
    /// core does not keep `job` from the others.
    pub(crate) fn each_reachable(&mut self, job: fn(&mut Self, usize) -> Result) -> Result {
        let results = (0..self.core_count()).rev().map(|core| match job(self, core) {
            Err(ControlError::Unreachable) if core != 0 => Ok(()),
            result => result,
        });
        results.fold(Ok(()), Result::and)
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
