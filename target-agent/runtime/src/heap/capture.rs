//! Showing the agent a message, which it records, sums or tests as the debugger asks.
#![allow(unsafe_code)]

use core::mem::{ManuallyDrop, take};

use ipcscope_agent::{Point, faults};

use super::Descriptor;
use crate::{Board, Buffer};

impl<B: Board> Buffer<B> {
    /// Just before `point` records its put.
    #[inline(always)]
    pub(crate) fn show(&self, point: Point) {
        if point.wants_payload() {
            self.show_parts(point);
        }
    }

    #[inline(never)]
    fn show_parts(&self, point: Point) {
        match self.is_chained() {
            true => point.capture_parts(self.parts()),
            false => point.capture(self),
        }
    }

    /// Just before `point` records the get of the descriptor at `index`.
    ///
    /// # Safety
    /// The caller must own that, and have no reference to its bytes.
    #[inline(always)]
    pub(crate) unsafe fn show_taken(index: u16, point: Point) {
        // SAFETY: the caller's promise.
        let is_corrupted = || unsafe { Descriptor::at::<B>(index).contents.get() }.is_corrupted;
        if point.wants_payload() || faults::ENABLED && is_corrupted() {
            // SAFETY: likewise.
            unsafe { Self::show_arrived(index, point) };
        }
    }

    #[inline(never)]
    unsafe fn show_arrived(index: u16, point: Point) {
        // SAFETY: as for `show_taken`, and it is not dropped here.
        let mut message = ManuallyDrop::new(unsafe { Self::from_index(index) });
        if B::CACHE_LINE != 0 {
            // SAFETY: likewise. The trace has only the firmware's own invalidation, after the get.
            message
                .descriptors()
                .for_each(|(part, len)| unsafe { B::invalidate(part.bytes::<B>(len)) });
        }
        message.show(point);
        // The host would otherwise take it to be what was put.
        if faults::ENABLED && message.change(|contents| take(&mut contents.is_corrupted)) {
            point.capture_whole_parts(message.parts());
        }
    }
}
