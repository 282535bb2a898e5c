//! Both Arm cores of a Raspberry Pi Pico 2, in one image. Built, but not run on silicon.
#![no_std]
#![no_main]

use ipcscope_agent::Chip;
use ipcscope_ports::Register;
use rp_boot::{CRYSTAL_MHZ, HZ, Map};

type Board = ipcscope_ports::Rp2350<app::SharedRam>;

ipcscope_agent::agent!(static AGENT: app::Agent<2>);
app::handlers!(Board);

const MAP: Map = Map {
    clocks_base: 0x4001_0000,
    pll_sys_base: 0x4005_0000,
    psm_base: 0x4001_8000,
    resets_base: 0x4002_0000,
    xosc_base: 0x4004_8000,
    clocks_clk_sys_div_int_lsb: 16,
    psm_frce_off_proc1_bits: 1 << 24,
    resets_reset_pll_sys_bits: 1 << 14,
};

/// The least that the boot ROM accepts: one block, whose one item says what the image is.
#[used]
#[unsafe(link_section = ".image_def")]
static IMAGE_DEF: [u32; 5] = {
    const PICOBIN_BLOCK_MARKER_START: u32 = 0xffff_ded3;
    const PICOBIN_BLOCK_ITEM_1BS_IMAGE_TYPE: u32 = 0x42;
    const PICOBIN_BLOCK_ITEM_2BS_LAST: u32 = 0xff;
    const PICOBIN_BLOCK_MARKER_END: u32 = 0xab12_3579;
    const SECURE_ARM_EXECUTABLE_FOR_RP2350: u32 = 0x1021;
    const ONE_WORD: u32 = 1 << 8;
    const NEXT_BLOCK_IS_THIS: u32 = 0;
    [
        PICOBIN_BLOCK_MARKER_START,
        PICOBIN_BLOCK_ITEM_1BS_IMAGE_TYPE | ONE_WORD | SECURE_ARM_EXECUTABLE_FOR_RP2350 << 16,
        PICOBIN_BLOCK_ITEM_2BS_LAST | ONE_WORD,
        NEXT_BLOCK_IS_THIS,
        PICOBIN_BLOCK_MARKER_END,
    ]
};

#[cortex_m_rt::entry]
fn main() -> ! {
    const TICKS_TIMER0_CTRL: Register = Register(0x4010_8018);
    const TICKS_TIMER0_CYCLES: Register = Register(0x4010_801c);
    const TICKS_TIMER0_CTRL_ENABLE_BITS: u32 = 1;
    // SAFETY: this is core 0 of an RP2350, just after a reset.
    let runtime = unsafe {
        rp_boot::reset_core1(&MAP);
        rp_boot::start_clocks(&MAP);
        // The timer counts the ticks of a generator of its own, which must be stopped to be set.
        TICKS_TIMER0_CTRL.write(0);
        TICKS_TIMER0_CYCLES.write(CRYSTAL_MHZ);
        TICKS_TIMER0_CTRL.write(TICKS_TIMER0_CTRL_ENABLE_BITS);
        start(app::main_stack());
        let runtime = app::init::<Board>();
        rp_boot::launch_core1(core1, app::core1_stack());
        runtime
    };
    app::sensor(runtime)
}

extern "C" fn core1() -> ! {
    // SAFETY: core 0 starts this once, on that stack, after it has set up the runtime.
    app::filter(unsafe {
        start(app::core1_stack());
        app::join::<Board>()
    })
}

/// # Safety
/// As for [`app::start`].
unsafe fn start(stack: *mut [u8]) {
    const M33_ACTLR: Register = Register(0xe000_e008);
    const M33_ACTLR_EXTEXCLALL_BITS: u32 = 1 << 29;
    // SAFETY: the caller's promise.
    unsafe {
        // Without this, an atomic read-modify-write is not atomic to the other core. The agent and
        // the runtime have none, but your code may.
        M33_ACTLR.set(M33_ACTLR_EXTEXCLALL_BITS);
        app::start::<Board, _>(&AGENT, Chip::rp2350(), HZ, stack);
    }
}
