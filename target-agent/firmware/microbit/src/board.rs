//! The counter and the tick.

use core::sync::atomic::{AtomicU32, Ordering};

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use ipcscope_agent::Clock;

const TIMER_START: usize = 0x4000_8000;
const TIMER_STOP: usize = 0x4000_8004;
const TIMER_COMPARED: usize = 0x4000_8140;
const TIMER_SHORTCUTS: usize = 0x4000_8200;
const TIMER_INTERRUPTS_ON: usize = 0x4000_8304;
const TIMER_PRESCALER: usize = 0x4000_8510;
const TIMER_COMPARE: usize = 0x4000_8540;
const NVIC_ENABLE: usize = 0xE000_E100;
const NVIC_DISABLE: usize = 0xE000_E180;
const TIMER_IRQ: u32 = 8;

static TICKS: AtomicU32 = AtomicU32::new(0);

fn write(register: usize, value: u32) {
    // SAFETY: each of the constants above is a register that only this module uses.
    unsafe { (register as *mut u32).write_volatile(value) }
}

/// The nRF51's timers have no counter that a plain load reads. QEMU gives the core a SysTick, which
/// the real chip lacks.
pub fn start_clock() -> Clock {
    // SAFETY: nothing else uses SysTick.
    let mut systick = unsafe { cortex_m::Peripherals::steal() }.SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(0xFF_FFFF);
    systick.clear_current();
    systick.enable_counter();
    while SYST::get_current() == 0 {}
    let counter = core::ptr::from_ref(&systick.cvr).cast();
    Clock { counter, hz: 16_000_000, bits: 24, shared: true }
}

/// Has the timer interrupt each millisecond.
pub fn start_tick() {
    const TO_1_MHZ: u32 = 4;
    const CLEAR_ON_COMPARE: u32 = 1;
    const ON_COMPARE: u32 = 1 << 16;
    write(TIMER_PRESCALER, TO_1_MHZ);
    write(TIMER_COMPARE, 1000);
    write(TIMER_SHORTCUTS, CLEAR_ON_COMPARE);
    write(TIMER_INTERRUPTS_ON, ON_COMPARE);
    write(NVIC_ENABLE, 1 << TIMER_IRQ);
    write(TIMER_START, 1);
}

/// Acknowledges the interrupt, and gives how many came before.
pub fn take_tick() -> u32 {
    write(TIMER_COMPARED, 0);
    // A Cortex-M0 has no atomic addition, and only the handler comes here.
    let ticks = TICKS.load(Ordering::Relaxed);
    TICKS.store(ticks.wrapping_add(1), Ordering::Relaxed);
    ticks
}

pub fn stop() -> ! {
    write(TIMER_STOP, 1);
    write(NVIC_DISABLE, 1 << TIMER_IRQ);
    loop {
        cortex_m::asm::wfi();
    }
}
