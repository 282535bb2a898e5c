//! The types when tracing is off. A foreign type cannot be given a const `named`, so each is a
//! shell that derefs to the original.
//!
//! They repeat only the methods that are const, and those that a trait's would otherwise hide.
#![allow(unsafe_code)]

use core::convert::Infallible;
use core::fmt::{self, Debug, Formatter};
use core::mem::transmute;
use core::ops::{Deref, DerefMut};
use core::pin::{Pin, pin};
use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::raw::RawMutex;
use embassy_sync::channel::{self, Receiver, SendFuture, Sender, TrySendError};
use embassy_sync::{pipe, signal};
use embedded_io_async::{ErrorType, Read, Write};

macro_rules! shell {
    ([$($generics:tt)*] $module:ident::$name:ident<$($argument:ident),*>) => {
        #[doc = concat!("[`embassy_sync::", stringify!($module), "::", stringify!($name), "`], untraced.")]
        #[repr(transparent)]
        pub struct $name<$($generics)*>($module::$name<$($argument),*>);

        impl<$($generics)*> $name<$($argument),*> {
            /// An empty one. Only tracing has a use for the name.
            pub const fn named(_: &'static str) -> Self {
                Self($module::$name::new())
            }
        }

        unnamed!([$($generics)*] $name<$($argument),*>, "nothing");

        impl<$($generics)*> Deref for $name<$($argument),*> {
            type Target = $module::$name<$($argument),*>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl<$($generics)*> DerefMut for $name<$($argument),*> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }
    };
}

shell!([M: RawMutex, T, const N: usize] channel::Channel<M, T, N>);
shell!([M: RawMutex, T] signal::Signal<M, T>);
shell!([M: RawMutex, const N: usize] pipe::Pipe<M, N>);

impl<M: RawMutex, T, const N: usize> Channel<M, T, N> {
    /// A handle that can only send.
    pub const fn sender(&self) -> Sender<'_, M, T, N> {
        // SAFETY: a handle is that reference. Before 0.9, nothing const makes one.
        unsafe { transmute(&self.0) }
    }

    /// A handle that can only receive.
    pub const fn receiver(&self) -> Receiver<'_, M, T, N> {
        // SAFETY: as for `sender`.
        unsafe { transmute(&self.0) }
    }

    /// The most messages that it holds.
    pub const fn capacity(&self) -> usize {
        N
    }

    forward! {
        fn send(message: T) -> SendFuture<'_, M, T, N>;
    }
}

impl<M: RawMutex + Debug, T: Debug, const N: usize> Debug for Channel<M, T, N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

stream!([M: RawMutex, T, const N: usize] Channel<M, T, N>, poll_receive);
sink!(channel [M: RawMutex, T, const N: usize] Channel<M, T, N>);

impl<M: RawMutex, T> Signal<M, T> {
    /// Takes the value, or has `cx` woken when there is one.
    pub fn poll_wait(&self, cx: &mut Context<'_>) -> Poll<T> {
        // The original's is private before 0.9.
        pin!(self.0.wait()).poll(cx)
    }
}

opaque!([M: RawMutex, T] Signal<M, T>);
stream!([M: RawMutex, T] Signal<M, T>, poll_wait);
stream!([M: RawMutex, T] &Signal<M, T>, poll_wait);
sink!(signal [M: RawMutex, T] Signal<M, T>);
sink!(signal [M: RawMutex, T] &Signal<M, T>);

impl<M: RawMutex, const N: usize> Pipe<M, N> {
    /// The most bytes that it holds.
    pub const fn capacity(&self) -> usize {
        N
    }

    forward! {
        fn read<'a>(buf: &'a mut [u8]) -> pipe::ReadFuture<'a, M, N>;
        fn write<'a>(buf: &'a [u8]) -> pipe::WriteFuture<'a, M, N>;
        fn write_all<'a>(buf: &'a [u8]) -> impl Future<Output = ()> + 'a;
    }
}

impl<M: RawMutex + Debug, const N: usize> Debug for Pipe<M, N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! io {
    ($($type:ty),*) => {$(
        impl<M: RawMutex, const N: usize> ErrorType for $type {
            type Error = Infallible;
        }

        impl<M: RawMutex, const N: usize> Read for $type {
            async fn read(&mut self, buf: &mut [u8]) -> Result<usize, Infallible> {
                Ok(Pipe::read(self, buf).await)
            }
        }

        impl<M: RawMutex, const N: usize> Write for $type {
            async fn write(&mut self, buf: &[u8]) -> Result<usize, Infallible> {
                Ok(Pipe::write(self, buf).await)
            }

            async fn flush(&mut self) -> Result<(), Infallible> {
                Ok(())
            }
        }
    )*};
}

io!(Pipe<M, N>, &Pipe<M, N>);
