//! Core 1 waits in the boot ROM until core 0 tells it, through the FIFO, what to run.

use cortex_m::asm::{dsb, sev};
use ipcscope_ports::Register;

use crate::Map;

const SIO_FIFO_ST: Register = Register(0xd000_0050);
const SIO_FIFO_WR: Register = Register(0xd000_0054);
const SIO_FIFO_RD: Register = Register(0xd000_0058);
const SIO_FIFO_ST_VLD_BITS: u32 = 1;
const SIO_FIFO_ST_RDY_BITS: u32 = 1 << 1;

/// Sends core 1 back to the boot ROM. A reset that core 0 asks for leaves core 1 running, and the
/// runtime must not be set up under it.
///
/// # Safety
/// `map` must be this chip's, and the caller core 0.
pub unsafe fn reset_core1(map: &Map) {
    const PSM_FRCE_OFF_OFFSET: usize = 0x04;
    let (off, core1) = (Register(map.psm_base + PSM_FRCE_OFF_OFFSET), map.psm_frce_off_proc1_bits);
    // SAFETY: the caller's promise.
    unsafe {
        off.set_alias().write(core1);
        off.wait_for(core1);
        off.clear_alias().write(core1);
    }
}

/// Has core 1 run `main` with core 0's vector table. The FIFO is free again afterwards.
///
/// # Safety
/// Core 1 must be in the boot ROM, and `stack` RAM that nothing else uses.
pub unsafe fn launch_core1(main: extern "C" fn() -> !, stack: *mut [u8]) {
    const SCB_VTOR: Register = Register(0xe000_ed08);
    // SAFETY: reading it has no effect.
    let vectors = unsafe { SCB_VTOR.read() };
    let top = stack.addr() + stack.len();
    let words = [0, 0, 1, vectors, top as u32, main as usize as u32];
    dsb();
    // The ROM echoes each word. Any other answer means that it has lost its place.
    // SAFETY: the caller's promise.
    while !words.into_iter().all(|word| unsafe { exchange(word) } == word) {}
}

unsafe fn exchange(word: u32) -> u32 {
    // SAFETY: promised to `launch_core1`.
    unsafe {
        if word == 0 {
            while SIO_FIFO_ST.read() & SIO_FIFO_ST_VLD_BITS != 0 {
                SIO_FIFO_RD.read();
            }
            // Core 1 may be asleep, waiting for that room.
            sev();
        }
        SIO_FIFO_ST.wait_for(SIO_FIFO_ST_RDY_BITS);
        SIO_FIFO_WR.write(word);
        sev();
        SIO_FIFO_ST.wait_for(SIO_FIFO_ST_VLD_BITS);
        SIO_FIFO_RD.read()
    }
}
