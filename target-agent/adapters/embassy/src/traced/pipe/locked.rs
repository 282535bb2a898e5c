//! What a pipe does under its lock.
#![allow(unsafe_code)]

use core::cell::RefCell;
use core::pin::pin;
use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::raw::NoopRawMutex;
use embassy_sync::pipe::{Pipe, Reader};
use ipcscope_adapter::{End, Ledger, Shape, Wait, struck_byte};
use ipcscope_agent::Line;
use ipcscope_agent::faults::Fault;

use super::writes::Writes;

/// A future's context and its wait. A call that has none does not wait.
pub type Waiter<'a, 'w> = Option<(&'a mut Context<'w>, &'a mut Wait)>;

pub(super) struct Locked<const N: usize> {
    pub(super) pipe: Pipe<NoopRawMutex, N>,
    writes: RefCell<Writes<N>>,
    ledger: Ledger,
}

impl<const N: usize> Locked<N> {
    #[track_caller]
    pub(super) const fn named(name: &'static str) -> Self {
        let ledger = Ledger::new(name, const { &Shape::pipe(N) });
        Self { pipe: Pipe::new(), writes: RefCell::new(Writes::new()), ledger }
    }

    /// Runs `body`, after writing what the debugger has injected.
    pub(super) fn enter<R>(&self, body: impl FnOnce(&Self) -> R) -> R {
        self.ledger.enter(End::Sending);
        self.ledger.collect(|bytes| self.write_whole(None, &[bytes]));
        let result = body(self);
        self.ledger.set_room(self.pipe.free_capacity());
        result
    }

    /// Writes `parts` as one message, if there is room for all of it.
    fn write_whole(&self, line: Option<Line>, parts: &[&[u8]]) -> bool {
        let len = parts.iter().map(|part| part.len()).sum();
        if len > self.pipe.free_capacity() {
            return false;
        }
        self.record(line, parts, len);
        for mut part in parts.iter().copied().filter(|part| !part.is_empty()) {
            // The original stops where its buffer wraps.
            while let Ok(len @ 1..) = self.pipe.try_write(part) {
                part = &part[len..];
            }
        }
        true
    }

    fn record(&self, line: Option<Line>, parts: &[&[u8]], len: usize) {
        self.ledger.put_bytes(line, parts);
        self.writes.borrow_mut().push(len);
    }

    /// How many bytes of `buf` are written, or `None` if the pipe is full.
    pub(super) fn write(&self, line: Line, waiter: Waiter<'_, '_>, buf: &[u8]) -> Option<usize> {
        let fitting = &buf[..buf.len().min(self.pipe.free_capacity())];
        let fault = if fitting.is_empty() { None } else { self.ledger.fault() };
        if let Some(fault) = fault {
            waiter.into_iter().for_each(|(cx, wait)| self.ledger.follow_sender(cx, wait, true));
            self.write_with(fault, line, fitting);
            return Some(fitting.len());
        }
        let written = match waiter {
            Some((cx, wait)) => {
                let written = ready(self.pipe.write(buf), cx);
                self.ledger.follow_sender(cx, wait, written.is_some());
                written
            }
            None => self.pipe.try_write(buf).inspect_err(|_| self.ledger.refuse(line)).ok(),
        };
        if let Some(len @ 1..) = written {
            self.record(Some(line), &[&buf[..len]], len);
        }
        written
    }

    /// There is room for `bytes`.
    #[cold]
    fn write_with(&self, fault: Fault, line: Line, bytes: &[u8]) {
        let write = |parts: &[&[u8]]| self.write_whole(Some(line), parts);
        let fits = match (fault, struck_byte(Some(fault), bytes.len())) {
            (Fault::Drop, _) => true,
            (Fault::Duplicate, _) => write(&[bytes]) && write(&[bytes]),
            (_, Some((at, mask))) => write(&[&bytes[..at], &[bytes[at] ^ mask], &bytes[at + 1..]]),
            (_, None) => write(&[bytes]),
        };
        if !fits {
            self.ledger.refuse(line);
        }
    }

    /// How many bytes are read into `buf`, or `None` if the pipe is empty.
    pub(super) fn read(&self, line: Line, waiter: Waiter<'_, '_>, buf: &mut [u8]) -> Option<usize> {
        let read = match waiter {
            Some((cx, wait)) => self.receive(self.pipe.read(buf), cx, wait),
            None => self.pipe.try_read(buf).ok(),
        };
        read.inspect(|&len| self.take(line, len))
    }

    /// The next bytes, which stay as they are until they are consumed.
    pub(super) fn fill(&self, waiter: Waiter<'_, '_>) -> Option<*const [u8]> {
        let mut reader = self.reader();
        let bytes = match waiter {
            Some((cx, wait)) => self.receive(reader.fill_buf(), cx, wait),
            None => reader.try_fill_buf().ok(),
        };
        bytes.map(core::ptr::from_ref)
    }

    pub(super) fn consume(&self, line: Line, len: usize) {
        self.reader().consume(len);
        self.take(line, len);
    }

    pub(super) fn clear(&self, line: Line) {
        self.take(line, self.pipe.len());
        self.pipe.clear();
    }

    pub(super) fn poll_full(&self, cx: &mut Context<'_>, wait: &mut Wait) -> Poll<()> {
        let poll = pin!(self.pipe.wait_full()).poll(cx);
        self.ledger.follow_receiver(cx, Some(wait), poll.is_ready());
        poll
    }

    fn receive<F: Future>(
        &self,
        it: F,
        cx: &mut Context<'_>,
        wait: &mut Wait,
    ) -> Option<F::Output> {
        let output = ready(it, cx);
        self.ledger.follow_receiver(cx, Some(wait), output.is_some());
        output
    }

    /// Records the get of each write that ends in the next `len` bytes.
    fn take(&self, line: Line, len: usize) {
        let ended = self.writes.borrow_mut().pop(len);
        (0..ended).for_each(|_| self.ledger.get::<()>(line, None));
    }

    fn reader(&self) -> Reader<'_, NoopRawMutex, N> {
        // SAFETY: a reader is that reference. Only our one `Reader` gets here, and the `&mut` that
        // the original's `split` takes would end the borrow of the bytes that it has lent.
        unsafe { core::mem::transmute(&self.pipe) }
    }
}

fn ready<F: Future>(future: F, cx: &mut Context<'_>) -> Option<F::Output> {
    match pin!(future).poll(cx) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

/// Stands in for the method that the original has from 0.9 on, which takes precedence.
trait WaitFull {
    async fn wait_full(&self);
}

impl<const N: usize> WaitFull for Pipe<NoopRawMutex, N> {
    async fn wait_full(&self) {
        core::future::poll_fn(|cx| {
            cx.waker().wake_by_ref();
            if self.is_full() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}
