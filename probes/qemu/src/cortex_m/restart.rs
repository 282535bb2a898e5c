//! A reset of one core of the AN521, which QEMU lacks. The core is made to run code that does the same.

use super::registers::STUB_XPSR;
use crate::stub::Stub;
use crate::transfer::Fault;

/// INITSVTOR0, which the next core's follows: where its vectors are after a reset.
const BOOT_VECTORS: u32 = 0x5002_1110;
/// The last bytes of the memory for code.
const SCRATCH: u32 = 0x103F_FFC0;

const SYST_CSR: u32 = 0xE000_E010;
const NVIC_ICER: u32 = 0xE000_E180;
const ICSR: u32 = 0xE000_ED04;
const THUMB: u32 = 1 << 24;
const EXCEPTION: u64 = 0x1FF;

#[rustfmt::skip]
const CODE: [u16; 22] = [
    0xB672,                         // cpsid i
    0x6001,                         // str r1, [r0]: SysTick off
    0x6013, 0x6053, 0x6093, 0x60D3, // str r3, [r2, #0 to #12]: interrupts off
    0x07D8, 0x0980, 0x6020,         // r0 = PENDSTCLR; str r0, [r4]
    0x6065,                         // str r5, [r4, #4]: VTOR
    0xF381, 0x880A,                 // msr MSPLIM, r1
    0xF381, 0x8814,                 // msr CONTROL, r1
    0x682E, 0x686F,                 // ldr r6, [r5]; ldr r7, [r5, #4]
    0xF386, 0x8808,                 // msr MSP, r6
    0x469E,                         // mov lr, r3
    0xB662,                         // cpsie i
    0x4738, 0xBF00,                 // bx r7; nop
];

/// Says whether it could, which it cannot while the core is in a handler.
pub(crate) fn restart_an521_core(stub: &mut Stub, core: usize) -> Result<bool, Fault> {
    if stub.read_register(core, STUB_XPSR)? & EXCEPTION != 0 {
        return Ok(false);
    }
    let vectors = stub.read(core, BOOT_VECTORS + 4 * core as u32, 1)?[0];
    let word = |&[low, high]: &[u16; 2]| u32::from(high) << 16 | u32::from(low);
    stub.write(core, SCRATCH, &Vec::from_iter(CODE.as_chunks().0.iter().map(word)))?;
    let arguments = (0..).zip([SYST_CSR, 0, NVIC_ICER, u32::MAX, ICSR, vectors]);
    for (number, value) in arguments.chain([(STUB_XPSR, THUMB), (super::CORTEX_M.pc, SCRATCH)]) {
        stub.write_register(core, number, value)?;
    }
    Ok(true)
}
