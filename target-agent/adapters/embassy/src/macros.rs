//! What many of the types declare alike. Each macro takes its generic parameters in brackets.

/// Methods that pass their arguments on to the type's first field.
macro_rules! forward {
    ($($(#[$meta:meta])* fn $method:ident$(<$life:lifetime>)?($($argument:ident: $type:ty)?)
        -> $output:ty $(where T: $bound:path)?;)*) => {$(
        #[doc = concat!("As the original's `", stringify!($method), "`.")]
        $(#[$meta])*
        #[inline]
        pub fn $method$(<$life>)?(&$($life)? self $(, $argument: $type)?) -> $output
        $(where T: $bound)? {
            self.0.$method($($argument)?)
        }
    )*};
}

/// `new` and `Default`, for a type that has `named`.
macro_rules! unnamed {
    ([$($generics:tt)*] $type:ty, $name:literal) => {
        impl<$($generics)*> $type {
            #[doc = concat!("An empty one, which the debugger shows as `", $name, "`.")]
            #[track_caller]
            pub const fn new() -> Self {
                Self::named($name)
            }
        }

        impl<$($generics)*> Default for $type {
            #[track_caller]
            fn default() -> Self {
                Self::new()
            }
        }
    };
}

/// `Clone` and `Copy` with no bounds on the parameters.
macro_rules! copy {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> Clone for $type {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($generics)*> Copy for $type {}
    };
}

/// A `Debug` that takes no lock, and so shows only the name.
macro_rules! opaque {
    ([$($generics:tt)*] $name:ident<$($argument:tt),*>) => {
        impl<$($generics)*> core::fmt::Debug for $name<$($argument),*> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

/// A `Stream` of `T` that never ends, from the method `$poll`.
macro_rules! stream {
    ([$($generics:tt)*] $type:ty, $poll:ident) => {
        impl<$($generics)*> futures_core::Stream for $type {
            type Item = T;

            #[track_caller]
            #[inline]
            fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
                self.$poll(cx).map(Some)
            }
        }
    };
}

/// A `Sink` of `T` that has nothing to flush.
macro_rules! sink {
    (channel $generics:tt $type:ty) => {
        sink!($generics $type, TrySendError<T>, |it, cx, item| {
            it.poll_ready_to_send(cx),
            it.try_send(item)
        });
    };
    (signal $generics:tt $type:ty) => {
        sink!($generics $type, core::convert::Infallible, |it, _cx, item| {
            Poll::Ready(_ = it),
            Ok(it.signal(item))
        });
    };
    ([$($generics:tt)*] $type:ty, $error:ty, |$it:ident, $cx:ident, $item:ident| {
        $ready:expr, $send:expr
    }) => {
        impl<$($generics)*> futures_sink::Sink<T> for $type {
            type Error = $error;

            fn poll_ready(self: Pin<&mut Self>, $cx: &mut Context<'_>) -> Poll<Result<(), $error>> {
                let $it = &*self;
                $ready.map(Ok)
            }

            #[track_caller]
            #[inline]
            fn start_send(self: Pin<&mut Self>, $item: T) -> Result<(), $error> {
                let $it = &*self;
                $send
            }

            fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), $error>> {
                Poll::Ready(Ok(()))
            }

            fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), $error>> {
                Poll::Ready(Ok(()))
            }
        }
    };
}
