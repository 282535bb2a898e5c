//! Keeping cached buffers right: cleaned before a put, and invalidated after a get and at a free.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ipcscope_agent::{ENABLED, Id, Spec};

use super::Descriptor;
use crate::trace::Points;
use crate::{Board, Buffer, MAX_POOLS};

pub(crate) static CLEANS: Step = Step::new();
pub(crate) static INVALIDATIONS: Step = Step::new();

/// One of a board's two cache steps, which is traced only if the board has it.
pub(crate) struct Step {
    points: [Points; MAX_POOLS],
    is_lacking: AtomicBool,
}

impl Step {
    const fn new() -> Self {
        Self { points: [const { Points::new() }; _], is_lacking: AtomicBool::new(false) }
    }

    /// For the default of the board's method, which does nothing.
    #[inline(always)]
    pub(crate) fn lack<B: Board + ?Sized>(&self) {
        if ENABLED && B::CACHE_LINE != 0 {
            self.is_lacking.store(true, Relaxed);
        }
    }

    #[inline(always)]
    fn trace<B: Board>(&self, descriptor: &Descriptor, spec: fn(Id, u16) -> Spec) {
        if ENABLED && !self.is_lacking.load(Relaxed) {
            descriptor.trace::<B>(&self.points, spec);
        }
    }
}

#[inline(always)]
pub(super) fn clean<B: Board>(descriptor: &Descriptor, len: u16) {
    if B::CACHE_LINE != 0 {
        B::clean(descriptor.bytes::<B>(len));
        CLEANS.trace::<B>(descriptor, Spec::clean);
    }
}

/// # Safety
/// The caller must own the descriptor, and have no reference to its bytes.
#[inline(always)]
pub(super) unsafe fn invalidate<B: Board>(descriptor: &Descriptor, len: u16) {
    if B::CACHE_LINE != 0 {
        // SAFETY: the caller's promise, and buffers share no lines.
        unsafe { B::invalidate(descriptor.bytes::<B>(len)) };
        INVALIDATIONS.trace::<B>(descriptor, Spec::invalidate);
    }
}

impl<B: Board> Buffer<B> {
    /// Lets other cores, and the DMA engine, see what this core has written.
    #[inline(always)]
    pub(crate) fn clean(&self) {
        if B::CACHE_LINE != 0 {
            self.descriptors().for_each(|(descriptor, len)| clean::<B>(descriptor, len));
        }
    }

    /// Lets this core see what they have written.
    #[inline(always)]
    pub(crate) fn invalidate(&mut self) {
        if B::CACHE_LINE != 0 {
            // SAFETY: this owns them all, and is not borrowed.
            self.descriptors().for_each(|(part, len)| unsafe { invalidate::<B>(part, len) });
        }
    }
}
