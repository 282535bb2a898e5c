//! The Cortex-M7's image. It is core 0.
#![no_std]
#![no_main]

mod caches;
mod supply;

use ipcscope_agent::Chip;
use ipcscope_ports::Register;
use stm32h755::{Board, HZ};

ipcscope_agent::agent!(static AGENT: app::Agent<1>);
app::handlers!(Board);

#[cortex_m_rt::entry]
fn main() -> ! {
    const DBGMCU_CR: Register = Register(0x5c00_1004);
    const DBGMCU_CR_DBG_SLEEPD1: u32 = 1;
    const DBGMCU_CR_DBG_SLEEPD2: u32 = 1 << 3;
    // SAFETY: this runs once, on that chip, and core 1 is waiting.
    let runtime = unsafe {
        // Otherwise a probe cannot read through the port of a core that sleeps.
        DBGMCU_CR.set(DBGMCU_CR_DBG_SLEEPD1 | DBGMCU_CR_DBG_SLEEPD2);
        caches::enable();
        app::start::<Board, _>(&AGENT, Chip::stm32h7(HZ), HZ, app::main_stack());
        let runtime = app::init::<Board>();
        stm32h755::release_core1();
        runtime
    };
    app::sensor(runtime)
}
