//! The RP2350's Arm cores, in the secure state.

use core::marker::PhantomData;

use cortex_m::asm::{dsb, wfi};
use ipcscope_agent::Clock;
use ipcscope_runtime::{Board, Memory};

use crate::register::{Register, unmask};
use crate::{Place, Port};

const SIO_CPUID: Register = Register(0xd000_0000);
const SIO_DOORBELL_OUT_SET: Register = Register(0xd000_0180);
const SIO_DOORBELL_IN_SET: Register = Register(0xd000_0188);
const SIO_DOORBELL_IN_CLR: Register = Register(0xd000_018c);
const TIMER0_TIMERAWL: Register = Register(0x400b_0028);
const SIO_IRQ_BELL: u16 = 26;

/// The first of the eight, since pico-sdk gives them out from the last.
const BELL: u32 = 1;

/// It uses doorbell 0 with its interrupt, and neither the FIFO, a spinlock nor an exclusive access.
pub struct Rp2350<P>(PhantomData<P>);

// SAFETY: no SRAM is cached, and SIO gives each core its own number.
unsafe impl<P: Place> Board for Rp2350<P> {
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
        let bells = if core == Self::core() { SIO_DOORBELL_IN_SET } else { SIO_DOORBELL_OUT_SET };
        dsb();
        // SAFETY: it changes only the port's own bit.
        unsafe { bells.write(BELL) }
    }

    fn sleep() {
        wfi();
    }

    fn ticks() -> u32 {
        // SAFETY: reading it has no effect.
        unsafe { TIMER0_TIMERAWL.read() }
    }
}

impl<P: Place> Port for Rp2350<P> {
    const DOORBELLS: [u16; 2] = [SIO_IRQ_BELL; 2];

    unsafe fn enable() {
        // SAFETY: the caller's promise.
        unsafe { Clock::rp2350() };
        unmask(SIO_IRQ_BELL);
    }

    fn acknowledge() {
        // SAFETY: it changes only the port's own bit.
        unsafe { SIO_DOORBELL_IN_CLR.write(BELL) };
        // A message whose ring this has just cleared must be seen by the next look.
        dsb();
    }
}
