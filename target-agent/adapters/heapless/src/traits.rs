//! What both forms of the queue take from the original as it is.

use core::fmt::{self, Debug, Formatter};
use core::hash::{Hash, Hasher};
use core::ops::Deref;

use heapless::spsc::{self, Iter, IterMut};
use heapless::storage::{OwnedStorage, Storage, ViewStorage};

macro_rules! implement {
    ($($form:ident)*) => {$(const _: () = {
        use crate::$form::QueueInner;

        impl<T, const N: usize> QueueInner<T, OwnedStorage<N>> {
            /// An empty queue, which the debugger shows as `queue`.
            #[track_caller]
            pub const fn new() -> Self {
                Self::named("queue")
            }

            /// The same queue, in a type that leaves out its capacity.
            pub fn as_view(&self) -> &QueueInner<T, ViewStorage> {
                self
            }

            /// Likewise.
            pub fn as_mut_view(&mut self) -> &mut QueueInner<T, ViewStorage> {
                self
            }
        }

        impl<T, const N: usize> Default for QueueInner<T, OwnedStorage<N>> {
            #[track_caller]
            fn default() -> Self {
                Self::new()
            }
        }

        /// For the methods that only look: `len`, `capacity`, `peek`, `iter` and so on.
        impl<T, S: Storage> Deref for QueueInner<T, S> {
            type Target = spsc::QueueInner<T, S>;

            fn deref(&self) -> &Self::Target {
                &self.original
            }
        }

        impl<T: PartialEq, S: Storage, R: Storage> PartialEq<QueueInner<T, R>> for QueueInner<T, S> {
            fn eq(&self, other: &QueueInner<T, R>) -> bool {
                self.original == other.original
            }
        }

        impl<T: Eq, S: Storage> Eq for QueueInner<T, S> {}

        impl<T: Debug, S: Storage> Debug for QueueInner<T, S> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                self.original.fmt(f)
            }
        }

        impl<T: Hash, S: Storage> Hash for QueueInner<T, S> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.original.hash(state);
            }
        }

        impl<'a, T, S: Storage> IntoIterator for &'a QueueInner<T, S> {
            type Item = &'a T;
            type IntoIter = Iter<'a, T>;

            fn into_iter(self) -> Iter<'a, T> {
                self.original.iter()
            }
        }

        impl<'a, T, S: Storage> IntoIterator for &'a mut QueueInner<T, S> {
            type Item = &'a mut T;
            type IntoIter = IterMut<'a, T>;

            fn into_iter(self) -> IterMut<'a, T> {
                self.original.iter_mut()
            }
        }
    };)*};
}

implement!(shell traced);
