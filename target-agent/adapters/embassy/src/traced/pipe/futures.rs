//! The futures, each of which traces its own wait.
#![allow(unsafe_code)]

use core::pin::Pin;
use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::raw::RawMutex;
use ipcscope_adapter::Wait;
use ipcscope_agent::Line;

use super::Pipe;
use super::locked::Waiter;

/// What handles and futures need of a pipe. `None` is for one that is full, or empty.
pub trait Stream {
    /// Writes some of `buf`.
    fn put(&self, line: Line, waiter: Waiter<'_, '_>, buf: &[u8]) -> Option<usize>;
    /// Reads into `buf`.
    fn take(&self, line: Line, waiter: Waiter<'_, '_>, buf: &mut [u8]) -> Option<usize>;
    /// The next bytes, which stay as they are until they are read or released.
    fn lend(&self, waiter: Waiter<'_, '_>) -> Option<*const [u8]>;
    /// Passes over `len` of those.
    fn release(&self, line: Line, len: usize);
}

/// Declares a future over any [`Stream`], and its names for a [`Pipe`] and for a dynamic handle.
macro_rules! future {
    ($(#[$doc:meta])* $name:ident<$p:lifetime>($($buf:ident: $type:ty)?) as $plain:ident, $dynamic:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        #[must_use = "a future does nothing until it is polled"]
        pub struct $name<$p, S: ?Sized> {
            pub(super) pipe: &$p S,
            $(pub(super) $buf: $type,)?
            pub(super) wait: Wait,
        }

        $(#[$doc])*
        pub type $plain<$p, M, const N: usize> = $name<$p, Pipe<M, N>>;
        /// The same, from a dynamic handle.
        pub type $dynamic<$p> = $name<$p, dyn Stream + $p>;

        impl<$p, S: ?Sized> $name<$p, S> {
            #[track_caller]
            pub(super) fn new(pipe: &$p S $(, $buf: $type)?) -> Self {
                Self { pipe, $($buf,)? wait: Wait::here() }
            }
        }

        impl<$p, M: RawMutex, const N: usize> From<$plain<$p, M, N>> for $dynamic<$p> {
            fn from($name { pipe, $($buf,)? wait }: $plain<$p, M, N>) -> Self {
                Self { pipe, $($buf,)? wait }
            }
        }
    };
}

future! {
    /// See [`Pipe::write`].
    Writing<'p>(buf: &'p [u8]) as WriteFuture, DynamicWriteFuture
}

future! {
    /// See [`Pipe::read`].
    Reading<'p>(buf: &'p mut [u8]) as ReadFuture, DynamicReadFuture
}

future! {
    /// See [`Reader::fill_buf`](super::Reader::fill_buf).
    Filling<'p>() as FillBufFuture, DynamicFillBufFuture
}

impl<S: Stream + ?Sized> Writing<'_, S> {
    /// Writes again until nothing is left.
    pub(super) async fn finish(mut self) {
        while !self.buf.is_empty() {
            let len = (&mut self).await;
            self.buf = &self.buf[len..];
        }
    }
}

impl<S: Stream + ?Sized> Future for Writing<'_, S> {
    type Output = usize;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<usize> {
        let Self { pipe, buf, wait } = self.get_mut();
        pipe.put(wait.line(), Some((cx, wait)), buf).map_or(Poll::Pending, Poll::Ready)
    }
}

impl<S: Stream + ?Sized> Future for Reading<'_, S> {
    type Output = usize;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<usize> {
        let Self { pipe, buf, wait } = self.get_mut();
        pipe.take(wait.line(), Some((cx, wait)), buf).map_or(Poll::Pending, Poll::Ready)
    }
}

impl<'p, S: Stream + ?Sized> Future for Filling<'p, S> {
    type Output = &'p [u8];

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<&'p [u8]> {
        let Self { pipe, wait } = self.get_mut();
        // SAFETY: the pipe's one reader is borrowed for `'p`, so nothing gives their room back.
        pipe.lend(Some((cx, wait))).map_or(Poll::Pending, |bytes| Poll::Ready(unsafe { &*bytes }))
    }
}
