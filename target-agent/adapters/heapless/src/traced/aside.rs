//! An injected item that the consumer holds beside the queue.
//!
//! Nothing but the one producer may enqueue, and an idle producer would never do it. So the consumer
//! takes the item itself, and gives it out after those that were in the queue when it came.

use core::cell::{Cell, UnsafeCell};
use core::mem::MaybeUninit;

/// Only the consumer uses it. An injected item has no destructor.
pub(super) struct Aside<T> {
    item: UnsafeCell<MaybeUninit<T>>,
    /// How many of the queue's items come first, if there is an item.
    ahead: Cell<Option<usize>>,
}

impl<T> Aside<T> {
    pub(super) const fn new() -> Self {
        Self { item: UnsafeCell::new(MaybeUninit::uninit()), ahead: Cell::new(None) }
    }

    pub(super) fn len(&self) -> usize {
        self.ahead.get().is_some().into()
    }

    /// Does nothing if it already has one.
    pub(super) fn hold(&self, item: T, ahead: usize) {
        if self.len() == 0 {
            // SAFETY: it is lent only while it is held.
            unsafe { self.item.get().write(MaybeUninit::new(item)) };
            self.ahead.set(Some(ahead));
        }
    }

    /// The item, if it is next.
    pub(super) fn peek(&self) -> Option<&T> {
        // SAFETY: `hold` wrote it.
        (self.ahead.get() == Some(0)).then(|| unsafe { (*self.item.get()).assume_init_ref() })
    }

    /// The item if it is next. Otherwise the caller takes one from the queue.
    ///
    /// # Safety
    /// What `peek` gave must no longer be in use.
    pub(super) unsafe fn advance(&self) -> Option<T> {
        // SAFETY: it is not held after this.
        let item = self.peek().map(|item| unsafe { core::ptr::read(item) });
        self.ahead.set(self.ahead.get().and_then(|ahead| ahead.checked_sub(1)));
        item
    }
}
