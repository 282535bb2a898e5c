//! Both cores of a Raspberry Pi Pico, in one image. Built, but not run on silicon.
#![no_std]
#![no_main]

use ipcscope_agent::Chip;
use ipcscope_ports::Register;
use rp_boot::{CRYSTAL_MHZ, HZ, Map};

type Board = ipcscope_ports::Rp2040<app::SharedRam>;

ipcscope_agent::agent!(static AGENT: app::Agent<2>);
app::handlers!(Board);

const MAP: Map = Map {
    clocks_base: 0x4000_8000,
    pll_sys_base: 0x4002_8000,
    psm_base: 0x4001_0000,
    resets_base: 0x4000_c000,
    xosc_base: 0x4002_4000,
    clocks_clk_sys_div_int_lsb: 8,
    psm_frce_off_proc1_bits: 1 << 16,
    resets_reset_pll_sys_bits: 1 << 12,
};

/// It suits any flash chip. `BOOT_LOADER_W25Q080` is faster on a Pico.
#[used]
#[unsafe(link_section = ".boot2")]
static BOOT2: [u8; 256] = rp2040_boot2::BOOT_LOADER_GENERIC_03H;

#[cortex_m_rt::entry]
fn main() -> ! {
    const WATCHDOG_TICK: Register = Register(0x4005_802c);
    const WATCHDOG_TICK_ENABLE_BITS: u32 = 1 << 9;
    // SAFETY: this is core 0 of an RP2040, just after a reset.
    let runtime = unsafe {
        rp_boot::reset_core1(&MAP);
        rp_boot::start_clocks(&MAP);
        // The timer counts the watchdog's ticks.
        WATCHDOG_TICK.write(WATCHDOG_TICK_ENABLE_BITS | CRYSTAL_MHZ);
        app::start::<Board, _>(&AGENT, Chip::rp2040(), HZ, app::main_stack());
        let runtime = app::init::<Board>();
        rp_boot::launch_core1(core1, app::core1_stack());
        runtime
    };
    app::sensor(runtime)
}

extern "C" fn core1() -> ! {
    // SAFETY: core 0 starts this once, on that stack, after it has set up the runtime.
    app::filter(unsafe {
        app::start::<Board, _>(&AGENT, Chip::rp2040(), HZ, app::core1_stack());
        app::join::<Board>()
    })
}
