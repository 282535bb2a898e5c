//! What the runtime needs from the hardware.
#![allow(unsafe_code)]

use crate::Memory;

/// A chip whose cores share memory and can wake each other.
///
/// # Safety
/// - [`Board::memory`] always gives the same [`Shared`](crate::Shared), which is at the same address
///   on every core, and is uncached or coherent.
/// - [`Board::core`] is constant on a core, and differs between cores.
/// - Masking interrupts stops all other users of the runtime on a core. So it runs privileged, and
///   never in a non-maskable interrupt.
pub unsafe trait Board: 'static {
    /// The rate of [`Board::ticks`].
    const TICK_HZ: u32;

    /// The state that the cores share.
    fn memory() -> Memory;

    /// The calling core's number, below the `CORES` of [`Shared`](crate::Shared).
    fn core() -> u8;

    /// Raises the doorbell interrupt of `core`, once earlier writes to memory are visible to it.
    /// The handler need only acknowledge it.
    fn ring(core: u8);

    /// Sleeps until an interrupt is pending, or returns at once if one is, as `wfi` does. It is
    /// called with interrupts masked. A timeout is noticed at the first interrupt after it.
    fn sleep();

    /// A counter that counts up and wraps at 32 bits.
    fn ticks() -> u32;

    /// Called in each round of a polling loop.
    fn relax() {
        core::hint::spin_loop();
    }
}
