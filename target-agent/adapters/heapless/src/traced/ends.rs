//! The two ends, each of which has one owner and so needs no lock.

use heapless::spsc;
use ipcscope_adapter::{End, Ledger};
use ipcscope_agent::Line;

use super::aside::Aside;

/// The end of a queue that adds items.
pub struct Producer<'a, T> {
    pub(super) original: spsc::Producer<'a, T>,
    pub(super) ledger: &'a Ledger,
}

impl<T> Producer<'_, T> {
    /// Adds `item`, or gives it back if the queue is full.
    #[track_caller]
    pub fn enqueue(&mut self, item: T) -> Result<(), T> {
        let (line, Self { original, ledger }) = (Line::caller(), self);
        ledger.enter(End::Sending);
        // The consumer can only add to it, so an enqueue that is recorded cannot fail.
        let room = original.capacity() - original.len();
        if room == 0 {
            ledger.refuse(line);
            return Err(item);
        }
        ledger.send(line, item, room, |item| _ = original.enqueue(item));
        ledger.set_room(original.capacity() - original.len());
        Ok(())
    }

    /// Adds `item`.
    ///
    /// # Safety
    /// The queue must not be full.
    #[track_caller]
    pub unsafe fn enqueue_unchecked(&mut self, item: T) {
        _ = self.enqueue(item);
    }

    /// Whether there is room for an item.
    pub fn ready(&self) -> bool {
        self.original.ready()
    }

    /// How many items are waiting.
    pub fn len(&self) -> usize {
        self.original.len()
    }

    /// Whether no item is waiting.
    pub fn is_empty(&self) -> bool {
        self.original.is_empty()
    }

    /// The most items that the queue holds.
    pub fn capacity(&self) -> usize {
        self.original.capacity()
    }
}

/// The end of a queue that takes items.
pub struct Consumer<'a, T> {
    pub(super) original: spsc::Consumer<'a, T>,
    pub(super) ledger: &'a Ledger,
    pub(super) aside: &'a Aside<T>,
}

// SAFETY: nothing else uses `aside` while the queue is split, and the rest is `Send`.
unsafe impl<T: Send> Send for Consumer<'_, T> {}

impl<T> Consumer<'_, T> {
    /// Takes the oldest item, if there is one.
    #[track_caller]
    pub fn dequeue(&mut self) -> Option<T> {
        let line = Line::caller();
        self.collect();
        // SAFETY: `peek` borrows the consumer, which this has to itself.
        let item = match unsafe { self.aside.advance() } {
            Some(item) => Some(item).inspect(|item| self.ledger.get_aside(line, item)),
            None => {
                // Recorded before the producer can have its room.
                let next = self.original.peek().map(|item| self.ledger.get(line, Some(item)));
                next.and_then(|()| self.original.dequeue())
            }
        };
        self.ledger.set_room(self.capacity() - self.waiting());
        item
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
        self.dequeue().expect("the queue is empty; a `drop` fault may have taken its item")
    }

    /// The oldest item, if there is one.
    pub fn peek(&self) -> Option<&T> {
        self.collect();
        self.aside.peek().or_else(|| self.original.peek())
    }

    /// Whether an item is waiting.
    pub fn ready(&self) -> bool {
        !self.is_empty()
    }

    /// How many items are waiting.
    pub fn len(&self) -> usize {
        self.collect();
        let waiting = self.waiting();
        self.ledger.set_room(self.capacity() - waiting);
        waiting
    }

    /// Whether no item is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The most items that the queue holds.
    pub fn capacity(&self) -> usize {
        self.original.capacity()
    }

    /// Never more than the capacity, which the firmware may rely on.
    fn waiting(&self) -> usize {
        self.capacity().min(self.original.len() + self.aside.len())
    }

    /// Takes an item that the debugger has injected, unless it already holds one.
    fn collect(&self) {
        let hold = |item| {
            self.ledger.put_aside(&item);
            self.aside.hold(item, self.original.len());
        };
        self.ledger.enter(End::Receiving);
        // SAFETY: `named` gave the ledger this type.
        unsafe { self.ledger.collect_values(|| self.aside.len() == 0, hold) };
    }
}
