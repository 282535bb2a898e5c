//! The Cortex-M4's image. It is core 1.
#![no_std]
#![no_main]

use ipcscope_agent::Chip;
use stm32h755::{Board, HZ, PWR_CSR1, PWR_CSR1_ACTVOSRDY};

ipcscope_agent::agent!(static AGENT: app::Agent<1>);
app::handlers!(Board);

/// Waits for core 0 to set up the supply. cortex-m-rt calls it before it writes to RAM.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __pre_init() {
    core::arch::naked_asm!(
        "ldr r0, ={status}",
        "2: ldr r1, [r0]", "tst r1, #{ready}", "beq 2b",
        "bx lr",
        status = const PWR_CSR1, ready = const PWR_CSR1_ACTVOSRDY,
    )
}

#[cortex_m_rt::entry]
fn main() -> ! {
    stm32h755::wait_for_core0();
    // SAFETY: this runs once, on that chip, and core 0 has set up the runtime.
    app::filter(unsafe {
        app::start::<Board, _>(&AGENT, Chip::stm32h7(HZ), HZ, app::main_stack());
        app::join::<Board>()
    })
}
