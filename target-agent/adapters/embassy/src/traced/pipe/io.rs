//! The traits of embedded-io-async. No method is an `async fn`, which cannot know its caller's line.

use core::convert::Infallible;

use embassy_sync::blocking_mutex::raw::RawMutex;
use embedded_io_async::{BufRead, ErrorType, Read, Write};
use ipcscope_adapter::Wait;

use super::futures::{Reading, Writing};
use super::{Pipe, Reader, Writer};

type Done<T> = Result<T, Infallible>;

/// Implements these traits for a type, whose value `$it` reaches its pipe by `$pipe`.
macro_rules! implement {
    ($($trait:ident),* for $type:ty, |$it:ident| $pipe:expr) => {
        impl<M: RawMutex, const N: usize> ErrorType for $type {
            type Error = Infallible;
        }

        $(impl<M: RawMutex, const N: usize> $trait for $type {
            implement!($trait, $it, $pipe);
        })*
    };
    (Read, $it:ident, $pipe:expr) => {
        #[track_caller]
        fn read(&mut self, buf: &mut [u8]) -> impl Future<Output = Done<usize>> {
            let ($it, wait) = (self, Wait::here());
            async move { Ok(Reading { pipe: $pipe, buf, wait }.await) }
        }
    };
    (Write, $it:ident, $pipe:expr) => {
        #[track_caller]
        fn write(&mut self, buf: &[u8]) -> impl Future<Output = Done<usize>> {
            let ($it, wait) = (self, Wait::here());
            async move { Ok(Writing { pipe: $pipe, buf, wait }.await) }
        }

        #[track_caller]
        fn write_all(&mut self, buf: &[u8]) -> impl Future<Output = Done<()>> {
            let ($it, wait) = (self, Wait::here());
            async move {
                Writing { pipe: $pipe, buf, wait }.finish().await;
                Ok(())
            }
        }

        async fn flush(&mut self) -> Done<()> {
            Ok(())
        }
    };
}

implement!(Read, Write for Pipe<M, N>, |pipe| &*pipe);
implement!(Read, Write for &Pipe<M, N>, |pipe| *pipe);
implement!(Read for Reader<'_, M, N>, |reader| reader.0);
implement!(Write for Writer<'_, M, N>, |writer| writer.0);

impl<M: RawMutex, const N: usize> BufRead for Reader<'_, M, N> {
    #[track_caller]
    fn fill_buf(&mut self) -> impl Future<Output = Done<&[u8]>> {
        let filling = Reader::fill_buf(self);
        async move { Ok(filling.await) }
    }

    #[track_caller]
    fn consume(&mut self, amount: usize) {
        Reader::consume(self, amount);
    }
}
