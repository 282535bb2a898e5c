//! The breakpoint unit.

use std::ops::Range;

pub(super) const FP_CTRL: u32 = 0xE000_2000;
pub(super) const FP_COMP: Range<u32> = 0xE000_2008..0xE000_2008 + 4 * COMPARATORS as u32;
const COMPARATORS: usize = 8;
const SECOND_REVISION: u32 = 1 << 28;
const KEY: u32 = 1 << 1;
const ENABLE: u32 = 1 << 0;

/// A Cortex-M33's Flash Patch and Breakpoint unit.
#[derive(Clone, Debug, Default)]
pub(super) struct Fpb {
    pub is_enabled: bool,
    comparators: [u32; COMPARATORS],
}

impl Fpb {
    pub fn control(&self) -> u32 {
        SECOND_REVISION | (COMPARATORS as u32) << 4 | u32::from(self.is_enabled)
    }

    pub fn set_control(&mut self, value: u32) {
        if value & KEY != 0 {
            self.is_enabled = value & ENABLE != 0;
        }
    }

    /// The one at `address`, which lies in [`FP_COMP`], and its number.
    pub fn comparator(&mut self, address: u32) -> (&mut u32, usize) {
        let index = (address - FP_COMP.start) as usize / 4;
        (&mut self.comparators[index], index)
    }

    pub fn addresses(&self) -> impl Iterator<Item = u32> {
        let armed = self.comparators.iter().filter(|&value| self.is_enabled && value & ENABLE != 0);
        armed.map(|value| value & !ENABLE)
    }
}
