//! Both cores of the emulated board, in one image.
#![no_std]
#![no_main]

use ipcscope_agent::Chip;
use ipcscope_ports::Register;

type Board = ipcscope_ports::An521<app::SharedRam>;

ipcscope_agent::agent!(static AGENT: app::Agent<2>);
app::handlers!(Board);

const HZ: u32 = 20_000_000;
const SCB_VTOR: Register = Register(0xe000_ed08);
const INITSVTOR1: Register = Register(0x5002_1114);
const CPUWAIT: Register = Register(0x5002_1118);

/// The start of a vector table: the stack pointer and the reset handler. Then core 0's table.
#[repr(C, align(128))]
struct BootVectors([usize; 3]);

static mut CORE1_BOOT: BootVectors = BootVectors([0; 3]);

#[cortex_m_rt::entry]
fn main() -> ! {
    // SAFETY: this is core 0 of that board, just after a reset, which has stopped core 1.
    let runtime = unsafe {
        app::start::<Board, _>(&AGENT, Chip::an521(), HZ, app::main_stack());
        let runtime = app::init::<Board>();
        let top = app::core1_stack().addr() + app::core1_stack().len();
        CORE1_BOOT = BootVectors([top, core1 as *const () as usize, SCB_VTOR.read() as usize]);
        INITSVTOR1.write(&raw const CORE1_BOOT as u32);
        cortex_m::asm::dsb();
        CPUWAIT.write(0);
        runtime
    };
    app::sensor(runtime)
}

extern "C" fn core1() -> ! {
    // SAFETY: core 0 starts this once, on that stack, after it has set up the runtime.
    app::filter(unsafe {
        SCB_VTOR.write(CORE1_BOOT.0[2] as u32);
        app::start::<Board, _>(&AGENT, Chip::an521(), HZ, app::core1_stack());
        app::join::<Board>()
    })
}
