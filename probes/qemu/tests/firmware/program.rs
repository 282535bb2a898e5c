//! Firmware for the probe tests. Each core counts its own timer's ticks, and core 1 also counts
//! the times that core 0 rings its doorbell.

#![no_std]
#![no_main]

use core::arch::asm;

#[allow(dead_code)]
mod layout;
use layout::*;

const CORE_NUMBER: u32 = 0x5001_F000;
const CORE1_VECTORS: u32 = 0x5002_1114;
const CORE1_WAIT: u32 = 0x5002_1118;
const DOORBELL_STATUS: u32 = 0x5000_3010;
const DOORBELL_SET: u32 = 0x5000_3014;
const DOORBELL_CLEAR: u32 = 0x5000_3018;
const DOORBELL_IRQ: u32 = 1 << 6;
const NVIC_ENABLE: u32 = 0xE000_E100;
const NVIC_UNPEND: u32 = 0xE000_E280;
const SYSTICK: u32 = 0xE000_E010;
const ICSR: u32 = 0xE000_ED04;
const TICK_PENDING: u32 = 1 << 26;
const TICK_UNPEND: u32 = 1 << 25;

#[unsafe(link_section = ".vector_table")]
#[used]
static RESET: extern "C" fn() -> ! = reset;

fn get(address: u32) -> u32 {
    unsafe { (address as *const u32).read_volatile() }
}

fn set(address: u32, value: u32) {
    unsafe { (address as *mut u32).write_volatile(value) }
}

fn count(address: u32) {
    set(address, get(address).wrapping_add(1));
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn tick(core: usize) {
    count(TICKS[core & 1]);
}

#[unsafe(no_mangle)]
extern "C" fn reset() -> ! {
    // Masked interrupts still end a `wfi`, and need no handlers.
    unsafe { asm!("cpsid i") };
    let core = get(CORE_NUMBER) as usize & 1;
    if core == 0 {
        set(ECHO, get(SEED));
        count(BOOTS);
        set(CORE1_VECTORS, SECOND_IMAGE);
        set(CORE1_WAIT, 0);
    } else {
        set(NVIC_ENABLE, DOORBELL_IRQ);
    }
    // A tick a millisecond, at 20 MHz.
    set(SYSTICK + 4, 20_000 - 1);
    set(SYSTICK, 0b111);
    loop {
        unsafe { asm!("wfi") };
        if get(ICSR) & TICK_PENDING != 0 {
            set(ICSR, TICK_UNPEND);
            tick(core);
            if core == 0 {
                set(DOORBELL_SET, 1);
            }
        }
        if core == 1 && get(DOORBELL_STATUS) != 0 {
            set(DOORBELL_CLEAR, 1);
            count(RINGS);
        }
        set(NVIC_UNPEND, DOORBELL_IRQ);
        if core == 0 && get(SEMIHOST) != 0 {
            unsafe { asm!("bkpt 0xAB") };
        }
        if get(LOCK_UP) != 0 {
            unsafe { asm!("cpsid f", "udf #0") };
        }
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
