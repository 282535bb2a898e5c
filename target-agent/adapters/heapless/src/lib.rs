//! A drop-in form of heapless's `spsc::Queue`, traced by ipcscope.
//!
//! Change the import and give the queue a name:
//!
//! ```
//! use ipcscope_heapless::spsc::Queue;
//!
//! let mut queue: Queue<u16, 8> = Queue::named("samples");
//! let (mut producer, mut consumer) = queue.split();
//!
//! producer.enqueue(512).unwrap();
//! assert_eq!(consumer.dequeue(), Some(512));
//! ```
//!
//! It adds no lock and no atomic read-modify-write. The queue enters the registry when a core that
//! has started `ipcscope_agent` first uses it, and the agent's tick then serves it the debugger's
//! messages. Without that crate's `enabled` feature, it is a transparent shell around the original,
//! whose producer and consumer are the originals.
//!
//! The rest of heapless is re-exported as it is.
#![no_std]

// Both forms are always checked, and one is exported.
#[allow(dead_code)]
mod shell;
#[allow(dead_code)]
mod traced;
mod traits;

pub use heapless::*;
pub use spsc::{Consumer, Producer, Queue};

/// A queue with one producer and one consumer, in place of [`heapless::spsc`].
pub mod spsc {
    pub use heapless::spsc::{Iter, IterMut};

    ipcscope_agent::if_enabled!({
        pub use crate::traced::ends::{Consumer, Producer};
        pub use crate::traced::QueueInner;
    } else {
        pub use heapless::spsc::{Consumer, Producer};
        pub use crate::shell::QueueInner;
    });

    /// A queue that holds up to `N - 1` items.
    pub type Queue<T, const N: usize> = QueueInner<T, heapless::storage::OwnedStorage<N>>;

    /// A queue of any capacity, which a reference to a [`Queue`] coerces to.
    pub type QueueView<T> = QueueInner<T, heapless::storage::ViewStorage>;
}
