//! Which addresses may be touched. Merely reading a device can take a lock or eat a FIFO's word.

use std::ops::Range;

use ipcscope_model::Architecture;
use probe_rs::Target;
use probe_rs::config::MemoryRegion;

use crate::chip;

/// Cortex-M registers that no read disturbs. Each core has its own at these addresses.
const SAFE_REGISTERS: &[Range<u64>] = &[
    0xE000_1000..0xE000_1008, // DWT_CTRL, DWT_CYCCNT
    0xE000_E100..0xE000_E140, // interrupts enabled
    0xE000_E200..0xE000_E240, // interrupts pending
    0xE000_E300..0xE000_E340, // interrupts active
    0xE000_ED00..0xE000_ED40, // CPUID to AFSR: the system control block and fault status
    0xE000_EDF0..0xE000_EDF4, // DHCSR
    0xE000_EDFC..0xE000_EE00, // DEMCR
];

/// Why an access was not made.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the address is not a multiple of four")]
    Unaligned,
    #[error("only the chip's RAM, flash and core registers are read")]
    Unreadable,
    #[error(
        "only the chip's RAM is written; check --chip and the linker script, as `ipcscope doctor` does"
    )]
    Unwritable,
}

/// Which cores see what lies at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Visibility {
    /// Memory, which another core may reach in this one's place.
    Shared,
    /// A register, where another core would find its own.
    Private,
}

/// The regions' lists of cores are not consulted: most descriptions leave out cores that do reach
/// a region, and some leave out a core altogether.
#[derive(Debug, Default)]
pub(crate) struct MemoryMap {
    registers: &'static [Range<u64>],
    readable: Vec<Range<u64>>,
    writable: Vec<Range<u64>>,
}

impl MemoryMap {
    pub fn new(target: &Target) -> Self {
        let is_arm = chip::architecture(target) == Architecture::Arm;
        let mut map =
            Self { registers: if is_arm { SAFE_REGISTERS } else { &[] }, ..Self::default() };
        for region in &target.memory_map {
            let (readable, writable) = match region {
                MemoryRegion::Ram(ram) => (ram.is_readable(), ram.is_writable()),
                MemoryRegion::Nvm(flash) => (flash.is_readable(), false),
                MemoryRegion::Generic(_) => (false, false),
            };
            map.readable.extend(readable.then(|| region.address_range()));
            map.writable.extend(writable.then(|| region.address_range()));
        }
        map
    }

    pub fn check_read(&self, address: u32, words: usize) -> Result<Visibility, Refusal> {
        let span = span(address, words)?;
        if covers(self.registers, &span) {
            Ok(Visibility::Private)
        } else if covers(&self.readable, &span) {
            Ok(Visibility::Shared)
        } else {
            Err(Refusal::Unreadable)
        }
    }

    pub fn is_memory(&self, address: u32) -> bool {
        self.check_read(address, 1) == Ok(Visibility::Shared)
    }

    pub fn first_writable(&self) -> Option<u32> {
        self.writable.first().and_then(|range| range.start.try_into().ok())
    }

    pub fn check_write(&self, address: u32, words: usize) -> Result<(), Refusal> {
        let allowed = covers(&self.writable, &span(address, words)?);
        allowed.then_some(()).ok_or(Refusal::Unwritable)
    }
}

fn span(address: u32, words: usize) -> Result<Range<u64>, Refusal> {
    let start = u64::from(address);
    let span = start..start + 4 * words as u64;
    let aligned = address.is_multiple_of(4);
    aligned.then_some(span).ok_or(Refusal::Unaligned)
}

/// Whether `span` lies in `ranges`. It may cross from one into its neighbour, as RAM banks do.
fn covers(ranges: &[Range<u64>], span: &Range<u64>) -> bool {
    let mut next = span.start;
    while let Some(range) = ranges.iter().find(|range| range.contains(&next)) {
        next = range.end;
        if next >= span.end {
            return span.end <= 1 << 32;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ProbeOptions;

    fn rp2040() -> MemoryMap {
        let target = chip::find(&ProbeOptions::for_chip("RP2040")).unwrap();
        MemoryMap::new(&target)
    }

    #[test]
    fn flash_is_read_but_not_written() {
        let map = rp2040();
        assert_eq!(map.check_read(0x1000_0100, 4), Ok(Visibility::Shared));
        assert_eq!(map.check_write(0x1000_0100, 4), Err(Refusal::Unwritable));
    }

    #[test]
    fn an_access_may_cross_into_the_next_bank_but_not_off_the_last() {
        let map = rp2040();
        assert_eq!(map.check_write(0x2100_FFFC, 2), Ok(()));
        assert_eq!(map.check_write(0x2103_FFFC, 2), Err(Refusal::Unwritable));
    }
}
