//! Handles that can only write, or only read.
#![allow(unsafe_code)]

use embassy_sync::blocking_mutex::raw::RawMutex;
use ipcscope_agent::Line;

use super::futures::Stream;
use super::{
    DynamicFillBufFuture, DynamicReadFuture, DynamicWriteFuture, FillBufFuture, Pipe, ReadFuture,
    TryReadError, TryWriteError, WriteFuture,
};

/// The writing side of a [`Pipe`].
pub struct Writer<'p, M: RawMutex, const N: usize>(pub(super) &'p Pipe<M, N>);

/// A [`Writer`] of any mutex and capacity.
pub struct DynamicWriter<'p>(&'p dyn Stream);

/// The reading side of a [`Pipe`].
pub struct Reader<'p, M: RawMutex, const N: usize>(pub(super) &'p Pipe<M, N>);

/// A [`Reader`] of any mutex and capacity.
pub struct DynamicReader<'p>(&'p dyn Stream);

copy!([M: RawMutex, const N: usize] Writer<'_, M, N>);
copy!([] DynamicWriter<'_>);
opaque!([M: RawMutex, const N: usize] Writer<'_, M, N>);
opaque!([M: RawMutex, const N: usize] Reader<'_, M, N>);

impl<M: RawMutex, const N: usize> Writer<'_, M, N> {
    forward! {
        #[track_caller]
        fn write<'a>(buf: &'a [u8]) -> WriteFuture<'a, M, N>;
        #[track_caller]
        fn write_all<'a>(buf: &'a [u8]) -> impl Future<Output = ()> + 'a;
        #[track_caller]
        fn try_write(buf: &[u8]) -> Result<usize, TryWriteError>;
    }
}

impl DynamicWriter<'_> {
    /// See [`Pipe::write`].
    #[track_caller]
    pub fn write<'a>(&'a self, buf: &'a [u8]) -> DynamicWriteFuture<'a> {
        DynamicWriteFuture::new(self.0, buf)
    }

    /// See [`Pipe::try_write`].
    #[track_caller]
    pub fn try_write(&self, buf: &[u8]) -> Result<usize, TryWriteError> {
        self.0.put(Line::caller(), None, buf).ok_or(TryWriteError::Full)
    }
}

macro_rules! reading {
    ($read:ident, $fill:ident $(, $argument:ident)*) => {
        /// See [`Pipe::read`].
        #[track_caller]
        pub fn read<'a>(&'a self, buf: &'a mut [u8]) -> $read<'a $(, $argument)*> {
            $read::new(self.0, buf)
        }

        /// See [`Pipe::try_read`].
        #[track_caller]
        pub fn try_read(&self, buf: &mut [u8]) -> Result<usize, TryReadError> {
            self.0.take(Line::caller(), None, buf).ok_or(TryReadError::Empty)
        }

        /// The next bytes in place, once there are any.
        #[track_caller]
        pub fn fill_buf(&mut self) -> $fill<'_ $(, $argument)*> {
            $fill::new(self.0)
        }

        /// The next bytes in place, unless the pipe is empty.
        pub fn try_fill_buf(&mut self) -> Result<&[u8], TryReadError> {
            // SAFETY: the pipe's one reader stays borrowed, so nothing gives their room back.
            self.0.lend(None).map(|bytes| unsafe { &*bytes }).ok_or(TryReadError::Empty)
        }

        /// Takes `amount` of those bytes. Panics if there are fewer.
        #[track_caller]
        pub fn consume(&mut self, amount: usize) {
            self.0.release(Line::caller(), amount);
        }
    };
}

impl<M: RawMutex, const N: usize> Reader<'_, M, N> {
    reading!(ReadFuture, FillBufFuture, M, N);
}

impl DynamicReader<'_> {
    reading!(DynamicReadFuture, DynamicFillBufFuture);
}

impl<'p, M: RawMutex, const N: usize> From<Writer<'p, M, N>> for DynamicWriter<'p> {
    fn from(writer: Writer<'p, M, N>) -> Self {
        Self(writer.0)
    }
}

impl<'p, M: RawMutex, const N: usize> From<Reader<'p, M, N>> for DynamicReader<'p> {
    fn from(reader: Reader<'p, M, N>) -> Self {
        Self(reader.0)
    }
}
