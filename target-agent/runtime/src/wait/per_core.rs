//! State in a `static` that each core has its own of.
#![allow(unsafe_code)]

use core::cell::Cell;

use ipcscope_agent::masked;

use crate::MAX_CORES;
use crate::board::Core;

pub(crate) struct PerCore<T>([Cell<T>; MAX_CORES]);

// SAFETY: no value is reached from two cores, and each core's is reached with interrupts masked.
unsafe impl<T> Sync for PerCore<T> {}

impl<T> PerCore<T> {
    pub(crate) const fn new(values: [Cell<T>; MAX_CORES]) -> Self {
        Self(values)
    }

    /// `body` must not come back to the same value, and so must run no code of the user's.
    #[inline(always)]
    pub(crate) fn with<R>(&self, core: Core, body: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: this is the calling core's own, and nothing can interrupt it.
        masked(|| body(unsafe { &mut *core.of(&self.0).as_ptr() }))
    }
}
