//! What the runtime needs from the hardware.
#![allow(unsafe_code)]

use core::marker::PhantomData;

use crate::heap::{CLEANS, INVALIDATIONS};
use crate::{Error, MAX_CORES, Memory};

/// A chip whose cores share memory and can wake each other. What has a default is optional.
///
/// # Safety
/// - [`Board::memory`] always gives the same [`Shared`](crate::Shared), which is at the same address
///   on every core, and is uncached or coherent.
/// - [`Board::core`] is constant on a core, and differs between cores. An image's boards agree on it.
/// - Masking interrupts stops all other users of the runtime on a core. So it runs privileged, and
///   never in a non-maskable interrupt.
/// - Each method does what it says, and every image has the same constants.
pub unsafe trait Board: 'static {
    /// The rate of [`Board::ticks`].
    const TICK_HZ: u32;

    /// The lines of [`Board::ring_line`], which are numbered from 1.
    const INTERRUPTS: u8 = 0;

    /// The locks of [`Board::try_lock`]. With none, semaphores use loads and stores.
    const LOCKS: u8 = 0;

    /// The most accumulated channels. Each has a timer that its reader looks at.
    const ACCUMULATORS: u8 = u8::MAX;

    /// The size of a cache line, if [the buffers](Memory::with_buffers) are cached.
    const CACHE_LINE: usize = 0;

    /// The state that the cores share.
    fn memory() -> Memory;

    /// The calling core's number, below the `CORES` of [`Shared`](crate::Shared).
    fn core() -> u8;

    /// Raises the doorbell interrupt of `core`, once earlier writes to memory are visible to it.
    ///
    /// For blocking gets, the handler need only acknowledge it. For callbacks, futures and trap
    /// broadcasts it then calls [`Runtime::on_doorbell`](crate::Runtime::on_doorbell) with line 0.
    /// Those, ports and calls may also ring the calling core.
    fn ring(core: u8);

    /// As [`Board::ring`], with an interrupt that one channel has to itself.
    fn ring_line(core: u8, _line: u8) {
        Self::ring(core);
    }

    /// Sleeps until an interrupt is pending, or returns at once if one is, as `wfi` does. It is
    /// called with interrupts masked. A timeout is noticed at the first interrupt after it.
    fn sleep();

    /// A counter that counts up and wraps at 32 bits. Each core may have its own.
    fn ticks() -> u32;

    /// Called in each round of a polling loop.
    fn relax() {
        core::hint::spin_loop();
    }

    /// Takes a hardware lock if it is free. It acquires what its last holder wrote.
    fn try_lock(_lock: u8) -> bool {
        false
    }

    /// Releases a lock that the calling core holds, and what it has written.
    fn unlock(_lock: u8) {}

    /// Copies with the DMA engine, and returns when that is done. Any core or interrupt may call
    /// it. Without an engine, the core does the copying.
    ///
    /// # Safety
    /// As for [`core::ptr::copy_nonoverlapping`]. Both ranges are in the pools' buffers.
    unsafe fn copy(from: *const u8, to: *mut u8, len: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(from, len) };
        Self::clean(core::ptr::slice_from_raw_parts(to, len));
        Ok(())
    }

    /// Writes back the calling core's cache lines that hold any of `bytes`.
    fn clean(_bytes: *const [u8]) {
        CLEANS.lack::<Self>();
    }

    /// Drops the calling core's cache lines that hold any of `bytes`.
    ///
    /// # Safety
    /// The caller must own those lines, and have no reference into them.
    unsafe fn invalidate(_bytes: *mut [u8]) {
        INVALIDATIONS.lack::<Self>();
    }
}

/// Line 0 is the doorbell.
#[inline(always)]
pub(crate) fn ring<B: Board>(core: u8, line: u8) {
    if B::INTERRUPTS == 0 || line == 0 { B::ring(core) } else { B::ring_line(core, line) }
}

/// The calling core. It cannot be sent to another, so it can stand as proof of where code runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Core(u8, PhantomData<*const ()>);

impl Core {
    #[inline(always)]
    pub(crate) fn current<B: Board>() -> Self {
        Self(B::core() % MAX_CORES as u8, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn id(self) -> u8 {
        self.0
    }

    /// Its own of `each`.
    #[inline(always)]
    pub(crate) fn of<T>(self, each: &[T; MAX_CORES]) -> &T {
        &each[usize::from(self.0) % MAX_CORES]
    }
}
