//! A mutex for a channel that is already behind one.
#![allow(unsafe_code)]

use core::cell::Cell;
use core::marker::PhantomData;

use embassy_sync::blocking_mutex::raw::{ConstInit, ScopedRawMutex};

/// Does nothing and has no size. A second lock of the user's type could deadlock with the first,
/// and `NoopRawMutex` keeps a flag.
pub(crate) struct Unlocked(PhantomData<Cell<()>>);

impl ConstInit for Unlocked {
    const INIT: Self = Self(PhantomData);
}

// SAFETY: it is reached only under the outer mutex, whose holder is the one core that owns the
// queue, and which has the barriers and refuses to be entered twice.
unsafe impl ScopedRawMutex for Unlocked {
    fn try_with_lock<R>(&self, body: impl FnOnce() -> R) -> Option<R> {
        Some(body())
    }

    fn with_lock<R>(&self, body: impl FnOnce() -> R) -> R {
        body()
    }

    fn is_locked(&self) -> bool {
        false
    }
}
