//! QEMU's `mps2-an521`, on which code for the other ports can be run with no board.

use core::marker::PhantomData;

use cortex_m::asm::{dsb, wfi};
use ipcscope_runtime::{Board, Memory};

use crate::register::{Register, unmask};
use crate::{Place, Port};

const CPU_IDENTITY: Register = Register(0x5001_f000);
const FPGAIO_COUNTER: Register = Register(0x5030_2018);
const MHU0_SET: [Register; 2] = [Register(0x5000_3004), Register(0x5000_3014)];
const MHU0_CLEAR: [Register; 2] = [Register(0x5000_3008), Register(0x5000_3018)];
const MHU0_IRQ: u16 = 6;

/// It uses the first message handling unit.
pub struct An521<P>(PhantomData<P>);

// SAFETY: no RAM is cached, and each core reads its own number.
unsafe impl<P: Place> Board for An521<P> {
    const TICK_HZ: u32 = 20_000_000;

    #[inline(always)]
    fn memory() -> Memory {
        P::memory()
    }

    #[inline(always)]
    fn core() -> u8 {
        // SAFETY: reading it has no effect.
        unsafe { CPU_IDENTITY.read() as u8 & 1 }
    }

    fn ring(core: u8) {
        dsb();
        // SAFETY: the port's own unit.
        unsafe { MHU0_SET[usize::from(core) % 2].write(1) }
    }

    fn sleep() {
        wfi();
    }

    fn ticks() -> u32 {
        // SAFETY: reading it has no effect.
        unsafe { FPGAIO_COUNTER.read() }
    }

    /// The emulated cores take turns, and one that never yields starves the other.
    fn relax() {
        // SAFETY: a hint with no effect on this core.
        unsafe { core::arch::asm!("yield", options(nomem, nostack, preserves_flags)) }
    }
}

impl<P: Place> Port for An521<P> {
    const DOORBELLS: [u16; 2] = [MHU0_IRQ; 2];

    unsafe fn enable() {
        unmask(MHU0_IRQ);
    }

    fn acknowledge() {
        // SAFETY: the port's own unit.
        unsafe { MHU0_CLEAR[usize::from(Self::core())].write(1) };
        // A message whose ring this has just cleared must be seen by the next look.
        dsb();
    }
}
