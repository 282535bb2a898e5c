//! The queue when tracing is off. A foreign type cannot be given a const `named`, so this is a shell
//! that derefs to the original.

use core::ops::DerefMut;

use heapless::spsc::{self, Consumer, Producer};
use heapless::storage::{OwnedStorage, Storage, ViewStorage};

/// [`heapless::spsc::QueueInner`], untraced.
#[repr(transparent)]
pub struct QueueInner<T, S: Storage> {
    pub(crate) original: spsc::QueueInner<T, S>,
}

impl<T, const N: usize> QueueInner<T, OwnedStorage<N>> {
    /// An empty queue. Only tracing has a use for the name.
    pub const fn named(_: &'static str) -> Self {
        Self { original: spsc::Queue::new() }
    }

    /// As `split`, in a const context.
    pub const fn split_const(&mut self) -> (Producer<'_, T>, Consumer<'_, T>) {
        self.original.split_const()
    }
}

impl<T> QueueInner<T, ViewStorage> {
    /// As `split`, in a const context.
    pub const fn split_const(&mut self) -> (Producer<'_, T>, Consumer<'_, T>) {
        self.original.split_const()
    }
}

impl<T, S: Storage> DerefMut for QueueInner<T, S> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.original
    }
}

impl<T: Clone, const N: usize> Clone for QueueInner<T, OwnedStorage<N>> {
    fn clone(&self) -> Self {
        Self { original: self.original.clone() }
    }
}
