//! Where a running core is, without halting it.

use super::Result;
use crate::Link;

const DEMCR: u32 = 0xE000_EDFC;
const TRCENA: u32 = 1 << 24;
const DWT_PCSR: u32 = 0xE000_101C;

impl Link {
    /// The address of a recent instruction. `None` if the core is halted or cannot be sampled.
    pub fn sample_pc(&mut self, core: usize) -> Result<Option<u32>> {
        let found = self.word(core, DEMCR)?;
        let is_off = found & TRCENA == 0;
        if is_off {
            self.set_word(core, DEMCR, found | TRCENA)?;
        }
        let pc = self.word(core, DWT_PCSR);
        if is_off {
            self.set_word(core, DEMCR, found)?;
        }
        Ok(Some(pc?).filter(|&pc| pc != 0 && pc != u32::MAX))
    }
}
