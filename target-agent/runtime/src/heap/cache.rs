//! Keeping cached buffers right: cleaned before a put, and invalidated after a get and at a free.
#![allow(unsafe_code)]

use ipcscope_agent::Spec;

use super::Descriptor;
use crate::trace::Points;
use crate::{Board, Buffer, MAX_POOLS};

static CLEANS: [Points; MAX_POOLS] = [const { Points::new() }; _];
static INVALIDATIONS: [Points; MAX_POOLS] = [const { Points::new() }; _];

#[inline(always)]
pub(super) fn clean<B: Board>(descriptor: &Descriptor, len: u16) {
    if B::CACHE_LINE != 0 {
        B::clean(descriptor.bytes::<B>(len));
        descriptor.trace::<B>(&CLEANS, Spec::clean);
    }
}

/// # Safety
/// The caller must own the descriptor, and have no reference to its bytes.
#[inline(always)]
pub(super) unsafe fn invalidate<B: Board>(descriptor: &Descriptor, len: u16) {
    if B::CACHE_LINE != 0 {
        // SAFETY: the caller's promise, and buffers share no lines.
        unsafe { B::invalidate(descriptor.bytes::<B>(len)) };
        descriptor.trace::<B>(&INVALIDATIONS, Spec::invalidate);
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
