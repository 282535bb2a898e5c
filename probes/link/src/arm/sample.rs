//! What a running core executes, found without halting it. A RISC-V hart does not tell.

use ipcscope_model::Memory;

use super::{CortexM, VTOR};
use crate::Link;
use crate::control::Result;

const DEMCR: u32 = 0xE000_EDFC;
const TRCENA: u32 = 1 << 24;
const DWT_CTRL: u32 = 0xE000_1000;
const DWT_PCSR: u32 = 0xE000_101C;

impl Link {
    /// The address of a recent instruction. `None` if the core is halted or cannot be sampled.
    pub fn sample_pc(&mut self, core: usize) -> Result<Option<u32>> {
        self.hardware.cortex_m().map_or(Ok(None), |chip| chip.sample_pc(core))
    }

    /// Where a core's vector table is, if that is in the chip's memory and holds a program.
    pub fn program_of(&mut self, core: usize) -> Option<u32> {
        let (vectors, mut entry) = (self.hardware.cortex_m()?.word(core, VTOR).ok()?, [0]);
        self.read(core, vectors.checked_add(4)?, &mut entry).ok()?;
        let is_code = entry[0] & 1 == 1 && self.hardware.cortex_m()?.map.is_memory(entry[0] & !3);
        is_code.then_some(vectors)
    }
}

impl CortexM {
    fn sample_pc(&mut self, core: usize) -> Result<Option<u32>> {
        let found = self.word(core, DEMCR)?;
        let pc = if found & TRCENA != 0 {
            self.word(core, DWT_PCSR)
        } else {
            self.set_word(core, DEMCR, found | TRCENA)?;
            let (before, pc) = (self.word(core, DWT_CTRL).ok(), self.word(core, DWT_PCSR));
            // Firmware that has just started its cycle counter has set the bit too, and needs it.
            if self.word(core, DWT_CTRL).ok() == before {
                self.set_word(core, DEMCR, found)?;
            }
            pc
        };
        Ok(Some(pc?).filter(|&pc| pc != 0 && pc != u32::MAX))
    }
}
