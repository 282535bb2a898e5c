//! The futures, each of which traces its own wait.

use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::raw::RawMutex;
use ipcscope_adapter::Wait;
use ipcscope_agent::Line;

use super::Channel;

/// See [`Channel::send`].
pub type SendFuture<'ch, M, T, const N: usize> = Sending<'ch, Channel<M, T, N>, T>;
/// The same, from a dynamic handle.
pub type DynamicSendFuture<'ch, T> = Sending<'ch, dyn Queue<T> + 'ch, T>;
/// See [`Channel::receive`].
pub type ReceiveFuture<'ch, M, T, const N: usize> = Receiving<'ch, Channel<M, T, N>, T>;
/// The same, from a dynamic handle.
pub type DynamicReceiveFuture<'ch, T> = Receiving<'ch, dyn Queue<T> + 'ch, T>;

/// What the futures need of a channel.
pub trait Queue<T> {
    /// Sends `message`, or leaves it and has `cx` woken when there is room.
    fn poll_put(&self, cx: &mut Context<'_>, message: &mut Option<T>, wait: &mut Wait) -> Poll<()>;
    /// Takes the next message, or has `cx` woken when there is one.
    fn poll_take(&self, cx: &mut Context<'_>, line: Line, wait: Option<&mut Wait>) -> Poll<T>;
    /// The same, but leaves the message there.
    fn poll_message(&self, cx: &mut Context<'_>, wait: Option<&mut Wait>) -> Poll<()>;
}

/// A send to a `Q`.
#[derive(Debug)]
#[must_use = "a future does nothing until it is polled"]
pub struct Sending<'ch, Q: ?Sized, T> {
    channel: &'ch Q,
    message: Option<T>,
    wait: Wait,
}

impl<'ch, Q: ?Sized, T> Sending<'ch, Q, T> {
    #[track_caller]
    pub(super) fn new(channel: &'ch Q, message: T) -> Self {
        Self { channel, message: Some(message), wait: Wait::here() }
    }
}

impl<Q: ?Sized, T> Unpin for Sending<'_, Q, T> {}

impl<Q: Queue<T> + ?Sized, T> Future for Sending<'_, Q, T> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { channel, message, wait } = self.get_mut();
        channel.poll_put(cx, message, wait)
    }
}

impl<'ch, M: RawMutex, T, const N: usize> From<SendFuture<'ch, M, T, N>>
    for DynamicSendFuture<'ch, T>
{
    fn from(Sending { channel, message, wait }: SendFuture<'ch, M, T, N>) -> Self {
        Self { channel, message, wait }
    }
}

/// A receive from a `Q`.
#[derive(Debug)]
#[must_use = "a future does nothing until it is polled"]
pub struct Receiving<'ch, Q: ?Sized, T> {
    channel: &'ch Q,
    wait: Wait,
    message: PhantomData<fn() -> T>,
}

impl<'ch, Q: ?Sized, T> Receiving<'ch, Q, T> {
    #[track_caller]
    pub(super) fn new(channel: &'ch Q) -> Self {
        Self { channel, wait: Wait::here(), message: PhantomData }
    }
}

impl<Q: Queue<T> + ?Sized, T> Future for Receiving<'_, Q, T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        self.channel.poll_take(cx, self.wait.line(), Some(&mut self.wait))
    }
}

impl<'ch, M: RawMutex, T, const N: usize> From<ReceiveFuture<'ch, M, T, N>>
    for DynamicReceiveFuture<'ch, T>
{
    fn from(Receiving { channel, wait, message }: ReceiveFuture<'ch, M, T, N>) -> Self {
        Self { channel, wait, message }
    }
}

/// See [`Channel::ready_to_receive`].
#[derive(Debug)]
#[must_use = "a future does nothing until it is polled"]
pub struct ReceiveReadyFuture<'ch, M: RawMutex, T, const N: usize> {
    pub(super) channel: &'ch Channel<M, T, N>,
    pub(super) wait: Wait,
}

impl<M: RawMutex, T, const N: usize> Future for ReceiveReadyFuture<'_, M, T, N> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        self.channel.poll_message(cx, Some(&mut self.wait))
    }
}
