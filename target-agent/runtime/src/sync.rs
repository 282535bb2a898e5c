//! The primitives that cores share. Tests swap in loom's, and so check the real code.
#![allow(unsafe_code)]

#[cfg(not(test))]
pub(crate) use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, fence};

#[cfg(test)]
pub(crate) use loom::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, fence};

/// A value that one core writes while it has sole access, and that any core may read afterwards.
#[repr(transparent)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Published<T>(
    #[cfg(not(test))] core::cell::UnsafeCell<T>,
    #[cfg(test)] loom::cell::UnsafeCell<T>,
);

// SAFETY: the callers of `set` and `get` order their accesses.
unsafe impl<T: Send + Sync> Sync for Published<T> {}

impl<T: Copy> Published<T> {
    /// # Safety
    /// Every earlier access must happen before this, and no reference from `get` be in use.
    pub(crate) unsafe fn set(&self, value: T) {
        #[cfg(not(test))]
        let place = self.0.get();
        #[cfg(test)]
        let place = self.0.with_mut(|place| place);
        // SAFETY: the caller has sole access.
        unsafe { place.write(value) }
    }

    /// # Safety
    /// A `set` must happen before this, and no other while the reference is in use.
    pub(crate) unsafe fn get(&self) -> &T {
        #[cfg(not(test))]
        let place = self.0.get();
        #[cfg(test)]
        let place = self.0.with(|place| place);
        // SAFETY: the value is initialised and no core writes it.
        unsafe { &*place }
    }
}
