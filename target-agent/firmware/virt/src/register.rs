//! The CLINT, and a hart's own registers.
#![allow(unsafe_code)]

use core::arch::asm;

use ipcscope_agent::Chip;

use crate::time::HZ;

const MSIP: usize = 0x0200_0000;
const MTIMECMP: usize = 0x0200_4000;
const MTIME: usize = 0x0200_bff8;

// SAFETY: this board has that timer, and four harts.
pub(crate) const CHIP: Chip = unsafe { Chip::riscv(MTIME, HZ) };

// Codes of interrupts, and so bits of mie and mip.
pub(crate) const SUPERVISOR_SOFTWARE: u32 = 1;
pub(crate) const SOFTWARE: u32 = 3;
pub(crate) const TIMER: u32 = 7;

/// The low word of the timer that all harts see.
pub(crate) fn counter() -> u32 {
    read(MTIME)
}

/// Has the timer interrupt `hart` at the next multiple of `period`.
pub(crate) fn set_alarm(hart: u8, period: u64) {
    let now = loop {
        let (high, low) = (read(MTIME + 4), counter());
        if read(MTIME + 4) == high {
            break u64::from(high) << 32 | u64::from(low);
        }
    };
    let (due, register) = ((now / period + 1) * period, MTIMECMP + 8 * usize::from(hart));
    write(register + 4, (due >> 32) as u32);
    write(register, due as u32);
}

/// Raises or lowers the software interrupt of `hart`, in order with the caller's other accesses.
pub(crate) fn set_doorbell(hart: u8, is_raised: bool) {
    fence();
    write(MSIP + 4 * usize::from(hart), is_raised.into());
    fence();
}

pub(crate) fn is_doorbell_raised(hart: u8) -> bool {
    read(MSIP + 4 * usize::from(hart)) != 0
}

/// Lets only the interrupts with these bits end a `wfi`, or be taken.
pub(crate) fn enable_only(bits: u32) {
    // SAFETY: it controls no memory.
    unsafe { asm!("csrw mie, {}", in(reg) bits, options(nostack)) }
}

/// Sleeps until an enabled interrupt is pending, whether or not they are masked.
pub(crate) fn wfi() {
    // SAFETY: it only waits.
    unsafe { asm!("wfi", options(nostack)) }
}

/// Unlike Rust's own fences, it orders devices' registers too.
fn fence() {
    // SAFETY: it only orders accesses.
    unsafe { asm!("fence iorw, iorw", options(nostack)) }
}

fn read(register: usize) -> u32 {
    // SAFETY: a register of the CLINT, which any hart may use at any time.
    unsafe { (register as *const u32).read_volatile() }
}

fn write(register: usize, value: u32) {
    // SAFETY: as for `read`.
    unsafe { (register as *mut u32).write_volatile(value) }
}
