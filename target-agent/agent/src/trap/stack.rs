//! A core's stack: finding it, painting it, and keeping its top at a trap.

use core::sync::atomic::{Ordering, fence};

use ipcscope_wire::layout::{Identity, Origin, Snapshot, Stack};

use super::Remains;
use super::own::{here, note_exception, paint};
use crate::tracer::Tracer;

impl Tracer {
    /// Says where the calling core's stack is, and paints its unused part, so that the host can
    /// show its high-water mark and a trap's whole backtrace. It takes a store for each word.
    ///
    /// It does nothing unless the caller is running on `stack`.
    ///
    /// # Safety
    /// All of `stack` must be this core's stack: not a heap, and not a guard region.
    pub unsafe fn watch_stack(self, stack: *mut [u8]) {
        let start = stack.cast::<u8>() as u32;
        let (bottom, top) =
            (start.wrapping_add(3) & !3, start.wrapping_add(stack.len() as u32) & !3);
        // SAFETY: this core's own memory, and the caller's promise.
        unsafe { Remains::set_stack(self.remains(), Stack { bottom, top, painted: 1 }) }
    }

    /// Says where the calling core's main stack starts, for a trap's whole backtrace, when its size
    /// is not known. It does nothing unless the caller is running a little below `top`.
    ///
    /// # Safety
    /// If so, the memory between the two must be readable.
    pub unsafe fn locate_stack(self, top: u32) {
        let bottom = top.saturating_sub(4 * Snapshot::MAX_DIGESTED as u32) & !3;
        // SAFETY: this core's own memory, and the caller's promise.
        unsafe { Remains::set_stack(self.remains(), Stack { bottom, top: top & !3, painted: 0 }) }
    }
}

impl Remains {
    /// # Safety
    /// `this` must be the calling core's, and all of a `painted` stack must be stack.
    pub(super) unsafe fn set_stack(this: *mut Self, stack: Stack) {
        if !stack.contains(here().sp) {
            return;
        }
        // SAFETY: the caller's promise.
        unsafe {
            (&raw mut (*this).stack).write_volatile(Stack { painted: 0, ..stack });
            if stack.painted != 0 {
                paint(stack.bottom);
                fence(Ordering::Release);
                (&raw mut (*this).stack.painted).write_volatile(1);
            }
        }
    }

    /// Reads no further than the stack is known to go, as a fault here would lock the core up.
    ///
    /// # Safety
    /// `this` must be the calling core's, `origin` a caller's, and the word below `readable` readable.
    pub(super) unsafe fn take_snapshot(this: *mut Self, origin: &Origin, readable: u32) {
        // SAFETY: the caller's promise, and all that is read lies between two words of one stack.
        unsafe {
            let (stack, snapshot) = ((*this).stack, &mut (*this).snapshot);
            let main_sp = note_exception(snapshot);
            // One that is not painted may have a task's stack in its range.
            let is_known =
                stack.contains(origin.sp) && (stack.painted != 0 || main_sp == here().sp);
            let is_near = readable.wrapping_sub(origin.sp) <= 4 * Snapshot::MAX_COPIED as u32;
            let end = if is_known {
                stack.top
            } else if is_near {
                readable
            } else {
                origin.sp
            };
            let addresses = (origin.sp / 4..end / 4).map(|word| (4 * word) as *const u32);
            let mut words = addresses.map(|address| address.read_volatile());
            snapshot.origin = *origin;
            snapshot.copied = words.len().min(Snapshot::MAX_COPIED) as u32;
            snapshot.words.iter_mut().zip(&mut words).for_each(|(copy, word)| *copy = word);
            snapshot.digested = words.len().min(Snapshot::MAX_DIGESTED) as u32;
            snapshot.digest = Identity::digest(words.take(Snapshot::MAX_DIGESTED));
        }
    }
}
