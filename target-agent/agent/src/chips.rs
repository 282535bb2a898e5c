//! Ready configurations for some chips. Registers have the names that their vendors' headers use.
#![allow(unsafe_code)]

use crate::{Clock, ENABLED, masked};

/// What the agent needs of a chip, under any HAL or none.
///
/// ```ignore
/// // SAFETY: this is an RP2040, and each core does this once.
/// unsafe { AGENT.start(Chip::rp2040().config("sensor")) };
/// ```
///
/// Make it on each core, after the HAL has set up the clocks and its timers. All of these count up,
/// so they do not suit the `count-down` feature. Without the `enabled` feature they touch nothing.
#[derive(Clone, Copy, Debug)]
pub struct Chip {
    /// Gives the calling core's number.
    pub core_id: fn() -> u8,
    /// A counter that is running.
    pub clock: Clock,
}

impl Chip {
    /// For the calling core, in an image that is linked by cortex-m-rt or riscv-rt.
    #[cfg(target_os = "none")]
    #[inline(always)]
    pub fn config(self, name: &'static str) -> crate::Config {
        let Self { core_id, clock } = self;
        crate::Config { name, core_id, clock, image: crate::Image::linked() }
    }

    /// QEMU's `mps2-an521`, with the 20 MHz counter that both of its cores see.
    ///
    /// # Safety
    /// The code must be running on that board.
    #[inline]
    pub unsafe fn an521() -> Self {
        const CPU_IDENTITY: Register = Register(0x5001_f000);
        const FPGAIO_COUNTER: Register = Register(0x5030_2018);
        Self { core_id: || CPU_IDENTITY.read() as u8 & 1, clock: FPGAIO_COUNTER.shared(20_000_000) }
    }

    /// RISC-V harts that are numbered by mhartid, with the timer that they share. `mtime` is its
    /// address, which is 0xbff8 into a CLINT, and `hz` its rate.
    ///
    /// # Safety
    /// `mtime` must be readable as a word, and every hart's id below 16.
    #[cfg(target_arch = "riscv32")]
    #[inline]
    pub const unsafe fn riscv(mtime: usize, hz: u32) -> Self {
        let core_id = || {
            let hart: u32;
            // SAFETY: reading it has no effect.
            unsafe {
                core::arch::asm!("csrr {}, mhartid", out(reg) hart, options(pure, nomem, nostack))
            };
            hart as u8
        };
        Self { core_id, clock: Register(mtime).shared(hz) }
    }

    /// The RP2040, with its microsecond timer, which then keeps counting while a core is halted.
    ///
    /// # Safety
    /// The code must be running on that chip.
    #[inline]
    pub unsafe fn rp2040() -> Self {
        // SAFETY: the caller's promise.
        Self::with(rp_core_id, || unsafe { Clock::rp2040() })
    }

    /// The RP2350's Arm cores, with TIMER0, which then keeps counting while a core is halted.
    ///
    /// # Safety
    /// The code must be running on that chip, in the secure state.
    #[inline]
    pub unsafe fn rp2350() -> Self {
        // SAFETY: the caller's promise.
        Self::with(rp_core_id, || unsafe { Clock::rp2350() })
    }

    /// An STM32H745, H747, H755 or H757, whose Cortex-M7 is core 0. The first core to come starts
    /// TIM5 at a sixteenth of `timer_hz`, which is the clock of the APB1 timers.
    ///
    /// The agent's memory must still be kept out of the Cortex-M7's data cache.
    ///
    /// # Safety
    /// The code must be running on such a chip, and nothing else may set up TIM5.
    #[inline]
    pub unsafe fn stm32h7(timer_hz: u32) -> Self {
        const SCB_CPUID: Register = Register(0xe000_ed00);
        const CORTEX_M7: u32 = 0xc27;
        let core_id = || u8::from(SCB_CPUID.read() >> 4 & 0xfff != CORTEX_M7);
        // SAFETY: the caller's promise.
        Self::with(core_id, || unsafe { Clock::stm32h7(timer_hz) })
    }

    /// Any core that has a cycle counter, and runs at `hz`. A Cortex-M0, M0+ or M23 has none.
    ///
    /// It stops while the core is halted, and on many chips while the core sleeps. So prefer a timer.
    ///
    /// # Safety
    /// The core must have a DWT unit.
    #[cfg(any(thumb2, not(target_os = "none")))]
    #[inline]
    pub unsafe fn cycle_counter(hz: u32, core_id: fn() -> u8) -> Self {
        const DCB_DEMCR: Register = Register(0xe000_edfc);
        const DCB_DEMCR_TRCENA: u32 = 1 << 24;
        const DWT_CTRL: Register = Register(0xe000_1000);
        const DWT_CTRL_CYCCNTENA: u32 = 1;
        const DWT_CYCCNT: Register = Register(0xe000_1004);
        const DWT_LAR: Register = Register(0xe000_1fb0);
        const UNLOCK: u32 = 0xc5ac_ce55;
        Self::with(core_id, || {
            DCB_DEMCR.write(DCB_DEMCR.read() | DCB_DEMCR_TRCENA);
            // A Cortex-M7 ignores writes to its DWT until this.
            DWT_LAR.write(UNLOCK);
            DWT_CTRL.write(DWT_CTRL.read() | DWT_CTRL_CYCCNTENA);
            Clock { shared: false, ..DWT_CYCCNT.shared(hz) }
        })
    }

