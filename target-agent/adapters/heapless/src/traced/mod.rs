//! The queue when tracing is on: the original, and a ledger of which each end writes its own half.
#![allow(unsafe_code)]

mod aside;
pub mod ends;

use aside::Aside;
use ends::{Consumer, Producer};
use heapless::spsc::{self, IterMut};
use heapless::storage::{OwnedStorage, Storage, ViewStorage};
use ipcscope_adapter::{End, Ledger, Shape};
use ipcscope_agent::Line;

/// A queue with one producer and one consumer, which behaves as [`heapless::spsc::QueueInner`] does.
pub struct QueueInner<T, S: Storage> {
    ledger: Ledger,
    aside: Aside<T>,
    pub(crate) original: spsc::QueueInner<T, S>,
}

macro_rules! split {
    ($queue:ident.$method:ident()) => {{
        let (producer, consumer) = $queue.original.$method();
        let (ledger, aside) = (&$queue.ledger, &$queue.aside);
        (Producer { original: producer, ledger }, Consumer { original: consumer, ledger, aside })
    }};
}

impl<T, const N: usize> QueueInner<T, OwnedStorage<N>> {
    /// An empty queue, which the debugger shows as `name`.
    #[track_caller]
    pub const fn named(name: &'static str) -> Self {
        let ledger = Ledger::new(name, const { &Shape::queue::<T>(N - 1) });
        Self { ledger, aside: Aside::new(), original: spsc::Queue::new() }
    }

    /// As `split`, in a const context.
    pub const fn split_const(&mut self) -> (Producer<'_, T>, Consumer<'_, T>) {
        split!(self.split_const())
    }
}

impl<T> QueueInner<T, ViewStorage> {
    /// As `split`, in a const context.
    pub const fn split_const(&mut self) -> (Producer<'_, T>, Consumer<'_, T>) {
        split!(self.split_const())
    }
}

impl<T, S: Storage> QueueInner<T, S> {
    /// Its two ends, which may go to different cores or priorities.
    pub fn split(&mut self) -> (Producer<'_, T>, Consumer<'_, T>) {
        self.ledger.enter(End::Sending);
        split!(self.split())
    }

    /// Adds `item`, or gives it back if the queue is full.
    #[track_caller]
    pub fn enqueue(&mut self, item: T) -> Result<(), T> {
        self.ends().0.enqueue(item)
    }

    /// Takes the oldest item, if there is one.
    #[track_caller]
    pub fn dequeue(&mut self) -> Option<T> {
        self.ends().1.dequeue()
    }

    /// Adds `item`.
    ///
    /// # Safety
    /// The queue must not be full.
    #[track_caller]
    pub unsafe fn enqueue_unchecked(&mut self, item: T) {
        // SAFETY: the caller's promise. Nothing injected takes that room first.
        unsafe { self.split().0.enqueue_unchecked(item) }
    }

    /// Takes the oldest item.
    ///
    /// # Safety
    /// The queue must not be empty.
    ///
    /// # Panics
    /// If a `drop` fault has left it empty, which the caller could not know.
    #[track_caller]
    pub unsafe fn dequeue_unchecked(&mut self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.ends().1.dequeue_unchecked() }
    }

    /// The items, oldest first.
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.original.iter_mut()
    }

    /// As `split`, after enqueueing what the debugger has injected. With both ends in hand, that
    /// needs no second producer.
    fn ends(&mut self) -> (Producer<'_, T>, Consumer<'_, T>) {
        let (mut producer, consumer) = self.split();
        let ledger = producer.ledger;
        let is_room = || consumer.original.len() < consumer.capacity();
        let inject = |item| {
            ledger.put(None, &item);
            _ = producer.original.enqueue(item);
        };
        // SAFETY: `named` gave the ledger this type.
        unsafe { ledger.collect_values(is_room, inject) };
        (producer, consumer)
    }
}

/// The copy is another channel of the same name, whose first items are not traced.
impl<T: Clone, const N: usize> Clone for QueueInner<T, OwnedStorage<N>> {
    #[track_caller]
    fn clone(&self) -> Self {
        let mut copy = Self::named(self.ledger.name());
        copy.original = self.original.clone();
        copy.original.iter().for_each(|item| copy.ledger.put(Some(Line::NONE), item));
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "a `drop` fault")]
    fn an_unchecked_dequeue_of_a_dropped_item_panics() {
        let mut queue = QueueInner::<u8, OwnedStorage<2>>::named("queue");
        assert_eq!(queue.enqueue(1), Ok(()));
        // As the fault does.
        assert_eq!(queue.original.dequeue(), Some(1));
        // SAFETY: an item was enqueued.
        unsafe { queue.dequeue_unchecked() };
    }
}
