//! The futures, each of which traces its own wait.

use core::pin::Pin;
use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::raw::RawMutex;

use crate::Channel;
use crate::ledger::Wait;

/// See [`Channel::send`].
#[must_use = "a future does nothing until it is polled"]
pub struct SendFuture<'ch, M: RawMutex, T, const N: usize> {
    pub(crate) channel: &'ch Channel<M, T, N>,
    pub(crate) message: Option<T>,
    pub(crate) wait: Wait,
}

impl<M: RawMutex, T, const N: usize> Unpin for SendFuture<'_, M, T, N> {}

impl<M: RawMutex, T, const N: usize> Future for SendFuture<'_, M, T, N> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { channel, message, wait } = self.get_mut();
        channel.poll_put(cx, message, wait)
    }
}

/// See [`Channel::receive`].
#[must_use = "a future does nothing until it is polled"]
pub struct ReceiveFuture<'ch, M: RawMutex, T, const N: usize> {
    pub(crate) channel: &'ch Channel<M, T, N>,
    pub(crate) wait: Wait,
}

impl<M: RawMutex, T, const N: usize> Future for ReceiveFuture<'_, M, T, N> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        self.channel.poll_take(cx, self.wait.line(), Some(&mut self.wait))
    }
}

/// See [`Channel::ready_to_receive`].
#[must_use = "a future does nothing until it is polled"]
pub struct ReceiveReadyFuture<'ch, M: RawMutex, T, const N: usize> {
    pub(crate) channel: &'ch Channel<M, T, N>,
    pub(crate) wait: Wait,
}

impl<M: RawMutex, T, const N: usize> Future for ReceiveReadyFuture<'_, M, T, N> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        self.channel.poll_message(cx, Some(&mut self.wait))
    }
}