    #[inline(always)]
    fn with(core_id: fn() -> u8, start_clock: impl FnOnce() -> Clock) -> Self {
        const NEVER_READ: Clock = Register(0).shared(1);
        Self { core_id, clock: if ENABLED { start_clock() } else { NEVER_READ } }
    }
}

fn rp_core_id() -> u8 {
    const SIO_CPUID: Register = Register(0xd000_0000);
    SIO_CPUID.read() as u8
}

/// Each of these starts the timer of the [`Chip`] of the same name, for firmware that needs it with
/// tracing off too. A timer that is running carries on undisturbed.
impl Clock {
    /// The RP2040's timer.
    ///
    /// # Safety
    /// As for [`Chip::rp2040`].
    #[inline]
    pub unsafe fn rp2040() -> Self {
        const RESETS_BASE: usize = 0x4000_c000;
        const RESETS_RESET_TIMER_BITS: u32 = 1 << 21;
        const TIMER_BASE: usize = 0x4005_4000;
        Self::rp(RESETS_BASE, RESETS_RESET_TIMER_BITS, TIMER_BASE)
    }

    /// The RP2350's TIMER0.
    ///
    /// # Safety
    /// As for [`Chip::rp2350`].
    #[inline]
    pub unsafe fn rp2350() -> Self {
        const RESETS_BASE: usize = 0x4002_0000;
        const RESETS_RESET_TIMER0_BITS: u32 = 1 << 23;
        const TIMER0_BASE: usize = 0x400b_0000;
        Self::rp(RESETS_BASE, RESETS_RESET_TIMER0_BITS, TIMER0_BASE)
    }

    /// The timer's ticks are left to whatever set up the clocks, which knows the crystal.
    #[inline]
    fn rp(resets: usize, timer_bit: u32, timer: usize) -> Self {
        const REG_ALIAS_CLR_BITS: usize = 0x3000;
        const RESETS_RESET_DONE_OFFSET: usize = 0x08;
        const TIMER_TIMERAWL_OFFSET: usize = 0x28;
        const TIMER_DBGPAUSE_OFFSET: usize = 0x2c;
        // rp-hal leaves the timer in reset until the firmware asks for it.
        Register(resets + REG_ALIAS_CLR_BITS).write(timer_bit);
        while Register(resets + RESETS_RESET_DONE_OFFSET).read() & timer_bit == 0 {}
        Register(timer + TIMER_DBGPAUSE_OFFSET).write(0);
        // Unlike TIMELR, this latches nothing, so both cores can read it.
        Register(timer + TIMER_TIMERAWL_OFFSET).shared(1_000_000)
    }

    /// The STM32H7's TIM5.
    ///
    /// # Safety
    /// As for [`Chip::stm32h7`].
    #[inline]
    pub unsafe fn stm32h7(timer_hz: u32) -> Self {
        /// So that it wraps in minutes, and not while someone looks at a halted core.
        const DIVIDER: u32 = 16;
        const RCC_APB1LENR: Register = Register(0x5802_44e8);
        const RCC_APB1LENR_TIM5EN: u32 = 1 << 3;
        const DBGMCU_APB1LFZ1: Register = Register(0x5c00_103c);
        const DBGMCU_APB1LFZ2: Register = Register(0x5c00_1040);
        const DBGMCU_APB1LFZ1_DBG_TIM5: u32 = 1 << 3;
        const TIM5_CR1: Register = Register(0x4000_0c00);
        const TIM5_EGR: Register = Register(0x4000_0c14);
        const TIM5_CNT: Register = Register(0x4000_0c24);
        const TIM5_PSC: Register = Register(0x4000_0c28);
        const TIM5_ARR: Register = Register(0x4000_0c2c);
        const TIM_CR1_CEN: u32 = 1;
        const TIM_EGR_UG: u32 = 1;
        // If both cores find it stopped, both start it alike before either has read it.
        masked(|| {
            // Each core has its own enable bits here, which hold while the other core stops.
            RCC_APB1LENR.write(RCC_APB1LENR.read() | RCC_APB1LENR_TIM5EN);
            // The clock arrives a little after the write.
            RCC_APB1LENR.read();
            // A reset does not undo what an earlier debugger has set in these.
            for freeze in [DBGMCU_APB1LFZ1, DBGMCU_APB1LFZ2] {
                freeze.write(freeze.read() & !DBGMCU_APB1LFZ1_DBG_TIM5);
            }
            if TIM5_CR1.read() & TIM_CR1_CEN == 0 {
                TIM5_PSC.write(DIVIDER - 1);
                TIM5_ARR.write(u32::MAX);
                TIM5_EGR.write(TIM_EGR_UG);
                TIM5_CR1.write(TIM_CR1_CEN);
            }
        });
        TIM5_CNT.shared(timer_hz / DIVIDER)
    }
}

/// Used only on behalf of a caller who has promised that this is the chip.
#[derive(Clone, Copy)]
struct Register(usize);

impl Register {
    #[inline(always)]
    fn read(self) -> u32 {
        // SAFETY: a register of this chip, which reading does not change.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    #[inline(always)]
    fn write(self, value: u32) {
        // SAFETY: a register of this chip, which controls no memory.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }

    #[inline(always)]
    const fn shared(self, hz: u32) -> Clock {
        Clock { counter: self.0 as *const u32, hz, bits: 32, shared: true }
    }
}
