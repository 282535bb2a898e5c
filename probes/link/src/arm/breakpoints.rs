//! Hardware breakpoints, in either revision of the Flash Patch and Breakpoint unit.

use probe_rs::MemoryMappedRegister;
use probe_rs::architecture::arm::armv7m::{FpCtrl, FpRev1CompX, FpRev2CompX};

use super::CortexM;
use crate::control::{ControlError, Result};
use crate::hardware::Hardware;

const FP_CTRL: u32 = FpCtrl::ADDRESS_OFFSET as u32;
const FP_COMP: u32 = FpRev2CompX::ADDRESS_OFFSET as u32;

/// A core's unit as it was found.
#[derive(Clone)]
pub(super) struct Comparators {
    found: FpCtrl,
    /// The address and the value of each comparator that may be used. Where the unit was on, those
    /// in use are another's, and may be patching the firmware.
    free: Vec<(u32, u32)>,
}

impl Comparators {
    fn find(chip: &mut CortexM, core: usize) -> Result<Self> {
        let found = FpCtrl::from(chip.word(core, FP_CTRL)?);
        let mut free = Vec::new();
        for register in (0..found.num_code()).map(|index| FP_COMP + 4 * index) {
            let value = chip.word(core, register)?;
            if !(found.enable() && is_armed(value)) {
                free.push((register, value));
            }
        }
        Ok(Self { found, free })
    }

    pub fn restore(self, chip: &mut CortexM, core: usize) -> Result {
        enable(chip, core, self.found.enable())?;
        self.free.into_iter().try_for_each(|(register, value)| write(chip, core, register, value))
    }
}

impl CortexM {
    pub(super) fn set_comparators(&mut self, core: usize, addresses: &[u32]) -> Result {
        self.rearm(core)?;
        let known = self.found.get(&core).and_then(|found| found.comparators.clone());
        let unit = known.map_or_else(|| Comparators::find(self, core), Ok)?;
        let (wanted, free) = (addresses.len(), unit.free.len());
        if wanted > free {
            return Err(ControlError::OutOfComparators { wanted, free });
        }
        let values = addresses.iter().map(|&address| encode(unit.found.rev(), address));
        let values = values.collect::<Result<Vec<_>>>()?;
        self.enable_debug(core)?;
        self.found.entry(core).and_modify(|found| found.comparators = Some(unit.clone()));
        for (index, (register, _)) in unit.free.into_iter().enumerate() {
            write(self, core, register, values.get(index).copied().unwrap_or(0))?;
        }
        enable(self, core, true)
    }

    /// A step does not get past a breakpoint, whoever set it.
    pub(super) fn without_breakpoints(
        &mut self,
        core: usize,
        job: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if FpCtrl::from(self.word(core, FP_CTRL)?).enable() {
            // First, since a write that fails may still have reached the chip.
            self.disarmed.insert(core);
            enable(self, core, false)?;
        }
        let result = job(self);
        self.rearm(core).and(result)
    }

    /// Switches the unit on again if a step has switched it off, even one that then failed.
    pub(super) fn rearm(&mut self, core: usize) -> Result {
        if self.disarmed.contains(&core) {
            enable(self, core, true)?;
            self.disarmed.remove(&core);
        }
        Ok(())
    }
}

fn enable(chip: &mut CortexM, core: usize, is_enabled: bool) -> Result {
    let mut control = FpCtrl::from(0);
    control.set_key(true);
    control.set_enable(is_enabled);
    Ok(chip.set_word(core, FP_CTRL, control.into())?)
}

fn write(chip: &mut CortexM, core: usize, register: u32, value: u32) -> Result {
    if chip.word(core, register)? != value {
        chip.set_word(core, register, value)?;
    }
    Ok(())
}

fn is_armed(comparator: u32) -> bool {
    FpRev2CompX::from(comparator).enable()
}

/// Armv6-M's unit is laid out as the first revision is.
fn encode(revision: u32, address: u32) -> Result<u32> {
    if revision != 0 {
        let mut comparator = FpRev2CompX::from(0);
        comparator.set_bpaddr(address >> 1);
        comparator.set_enable(true);
        return Ok(comparator.into());
    }
    if address >= 0x2000_0000 {
        return Err(ControlError::OutOfReach(address));
    }
    let mut comparator = FpRev1CompX::from(0);
    comparator.set_comp(address >> 2);
    // Which half of the word it matches.
    comparator.set_replace(if address & 2 == 0 { 0b01 } else { 0b10 });
    comparator.set_enable(true);
    Ok(comparator.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_revision_matches_half_a_word_of_the_code_region() {
        assert_eq!(encode(0, 0x0800_1234), Ok(0x4800_1235));
        assert_eq!(encode(0, 0x0800_1236), Ok(0x8800_1235));
        assert_eq!(encode(0, 0x2000_0000), Err(ControlError::OutOfReach(0x2000_0000)));
        assert_eq!(encode(1, 0x2000_0002), Ok(0x2000_0003));
    }
}
