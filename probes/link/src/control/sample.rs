//! Where a running core is, without halting it.

use super::Result;
use crate::Link;

const DEMCR: u32 = 0xE000_EDFC;
const TRCENA: u32 = 1 << 24;
const DWT_CTRL: u32 = 0xE000_1000;
const DWT_PCSR: u32 = 0xE000_101C;

impl Link {
    /// The address of a recent instruction. `None` if the core is halted or cannot be sampled.
    pub fn sample_pc(&mut self, core: usize) -> Result<Option<u32>> {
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
