//! Reaching a chip's registers with no peripheral access crate.

/// The address of a 32-bit register.
///
/// For every method, the chip must have that register, and the access must not break what other
/// code relies on.
#[derive(Clone, Copy)]
pub struct Register(pub usize);

#[allow(clippy::missing_safety_doc, reason = "the type says it once")]
impl Register {
    /// Its value.
    #[inline(always)]
    pub unsafe fn read(self) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    /// Replaces its value.
    #[inline(always)]
    pub unsafe fn write(self, value: u32) {
        // SAFETY: the caller's promise.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }

    /// Sets `bits` by reading and writing, so the other core must not be changing it. It returns
    /// once the write has arrived.
    pub unsafe fn set(self, bits: u32) {
        // SAFETY: the caller's promise.
        ipcscope_agent::masked(|| unsafe {
            self.write(self.read() | bits);
            self.read();
        });
    }

    /// Waits until all of `bits` are set.
    pub unsafe fn wait_for(self, bits: u32) {
        // SAFETY: the caller's promise.
        while unsafe { self.read() } & bits != bits {}
    }

    /// On an RP chip, outside SIO: where a write sets bits of this register in one step.
    pub const fn set_alias(self) -> Self {
        const REG_ALIAS_SET_BITS: usize = 0x2000;
        Self(self.0 + REG_ALIAS_SET_BITS)
    }

    /// Likewise, where a write clears them.
    pub const fn clear_alias(self) -> Self {
        const REG_ALIAS_CLR_BITS: usize = 0x3000;
        Self(self.0 + REG_ALIAS_CLR_BITS)
    }
}

/// Enables one of the calling core's interrupts.
pub(crate) fn unmask(irq: u16) {
    const NVIC_ISER: usize = 0xe000_e100;
    write_bit(NVIC_ISER, irq);
}

/// Raises one of the calling core's interrupts.
pub(crate) fn pend(irq: u16) {
    const NVIC_ISPR: usize = 0xe000_e200;
    write_bit(NVIC_ISPR, irq);
}

fn write_bit(first: usize, irq: u16) {
    // SAFETY: every Cortex-M has these, and the interrupt is the port's own.
    unsafe { Register(first + 4 * usize::from(irq / 32)).write(1 << (irq % 32)) }
}
