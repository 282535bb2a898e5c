//! The channel: embassy-sync's own and a ledger, under one lock.

use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::Mutex;
use embassy_sync::blocking_mutex::raw::RawMutex;
use ipcscope_agent::Line;

use crate::ledger::{Ledger, Wait};
use crate::unlocked::Unlocked;
use crate::{
    IF_TRACED, ReceiveFuture, ReceiveReadyFuture, Receiver, SendFuture, Sender, TryReceiveError,
    TrySendError,
};

/// A queue of up to `N` messages, with any number of senders and receivers.
///
/// It behaves as [`embassy_sync::channel::Channel`] does.
pub struct Channel<M: RawMutex, T, const N: usize>(Mutex<M, Locked<T, N>>);

struct Locked<T, const N: usize> {
    queue: embassy_sync::channel::Channel<Unlocked, T, N>,
    ledger: [Ledger; IF_TRACED],
}

impl<T, const N: usize> Locked<T, N> {
    fn trace(&mut self, event: impl FnMut(&mut Ledger)) {
        self.ledger.iter_mut().for_each(event);
    }

    fn push(&mut self, line: Line, message: T) -> Result<(), TrySendError<T>> {
        // Under the lock, a send to a queue with room cannot fail.
        if !self.queue.is_full() {
            self.trace(|ledger| ledger.put(line, &message));
        }
        self.queue.try_send(message)
    }

    fn pop(&mut self, line: Line) -> Result<T, TryReceiveError> {
        self.queue.try_receive().inspect(|message| self.trace(|ledger| ledger.get(line, message)))
    }

    fn follow<R>(&mut self, wait: Option<&mut Wait>, poll: Poll<R>) -> Poll<R> {
        match wait {
            Some(wait) if poll.is_ready() => wait.end(),
            Some(wait) => wait.begin(&mut self.ledger),
            None => {}
        }
        poll
    }
}

impl<M: RawMutex, T, const N: usize> Channel<M, T, N> {
    /// An empty channel, which the debugger shows as `name`.
    pub const fn named(name: &'static str) -> Self {
        let ledger = Ledger::if_traced::<T, N>(name);
        Self(Mutex::new(Locked { queue: embassy_sync::channel::Channel::new(), ledger }))
    }

    /// An empty channel, which the debugger shows as `channel`.
    pub const fn new() -> Self {
        Self::named("channel")
    }

    /// A handle that can only send.
    pub const fn sender(&self) -> Sender<'_, M, T, N> {
        Sender(self)
    }

    /// A handle that can only receive.
    pub const fn receiver(&self) -> Receiver<'_, M, T, N> {
        Receiver(self)
    }

    /// Sends `message` once there is room. Dropping the future before then sends nothing.
    #[track_caller]
    pub fn send(&self, message: T) -> SendFuture<'_, M, T, N> {
        SendFuture { channel: self, message: Some(message), wait: Wait::here() }
    }

    /// Sends `message` now, or gives it back if the channel is full.
    #[track_caller]
    pub fn try_send(&self, message: T) -> Result<(), TrySendError<T>> {
        let line = Line::caller();
        self.0.lock(|locked| {
            locked.push(line, message).inspect_err(|_| locked.trace(|ledger| ledger.refuse(line)))
        })
    }

    /// Ready if there is room for a message.
    pub fn poll_ready_to_send(&self, cx: &mut Context<'_>) -> Poll<()> {
        self.0.lock(|locked| locked.queue.poll_ready_to_send(cx))
    }

    /// Receives the next message. Dropping the future before then takes nothing.
    #[track_caller]
    pub fn receive(&self) -> ReceiveFuture<'_, M, T, N> {
        ReceiveFuture { channel: self, wait: Wait::here() }
    }

    /// Waits until there is a message, and leaves it there.
    #[track_caller]
    pub fn ready_to_receive(&self) -> ReceiveReadyFuture<'_, M, T, N> {
        ReceiveReadyFuture { channel: self, wait: Wait::here() }
    }

    /// Takes the next message, if there is one.
    #[track_caller]
    pub fn try_receive(&self) -> Result<T, TryReceiveError> {
        let line = Line::caller();
        self.0.lock(|locked| locked.pop(line))
    }

    /// Copies the next message, if there is one.
    pub fn try_peek(&self) -> Result<T, TryReceiveError>
    where
        T: Clone,
    {
        self.0.lock(|locked| locked.queue.try_peek())
    }

    /// Takes the next message, or has `cx` woken when there is one.
    #[track_caller]
    pub fn poll_receive(&self, cx: &mut Context<'_>) -> Poll<T> {
        self.poll_take(cx, Line::caller(), None)
    }

    /// Ready if there is a message.
    pub fn poll_ready_to_receive(&self, cx: &mut Context<'_>) -> Poll<()> {
        self.poll_message(cx, None)
    }

    /// Drops every message. Each is traced as a get, which keeps the queue's depth right.
    #[track_caller]
    pub fn clear(&self) {
        let line = Line::caller();
        self.0.lock(|locked| while locked.pop(line).is_ok() {});
    }

    /// The most messages that it holds.
    pub const fn capacity(&self) -> usize {
        N
    }

    /// How many more messages fit.
    pub fn free_capacity(&self) -> usize {
        N - self.len()
    }

    /// How many messages are waiting.
    pub fn len(&self) -> usize {
        self.0.lock(|locked| locked.queue.len())
    }

    /// Whether no message is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether no more messages fit.
    pub fn is_full(&self) -> bool {
        self.len() == N
    }

    pub(crate) fn poll_put(
        &self,
        cx: &mut Context<'_>,
        message: &mut Option<T>,
        wait: &mut Wait,
    ) -> Poll<()> {
        self.0.lock(|locked| {
            // Asking a queue that has room would displace the waker of a sender that is waiting.
            let full = locked.queue.is_full();
            let room = if full { locked.queue.poll_ready_to_send(cx) } else { Poll::Ready(()) };
            locked.follow(Some(wait), room).map(|()| {
                let sent =
                    locked.push(wait.line(), message.take().expect("polled after it was ready"));
                debug_assert!(sent.is_ok(), "there was room");
            })
        })
    }

    pub(crate) fn poll_take(
        &self,
        cx: &mut Context<'_>,
        line: Line,
        wait: Option<&mut Wait>,
    ) -> Poll<T> {
        self.0.lock(|locked| {
            let poll = locked.queue.poll_receive(cx);
            let poll = locked.follow(wait, poll);
            if let Poll::Ready(message) = &poll {
                locked.trace(|ledger| ledger.get(line, message));
            }
            poll
        })
    }

    pub(crate) fn poll_message(&self, cx: &mut Context<'_>, wait: Option<&mut Wait>) -> Poll<()> {
        self.0.lock(|locked| {
            let poll = locked.queue.poll_ready_to_receive(cx);
            locked.follow(wait, poll)
        })
    }
}

impl<M: RawMutex, T, const N: usize> Default for Channel<M, T, N> {
    fn default() -> Self {
        Self::new()
    }
}
