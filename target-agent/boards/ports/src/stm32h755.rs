//! The STM32H745, H747, H755 and H757. A core is rung by the release of a hardware semaphore.

use core::marker::PhantomData;

use cortex_m::asm::{dsb, wfi};
use ipcscope_agent::Clock;
use ipcscope_runtime::{Board, Memory};

use crate::register::{Register, pend, unmask};
use crate::{Place, Port};

const SCB_CPUID: Register = Register(0xe000_ed00);
const CORTEX_M7: u32 = 0xc27;
const TIM5_CNT: Register = Register(0x4000_0c24);
const RCC_AHB4ENR: Register = Register(0x5802_44e0);
const RCC_AHB4ENR_HSEMEN: u32 = 1 << 25;
const HSEM_R: usize = 0x5802_6400;
const HSEM_RLR: usize = 0x5802_6480;
const HSEM_C1IER: Register = Register(0x5802_6500);
const HSEM_C1ICR: Register = Register(0x5802_6504);
const HSEM_C2IER: Register = Register(0x5802_6510);
const HSEM_C2ICR: Register = Register(0x5802_6514);
const HSEM_CR_COREID_CPU1: u32 = 3 << 8;
const HSEM_CR_COREID_CPU2: u32 = 1 << 8;
const HSEM1_IRQN: u16 = 125;
const HSEM2_IRQN: u16 = 126;

/// One core's part of HSEM.
struct Side {
    /// The semaphore that it listens to, and that only the other core takes.
    bell: usize,
    id: u32,
    enable: Register,
    clear: Register,
}

/// ST's start-up code and its OpenAMP use the lowest semaphores.
const SIDES: [Side; 2] = [
    Side { bell: 30, id: HSEM_CR_COREID_CPU1, enable: HSEM_C1IER, clear: HSEM_C1ICR },
    Side { bell: 31, id: HSEM_CR_COREID_CPU2, enable: HSEM_C2IER, clear: HSEM_C2ICR },
];

fn side(core: u8) -> &'static Side {
    &SIDES[usize::from(core) % 2]
}

/// It uses TIM5, and semaphores 30 and 31 with HSEM's interrupts. The Cortex-M7 is core 0.
///
/// `TIMER_HZ` is the clock of the APB1 timers. `P` must be outside the Cortex-M7's data cache.
pub struct Stm32h755<P, const TIMER_HZ: u32>(PhantomData<P>);

// SAFETY: `P` vouches for the memory, and the cores are of different kinds.
unsafe impl<P: Place, const TIMER_HZ: u32> Board for Stm32h755<P, TIMER_HZ> {
    /// As [`Clock::stm32h7`] divides it.
    const TICK_HZ: u32 = TIMER_HZ / 16;

    #[inline(always)]
    fn memory() -> Memory {
        P::memory()
    }

    #[inline(always)]
    fn core() -> u8 {
        // SAFETY: reading it has no effect.
        u8::from(unsafe { SCB_CPUID.read() } >> 4 & 0xfff != CORTEX_M7)
    }

    fn ring(core: u8) {
        dsb();
        if core == Self::core() {
            return pend(Self::doorbell());
        }
        let offset = 4 * side(core).bell;
        // SAFETY: the port's own semaphore. If an interrupt rings between the two, its release
        // stands for this one too.
        unsafe {
            Register(HSEM_RLR + offset).read();
            Register(HSEM_R + offset).write(side(Self::core()).id);
        }
    }

    fn sleep() {
        wfi();
    }

    fn ticks() -> u32 {
        // SAFETY: reading it has no effect.
        unsafe { TIM5_CNT.read() }
    }
}

impl<P: Place, const TIMER_HZ: u32> Port for Stm32h755<P, TIMER_HZ> {
    const DOORBELLS: [u16; 2] = [HSEM1_IRQN, HSEM2_IRQN];

    unsafe fn enable() {
        let own = side(Self::core());
        // SAFETY: the caller's promise. Each core has its own of both registers.
        unsafe {
            Clock::stm32h7(TIMER_HZ);
            RCC_AHB4ENR.set(RCC_AHB4ENR_HSEMEN);
            own.enable.set(1 << own.bell);
        }
        unmask(Self::doorbell());
    }

    fn acknowledge() {
        let own = side(Self::core());
        // SAFETY: it changes only the port's own bit.
        unsafe {
            own.clear.write(1 << own.bell);
            // A message whose ring this clears must be seen by the next look, so wait for the bus.
            own.enable.read();
        }
        dsb();
    }
}
