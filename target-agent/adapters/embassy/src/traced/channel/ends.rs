//! Handles that can only send, or only receive.

use core::pin::Pin;
use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::raw::RawMutex;

use super::futures::Queue;
use super::{
    Channel, DynamicReceiveFuture, DynamicSendFuture, ReceiveFuture, ReceiveReadyFuture,
    SendFuture, TryReceiveError, TrySendError,
};

/// Declares an end with its own methods and those that both have.
macro_rules! end {
    ($(#[$doc:meta])* $name:ident<$ch:lifetime> { $($own:tt)* }) => {
        $(#[$doc])*
        pub struct $name<$ch, M: RawMutex, T, const N: usize>(pub(super) &$ch Channel<M, T, N>);

        copy!([M: RawMutex, T, const N: usize] $name<'_, M, T, N>);
        opaque!([M: RawMutex, T, const N: usize] $name<'_, M, T, N>);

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

sink!(channel [M: RawMutex, T, const N: usize] Sender<'_, M, T, N>);
stream!([M: RawMutex, T, const N: usize] Receiver<'_, M, T, N>, poll_receive);

/// Declares the trait through which dynamic handles call these methods of a channel.
macro_rules! erased {
    ($($(#[$meta:meta])* fn $method:ident($($argument:ident: $type:ty)?) -> $output:ty
        $(where T: $bound:path)?;)*) => {
        trait Erased<T>: Queue<T> {$(
            $(#[$meta])*
            fn $method(&self $(, $argument: $type)?) -> $output $(where T: $bound)?;
        )*}

        impl<M: RawMutex, T, const N: usize> Erased<T> for Channel<M, T, N> {$(
            fn $method(&self $(, $argument: $type)?) -> $output $(where T: $bound)? {
                Channel::$method(self $(, $argument)?)
            }
        )*}
    };
}

erased! {
    #[track_caller]
    fn try_send(message: T) -> Result<(), TrySendError<T>>;
    fn poll_ready_to_send(cx: &mut Context<'_>) -> Poll<()>;
    fn is_full() -> bool;
    #[track_caller]
    fn try_receive() -> Result<T, TryReceiveError>;
    fn try_peek() -> Result<T, TryReceiveError> where T: Clone;
    #[track_caller]
    fn poll_receive(cx: &mut Context<'_>) -> Poll<T>;
    fn poll_ready_to_receive(cx: &mut Context<'_>) -> Poll<()>;
}

/// Declares the two dynamic forms of an end, which have the same methods.
macro_rules! dynamic {
    ($end:ident => $local:ident, $shared:ident<$ch:lifetime> { $($methods:tt)* }) => {
        #[doc = concat!("A [`", stringify!($end), "`] of any mutex and capacity.")]
        pub struct $local<$ch, T>(&$ch dyn Erased<T>);

        #[doc = concat!("A [`", stringify!($local), "`] that can be sent to another core or priority.")]
        pub struct $shared<$ch, T>(&$ch dyn Erased<T>);

        // SAFETY: it is made only from a channel whose mutex is `Send` and `Sync`.
        unsafe impl<T: Send> Send for $shared<'_, T> {}
        // SAFETY: likewise.
        unsafe impl<T: Send> Sync for $shared<'_, T> {}

        dynamic!($end => $local<$ch> [RawMutex] { $($methods)* });
        dynamic!($end => $shared<$ch> [RawMutex + Send + Sync] { $($methods)* });
    };
    ($end:ident => $name:ident<$ch:lifetime> [$($mutex:tt)*] { $($methods:tt)* }) => {
        copy!([T] $name<'_, T>);

        impl<$ch, M: $($mutex)*, T, const N: usize> From<$end<$ch, M, T, N>> for $name<$ch, T> {
            fn from(end: $end<$ch, M, T, N>) -> Self {
                Self(end.0)
            }
        }

        impl<$ch, T> $name<$ch, T> { $($methods)* }
    };
}

dynamic! {
    Sender => DynamicSender, SendDynamicSender<'ch> {
        /// See [`Channel::send`].
        #[track_caller]
        pub fn send(&self, message: T) -> DynamicSendFuture<'ch, T> {
            DynamicSendFuture::new(self.0, message)
        }

        forward! {
            #[track_caller]
            fn try_send(message: T) -> Result<(), TrySendError<T>>;
            fn poll_ready_to_send(cx: &mut Context<'_>) -> Poll<()>;
            fn is_full() -> bool;
        }
    }
}

dynamic! {
    Receiver => DynamicReceiver, SendDynamicReceiver<'ch> {
        /// See [`Channel::receive`].
        #[track_caller]
        pub fn receive(&self) -> DynamicReceiveFuture<'ch, T> {
            DynamicReceiveFuture::new(self.0)
        }

        forward! {
            #[track_caller]
            fn try_receive() -> Result<T, TryReceiveError>;
            fn try_peek() -> Result<T, TryReceiveError> where T: Clone;
            #[track_caller]
            fn poll_receive(cx: &mut Context<'_>) -> Poll<T>;
            fn poll_ready_to_receive(cx: &mut Context<'_>) -> Poll<()>;
        }
    }
}

/// The former name of [`SendDynamicReceiver`].
#[deprecated = "use `SendDynamicReceiver`"]
pub type SendableDynamicReceiver<'ch, T> = SendDynamicReceiver<'ch, T>;
