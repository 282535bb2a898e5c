//! A ring in real memory.
#![allow(unsafe_code)]

use core::sync::atomic::{Ordering, compiler_fence, fence};

use ipcscope_wire::rtt::{Channel, Progress};

use super::Medium;

/// An RTT up-channel that only this core writes.
#[repr(C)]
pub(crate) struct Shared {
    pub(crate) channel: &'static Channel,
    /// For the hot path, which is short of registers. Thumb-2 loads a zero from the first, and
    /// Thumb-1 parks values in both.
    pub(crate) spare: [u32; 2],
    pub(crate) bytes: *mut u8,
}

impl Shared {
    /// # Safety
    /// `bytes` must be this core's alone, and as large as the ring that is built on it.
    pub(crate) unsafe fn new(bytes: *mut u8, channel: &'static Channel) -> Self {
        Self { channel, spare: [0; 2], bytes }
    }
}

impl Medium for Shared {
    #[inline(always)]
    fn store(&self, at: u32, word: u32) {
        // SAFETY: `Ring` stays inside the size that `new` was promised.
        unsafe { self.bytes.add(at as usize).cast::<u32>().write_unaligned(word) };
        // Or a run of these becomes a call to `memcpy`, which doubles the time spent masked.
        compiler_fence(Ordering::Release);
    }

    #[inline(always)]
    fn store_byte(&self, at: u32, byte: u8) {
        // SAFETY: as above.
        unsafe { self.bytes.add(at as usize).write(byte) }
    }

    #[inline(always)]
    fn set_write_offset(&self, offset: u32) {
        self.channel.write.store(offset, Ordering::Relaxed);
    }

    #[inline(always)]
    fn set_progress(&self, progress: Progress) {
        self.channel.flags.store(progress.0, Ordering::Relaxed);
    }

    #[inline(always)]
    fn read_offset(&self) -> u32 {
        self.channel.read.load(Ordering::Relaxed)
    }

    #[inline(always)]
    fn fence(&self) {
        fence(Ordering::Release);
    }
}
