//! The pipe. Each write is a message, which is taken when its last byte is read.

mod ends;
mod futures;
mod io;
mod locked;
mod writes;

use core::future::poll_fn;

use embassy_sync::blocking_mutex::Mutex;
use embassy_sync::blocking_mutex::raw::RawMutex;
pub use embassy_sync::pipe::{TryReadError, TryWriteError};
pub use ends::{DynamicReader, DynamicWriter, Reader, Writer};
use futures::Stream;
pub use futures::{
    DynamicFillBufFuture, DynamicReadFuture, DynamicWriteFuture, FillBufFuture, ReadFuture,
    WriteFuture,
};
use ipcscope_adapter::Wait;
use ipcscope_agent::Line;
use locked::{Locked, Waiter};

/// A stream with room for `N` bytes, and any number of writers and readers.
///
/// It behaves as [`embassy_sync::pipe::Pipe`] does.
pub struct Pipe<M: RawMutex, const N: usize>(Mutex<M, Locked<N>>);

impl<M: RawMutex, const N: usize> Pipe<M, N> {
    /// An empty pipe, which the debugger shows as `name`.
    #[track_caller]
    pub const fn named(name: &'static str) -> Self {
        Self(Mutex::new(Locked::named(name)))
    }

    fn lock<R>(&self, body: impl FnOnce(&Locked<N>) -> R) -> R {
        self.0.lock(|locked| locked.enter(body))
    }

    /// Its one reader, which can look at bytes in place, and a writer.
    pub fn split(&mut self) -> (Reader<'_, M, N>, Writer<'_, M, N>) {
        (Reader(self), Writer(self))
    }

    /// Writes some of `buf` once there is room, and says how much.
    #[track_caller]
    pub fn write<'a>(&'a self, buf: &'a [u8]) -> WriteFuture<'a, M, N> {
        WriteFuture::new(self, buf)
    }

    /// Writes all of `buf`, in as many writes as that takes.
    #[track_caller]
    pub fn write_all<'a>(&'a self, buf: &'a [u8]) -> impl Future<Output = ()> + 'a {
        self.write(buf).finish()
    }

    /// Writes some of `buf` now, unless the pipe is full.
    #[track_caller]
    pub fn try_write(&self, buf: &[u8]) -> Result<usize, TryWriteError> {
        self.put(Line::caller(), None, buf).ok_or(TryWriteError::Full)
    }

    /// Writes `buf` until it ends or the pipe is full.
    #[track_caller]
    pub fn try_write_all(&self, mut buf: &[u8]) -> Result<(), TryWriteError> {
        while !buf.is_empty() {
            buf = &buf[self.try_write(buf)?..];
        }
        Ok(())
    }

    /// Reads into `buf` once there are bytes, and says how many.
    #[track_caller]
    pub fn read<'a>(&'a self, buf: &'a mut [u8]) -> ReadFuture<'a, M, N> {
        ReadFuture::new(self, buf)
    }

    /// Reads into `buf` now, unless the pipe is empty.
    #[track_caller]
    pub fn try_read(&self, buf: &mut [u8]) -> Result<usize, TryReadError> {
        self.take(Line::caller(), None, buf).ok_or(TryReadError::Empty)
    }

    /// Drops every byte. Each write is traced as a get, which keeps the depth right.
    #[track_caller]
    pub fn clear(&self) {
        let line = Line::caller();
        self.lock(|locked| locked.clear(line));
    }

    /// Waits until no more bytes fit.
    #[track_caller]
    pub fn wait_full(&self) -> impl Future<Output = ()> + '_ {
        let mut wait = Wait::here();
        poll_fn(move |cx| self.lock(|locked| locked.poll_full(cx, &mut wait)))
    }

    /// Whether no more bytes fit.
    pub fn is_full(&self) -> bool {
        self.len() == N
    }

    /// Whether no byte is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The most bytes that it holds.
    pub const fn capacity(&self) -> usize {
        N
    }

    /// How many bytes are waiting.
    pub fn len(&self) -> usize {
        self.lock(|locked| locked.pipe.len())
    }

    /// How many more bytes fit.
    pub fn free_capacity(&self) -> usize {
        N - self.len()
    }
}

impl<M: RawMutex, const N: usize> Stream for Pipe<M, N> {
    fn put(&self, line: Line, waiter: Waiter<'_, '_>, buf: &[u8]) -> Option<usize> {
        self.lock(|locked| locked.write(line, waiter, buf))
    }

    fn take(&self, line: Line, waiter: Waiter<'_, '_>, buf: &mut [u8]) -> Option<usize> {
        self.lock(|locked| locked.read(line, waiter, buf))
    }

    fn lend(&self, waiter: Waiter<'_, '_>) -> Option<*const [u8]> {
        self.lock(|locked| locked.fill(waiter))
    }

    fn release(&self, line: Line, len: usize) {
        self.lock(|locked| locked.consume(line, len));
    }
}

unnamed!([M: RawMutex, const N: usize] Pipe<M, N>, "pipe");
opaque!([M: RawMutex, const N: usize] Pipe<M, N>);
