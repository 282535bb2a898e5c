//! Firmware for the tests of RISC-V. Each hart counts its own timer's ticks, on each of which it
//! rings the next hart's doorbell, and counts the times that its own is rung.

#![no_std]
#![no_main]

use core::arch::{asm, global_asm};

#[allow(dead_code)]
mod layout;
use layout::*;

const DOORBELLS: u32 = 0x0200_0000;
const ALARMS: u32 = 0x0200_4000;
const TIME: u32 = 0x0200_BFF8;
const DOORBELL_PENDING: u32 = 1 << 3;
const ALARM_PENDING: u32 = 1 << 7;
/// A millisecond, at 10 MHz.
const PERIOD: u32 = 10_000;

global_asm!(
    ".section .start, \"ax\"",
    ".global reset",
    "reset:",
    "csrr a0, mhartid",
    "li sp, 0x80410000",
    "slli t0, a0, 12",
    "add sp, sp, t0",
    "la t0, 1f",
    "csrw mtvec, t0",
    "j main",
    // Counts a trap, and goes on four bytes later. Those who trap do not need t0 and t1.
    ".balign 4",
    "1: li t0, {traps}",
    "lw t1, (t0)",
    "addi t1, t1, 1",
    "sw t1, (t0)",
    "csrr t0, mepc",
    "addi t0, t0, 4",
    "csrw mepc, t0",
    "mret",
    traps = const TRAPS,
);

fn get(address: u32) -> u32 {
    unsafe { (address as *const u32).read_volatile() }
}

fn set(address: u32, value: u32) {
    unsafe { (address as *mut u32).write_volatile(value) }
}

fn count(address: u32) {
    set(address, get(address).wrapping_add(1));
}

fn take(address: u32) -> bool {
    let is_set = get(address) != 0;
    if is_set {
        set(address, 0);
    }
    is_set
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn tick(hart: usize) {
    count(ticks(hart));
}

#[unsafe(no_mangle)]
extern "C" fn main(hart: usize) -> ! {
    if hart == 0 {
        set(ECHO, get(SEED));
        count(BOOTS);
    }
    let doorbell = |hart: usize| DOORBELLS + 4 * (hart % HARTS) as u32;
    let alarm = ALARMS + 8 * hart as u32;
    // Masked interrupts still end a `wfi`, and need no handlers.
    unsafe { asm!("csrw mie, {}", in(reg) DOORBELL_PENDING | ALARM_PENDING) };
    set(alarm + 4, 0);
    set(alarm, 0);
    loop {
        let pending: u32;
        unsafe { asm!("wfi", "csrr {}, mip", out(reg) pending) };
        if pending & ALARM_PENDING != 0 {
            set(alarm, get(TIME) + PERIOD);
            tick(hart);
            set(doorbell(hart + 1), 1);
        }
        if take(doorbell(hart)) {
            count(rings(hart));
        }
        if hart == 2 && take(SEMIHOST) {
            unsafe {
                asm!(
                    ".option push",
                    ".option norvc",
                    "slli x0, x0, 0x1f",
                    "ebreak",
                    "srai x0, x0, 7",
                    ".option pop",
                    clobber_abi("C"),
                );
            }
        }
        if hart == 2 && take(EBREAK) {
            unsafe { asm!("c.ebreak", "c.nop", clobber_abi("C")) };
        }
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
