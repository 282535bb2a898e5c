//! The primitives that cores share. Tests swap in loom's, and so check the real code.
#![allow(unsafe_code)]

#[cfg(not(test))]
pub(crate) use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, fence};

#[cfg(test)]
pub(crate) use loom::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, fence};

/// A value that is written only by a core that has sole access to it.
#[repr(transparent)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Published<T>(
    #[cfg(not(test))] core::cell::UnsafeCell<T>,
    #[cfg(test)] loom::cell::UnsafeCell<T>,
);

// SAFETY: the callers of `update` and `get` order their accesses.
unsafe impl<T: Send + Sync> Sync for Published<T> {}

impl<T: Copy> Published<T> {
    /// # Safety
    /// Every earlier access must happen before this, and no reference from `get` be in use.
    #[inline(always)]
    pub(crate) unsafe fn set(&self, value: T) {
        // SAFETY: the caller has sole access.
        unsafe { self.place().write(value) }
    }

    /// # Safety
    /// As for [`Published::set`], which must have been called before.
    #[inline(always)]
    pub(crate) unsafe fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the value is initialised, and the caller has sole access.
        change(unsafe { &mut *self.place() })
    }

    #[inline(always)]
    fn place(&self) -> *mut T {
        #[cfg(not(test))]
        return self.0.get();
        #[cfg(test)]
        return self.0.with_mut(|place| place);
    }

    /// # Safety
    /// A `set` must happen before this, and no change while the reference is in use.
    #[inline(always)]
    pub(crate) unsafe fn get(&self) -> &T {
        #[cfg(not(test))]
        let place = self.0.get();
        #[cfg(test)]
        let place = self.0.with(|place| place);
        // SAFETY: the value is initialised and no core writes it.
        unsafe { &*place }
    }
}
