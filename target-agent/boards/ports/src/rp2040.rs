//! The RP2040. Its only doorbell is the FIFO, which embassy-rp and pico-sdk keep for themselves.
//! So a core is rung by forcing the interrupt of an alarm that is never armed.

use core::marker::PhantomData;

use cortex_m::asm::{dsb, wfi};
use ipcscope_agent::Clock;
use ipcscope_runtime::{Board, Memory};

use crate::register::{Register, unmask};
use crate::{Place, Port};

const SIO_CPUID: Register = Register(0xd000_0000);
const TIMER_TIMERAWL: Register = Register(0x4005_4028);
const TIMER_INTE: Register = Register(0x4005_4038);
const TIMER_INTF: Register = Register(0x4005_403c);
// embassy-rp has alarm 0, and pico-sdk alarm 3.
const TIMER_IRQ_1: u16 = 1;
const TIMER_IRQ_2: u16 = 2;

/// It uses the timer's alarms 1 and 2, with their interrupts, and neither the FIFO nor a spinlock.
pub struct Rp2040<P>(PhantomData<P>);

/// An alarm's bit has the number of its interrupt.
fn alarm<P: Place>(core: u8) -> u32 {
    1 << Rp2040::<P>::DOORBELLS[usize::from(core) % 2]
}

// SAFETY: no RAM is cached, and SIO gives each core its own number.
unsafe impl<P: Place> Board for Rp2040<P> {
    const TICK_HZ: u32 = 1_000_000;

    #[inline(always)]
    fn memory() -> Memory {
        P::memory()
    }

    #[inline(always)]
    fn core() -> u8 {
        // SAFETY: reading it has no effect.
        unsafe { SIO_CPUID.read() as u8 }
    }

    fn ring(core: u8) {
        dsb();
        // SAFETY: it changes only the port's own bit.
        unsafe { TIMER_INTF.set_alias().write(alarm::<P>(core)) }
    }

    fn sleep() {
        wfi();
    }

    fn ticks() -> u32 {
        // SAFETY: reading it has no effect.
        unsafe { TIMER_TIMERAWL.read() }
    }
}

impl<P: Place> Port for Rp2040<P> {
    const DOORBELLS: [u16; 2] = [TIMER_IRQ_1, TIMER_IRQ_2];

    unsafe fn enable() {
        // SAFETY: the caller's promise.
        unsafe {
            Clock::rp2040();
            TIMER_INTE.set_alias().write(alarm::<P>(Self::core()));
        }
        unmask(Self::doorbell());
    }

    fn acknowledge() {
        // SAFETY: it changes only the port's own bit.
        unsafe {
            TIMER_INTF.clear_alias().write(alarm::<P>(Self::core()));
            // A message whose ring this clears must be seen by the next look, so wait for the bus.
            TIMER_INTF.read();
        }
        dsb();
    }
}
