//! What the two images of a NUCLEO-H755ZI-Q agree on. Built, but not run on silicon.
//!
//! Both cores boot at once, so the Cortex-M4 waits twice: for the supply before it touches RAM, and
//! then for the runtime. Registers have the names that ST's headers use.
#![no_std]

use ipcscope_ports::Register;

/// The runtime's port.
pub type Board = ipcscope_ports::Stm32h755<app::SharedRam, HZ>;

/// Both cores and every bus stay on the internal oscillator, as a reset leaves them.
pub const HZ: u32 = 64_000_000;

/// The address of the register that says whether the supply is ready.
pub const PWR_CSR1: usize = 0x5802_4804;
/// Until this bit is set, RAM must not be written.
pub const PWR_CSR1_ACTVOSRDY: u32 = 1 << 13;

/// Core 0 holds this semaphore once the runtime is ready. A flag in RAM would outlast a reset, and
/// a notification would be missed by a core that is late.
const READY: usize = 29;

/// Lets core 1 go on.
///
/// # Safety
/// Core 0 must have set up the runtime.
pub unsafe fn release_core1() {
    const HSEM_RLR: usize = 0x5802_6480;
    const RCC_GCR: Register = Register(0x5802_44a0);
    const RCC_GCR_BOOT_C2: u32 = 1 << 3;
    cortex_m::asm::dsb();
    // SAFETY: the port has enabled HSEM, and nothing else uses this semaphore.
    unsafe {
        Register(HSEM_RLR + 4 * READY).read();
        // In case the option bytes hold core 1 in reset.
        RCC_GCR.set(RCC_GCR_BOOT_C2);
    }
}

/// Returns once core 0 has called [`release_core1`].
pub fn wait_for_core0() {
    const RCC_AHB4ENR: Register = Register(0x5802_44e0);
    const RCC_AHB4ENR_HSEMEN: u32 = 1 << 25;
    const HSEM_R: usize = 0x5802_6400;
    const HSEM_R_LOCK: u32 = 1 << 31;
    // SAFETY: each core has its own enable bits, and reading this register takes no semaphore.
    unsafe {
        RCC_AHB4ENR.set(RCC_AHB4ENR_HSEMEN);
        Register(HSEM_R + 4 * READY).wait_for(HSEM_R_LOCK);
    }
    cortex_m::asm::dsb();
}
