//! The channel.
#![allow(unsafe_code)]

mod ends;
mod futures;

use core::pin::Pin;
use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::Mutex;
use embassy_sync::blocking_mutex::raw::{NoopRawMutex, RawMutex};
pub use embassy_sync::channel::{TryReceiveError, TrySendError};
pub use ends::*;
use futures::Queue;
pub use futures::{
    DynamicReceiveFuture, DynamicSendFuture, ReceiveFuture, ReceiveReadyFuture, SendFuture,
};
use ipcscope_adapter::{End, Ledger, Shape, Wait};
use ipcscope_agent::Line;

/// A queue of up to `N` messages, with any number of senders and receivers.
///
/// It behaves as [`embassy_sync::channel::Channel`] does.
pub struct Channel<M: RawMutex, T, const N: usize>(Mutex<M, Locked<T, N>>);

struct Locked<T, const N: usize> {
    queue: embassy_sync::channel::Channel<NoopRawMutex, T, N>,
    ledger: Ledger,
}

impl<T, const N: usize> Locked<T, N> {
    /// Under the lock, a send to a queue with room cannot fail.
    fn push(&self, message: T) {
        _ = self.queue.try_send(message);
    }

    /// There is room. Gives the message back if a fault drops it.
    fn send(&self, line: Line, message: T) -> Option<T> {
        self.ledger.send(line, message, self.queue.free_capacity(), |message| self.push(message))
    }

    fn take(&self, line: Line) -> Result<T, TryReceiveError> {
        self.queue.try_receive().inspect(|message| self.ledger.get(line, Some(message)))
    }
}

impl<M: RawMutex, T, const N: usize> Channel<M, T, N> {
    /// An empty channel, which the debugger shows as `name`.
    #[track_caller]
    pub const fn named(name: &'static str) -> Self {
        let ledger = Ledger::new(name, const { &Shape::queue::<T>(N) });
        Self(Mutex::new(Locked { queue: embassy_sync::channel::Channel::new(), ledger }))
    }

    /// Runs `body` under the lock, after sending what the debugger has injected.
    fn lock<R>(&self, body: impl FnOnce(&Locked<T, N>) -> R) -> R {
        self.0.lock(|locked| {
            let locked: &Locked<T, N> = locked;
            let Locked { queue, ledger } = locked;
            let inject = |message| {
                ledger.put(None, &message);
                locked.push(message);
            };
            ledger.enter(End::Sending);
            // SAFETY: `named` gave the ledger this type.
            unsafe { ledger.collect_values(|| !queue.is_full(), inject) };
            let result = body(locked);
            ledger.set_room(queue.free_capacity());
            result
        })
    }

    /// A handle that can only send.
    pub const fn sender(&self) -> Sender<'_, M, T, N> {
        Sender(self)
    }

    /// A handle that can only receive.
    pub const fn receiver(&self) -> Receiver<'_, M, T, N> {
        Receiver(self)
    }

    /// A sender whose type names neither the mutex nor the capacity.
    pub fn dyn_sender(&self) -> DynamicSender<'_, T> {
        self.sender().into()
    }

    /// Such a receiver.
    pub fn dyn_receiver(&self) -> DynamicReceiver<'_, T> {
        self.receiver().into()
    }

    /// Sends `message` once there is room. Dropping the future before then sends nothing.
    #[track_caller]
    pub fn send(&self, message: T) -> SendFuture<'_, M, T, N> {
        SendFuture::new(self, message)
    }

    /// Sends `message` now, or gives it back if the channel is full.
    #[track_caller]
    pub fn try_send(&self, message: T) -> Result<(), TrySendError<T>> {
        let line = Line::caller();
        let sent = self.lock(|locked| {
            if locked.queue.is_full() {
                locked.ledger.refuse(line);
                return Err(TrySendError::Full(message));
            }
            Ok(locked.send(line, message))
        });
        sent.map(drop)
    }

    /// Ready if there is room for a message.
    pub fn poll_ready_to_send(&self, cx: &mut Context<'_>) -> Poll<()> {
        self.lock(|locked| locked.queue.poll_ready_to_send(cx))
    }

    /// Receives the next message. Dropping the future before then takes nothing.
    #[track_caller]
    pub fn receive(&self) -> ReceiveFuture<'_, M, T, N> {
        ReceiveFuture::new(self)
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
        self.lock(|locked| locked.take(line))
    }

    /// Copies the next message, if there is one.
    pub fn try_peek(&self) -> Result<T, TryReceiveError>
    where
        T: Clone,
    {
        self.lock(|locked| locked.queue.try_peek())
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
        self.lock(|locked| while locked.take(line).is_ok() {});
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
        self.lock(|locked| locked.queue.len())
    }

    /// Whether no message is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether no more messages fit.
    pub fn is_full(&self) -> bool {
        self.len() == N
    }
}

impl<M: RawMutex, T, const N: usize> Queue<T> for Channel<M, T, N> {
    fn poll_put(&self, cx: &mut Context<'_>, message: &mut Option<T>, wait: &mut Wait) -> Poll<()> {
        let sent = self.lock(|locked| {
            // Asking a queue that has room would displace the waker of a sender that is waiting.
            let full = locked.queue.is_full();
            let room = if full { locked.queue.poll_ready_to_send(cx) } else { Poll::Ready(()) };
            locked.ledger.follow_sender(cx, wait, room.is_ready());
            room.map(|()| {
                locked.send(wait.line(), message.take().expect("polled after it was ready"))
            })
        });
        sent.map(drop)
    }

    fn poll_take(&self, cx: &mut Context<'_>, line: Line, wait: Option<&mut Wait>) -> Poll<T> {
        self.lock(|locked| {
            let poll = locked.queue.poll_receive(cx);
            locked.ledger.follow_receiver(cx, wait, poll.is_ready());
            if let Poll::Ready(message) = &poll {
                locked.ledger.get(line, Some(message));
            }
            poll
        })
    }

    fn poll_message(&self, cx: &mut Context<'_>, wait: Option<&mut Wait>) -> Poll<()> {
        self.lock(|locked| {
            let poll = locked.queue.poll_ready_to_receive(cx);
            locked.ledger.follow_receiver(cx, wait, poll.is_ready());
            poll
        })
    }
}

unnamed!([M: RawMutex, T, const N: usize] Channel<M, T, N>, "channel");
opaque!([M: RawMutex, T, const N: usize] Channel<M, T, N>);
stream!([M: RawMutex, T, const N: usize] Channel<M, T, N>, poll_receive);
sink!(channel [M: RawMutex, T, const N: usize] Channel<M, T, N>);
