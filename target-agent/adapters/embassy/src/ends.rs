//! Handles that can only send, or only receive.

use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::raw::RawMutex;

use crate::{
    Channel, ReceiveFuture, ReceiveReadyFuture, SendFuture, TryReceiveError, TrySendError,
};

/// Declares an end with its own methods and those that both have, each forwarded to the channel.
macro_rules! end {
    ($(#[$doc:meta])* $name:ident<$ch:lifetime> { $($own:tt)* }) => {
        $(#[$doc])*
        pub struct $name<$ch, M: RawMutex, T, const N: usize>(pub(crate) &$ch Channel<M, T, N>);

        impl<M: RawMutex, T, const N: usize> Clone for $name<'_, M, T, N> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<M: RawMutex, T, const N: usize> Copy for $name<'_, M, T, N> {}

        impl<$ch, M: RawMutex, T, const N: usize> $name<$ch, M, T, N> {
            /// See [`Channel::capacity`].
            pub const fn capacity(&self) -> usize {
                N
            }

            forward! {
                $($own)*
                #[track_caller]
                fn clear() -> ();
                fn free_capacity() -> usize;
                fn len() -> usize;
                fn is_empty() -> bool;
                fn is_full() -> bool;
            }
        }
    };
}

macro_rules! forward {
    ($($(#[$meta:meta])* fn $method:ident($($argument:ident: $type:ty)?) -> $output:ty
        $(where T: $bound:path)?;)*) => {$(
        #[doc = concat!("See [`Channel::", stringify!($method), "`].")]
        $(#[$meta])*
        pub fn $method(&self $(, $argument: $type)?) -> $output $(where T: $bound)? {
            self.0.$method($($argument)?)
        }
    )*};
}

end! {
    /// The sending side of a [`Channel`].
    Sender<'ch> {
        #[track_caller]
        fn send(message: T) -> SendFuture<'ch, M, T, N>;
        #[track_caller]
        fn try_send(message: T) -> Result<(), TrySendError<T>>;
        fn poll_ready_to_send(cx: &mut Context<'_>) -> Poll<()>;
    }
}

end! {
    /// The receiving side of a [`Channel`].
    Receiver<'ch> {
        #[track_caller]
        fn receive() -> ReceiveFuture<'ch, M, T, N>;
        #[track_caller]
        fn ready_to_receive() -> ReceiveReadyFuture<'ch, M, T, N>;
        #[track_caller]
        fn try_receive() -> Result<T, TryReceiveError>;
        fn try_peek() -> Result<T, TryReceiveError> where T: Clone;
        #[track_caller]
        fn poll_receive(cx: &mut Context<'_>) -> Poll<T>;
        fn poll_ready_to_receive(cx: &mut Context<'_>) -> Poll<()>;
    }
}
