//! Turns the caches on, with SRAM4 left out. The other core does not see into them.

use cortex_m::asm::{dsb, isb};

const D3_SRAM_BASE: u32 = 0x3800_0000;
const SRAM4_SIZE: u64 = 64 * 1024;

const MPU_CTRL_ENABLE_MSK: u32 = 1;
const MPU_CTRL_PRIVDEFENA_MSK: u32 = 1 << 2;
const MPU_RASR_ENABLE_MSK: u32 = 1;
const MPU_RASR_S_MSK: u32 = 1 << 18;
const MPU_RASR_XN_MSK: u32 = 1 << 28;
const FULL_ACCESS: u32 = 0b011 << 24;
/// Device memory would be uncached too, but faults at the agent's unaligned stores.
const NORMAL_AND_UNCACHED: u32 = 0b001 << 19;
/// Disables the eighths below 0x6000_0000 and from 0xe000_0000.
const ONLY_EXTERNAL_MEMORY: u32 = 0b1000_0111 << 8;

/// Each region's RBAR and RASR. It has a symbol so that a built image can be checked.
#[unsafe(no_mangle)]
#[used]
static MPU_REGIONS: [[u32; 2]; 2] = [
    // The core reads ahead, and a read of external memory that is not there can hang it.
    region(0, 1 << 32, ONLY_EXTERNAL_MEMORY),
    region(D3_SRAM_BASE, SRAM4_SIZE, FULL_ACCESS | NORMAL_AND_UNCACHED),
];

const fn region(base: u32, size: u64, attributes: u32) -> [u32; 2] {
    let size = (size.ilog2() - 1) << 1;
    [base, attributes | MPU_RASR_XN_MSK | MPU_RASR_S_MSK | size | MPU_RASR_ENABLE_MSK]
}

/// # Safety
/// The caches must be off.
pub unsafe fn enable() {
    // SAFETY: the caller's promise. The regions forbid nothing that this image uses.
    unsafe {
        let mut core = cortex_m::Peripherals::steal();
        for (number, [base, attributes]) in (0..).zip(MPU_REGIONS) {
            core.MPU.rnr.write(number);
            core.MPU.rbar.write(base);
            core.MPU.rasr.write(attributes);
        }
        core.MPU.ctrl.write(MPU_CTRL_ENABLE_MSK | MPU_CTRL_PRIVDEFENA_MSK);
        dsb();
        isb();
        core.SCB.enable_icache();
        core.SCB.enable_dcache(&mut core.CPUID);
    }
}
