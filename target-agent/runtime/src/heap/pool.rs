//! Taking buffers from a pool.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::panic::Location;
use core::sync::atomic::Ordering::Relaxed;

use ipcscope_agent::{Line, Refusal, Spec, faults};

use super::{Descriptor, PoolEntry, Shape};
use crate::board::Core;
use crate::trace::{self, Points};
use crate::{Board, Buffer, Error, Message, Payload};

/// A pool of buffers, from [`Runtime::pool`](crate::Runtime::pool).
pub struct Pool<B: Board> {
    entry: &'static PoolEntry,
    allocs: Points,
    board: PhantomData<fn() -> B>,
}

impl<B: Board> Pool<B> {
    pub(crate) fn new(entry: &'static PoolEntry) -> Self {
        Self { entry, allocs: Points::new(), board: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> &'static Shape {
        self.entry.shape()
    }

    /// The longest message that one of its buffers holds.
    #[inline]
    pub fn buffer_size(&self) -> usize {
        self.shape().size.into()
    }

    /// Takes a buffer for a message of `len` bytes. It holds whatever it held last.
    ///
    /// Fails with [`Error::TooLong`] or [`Error::Exhausted`]. It never waits for another core, so
    /// two that reach for the last buffer at the same moment may both be refused.
    #[inline]
    #[track_caller]
    pub fn alloc(&self, len: usize) -> Result<Buffer<B>, Error> {
        let (core, shape) = (Core::current::<B>(), self.shape());
        let buffer = self.take(core, Line::caller(), len)?;
        let spec = || Spec::alloc(shape.id(), shape.buffers);
        if let Some(point) = self.allocs.at(core, Location::caller(), spec) {
            point.record(buffer.descriptor().into(), 0);
        }
        Ok(buffer)
    }

    /// Takes a buffer that holds `value`, which can then be changed in place.
    #[inline]
    #[track_caller]
    pub fn alloc_with<T: Message>(&self, value: T) -> Result<Buffer<B, T>, Error> {
        self.alloc_copy(&value)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn alloc_copy<T: Payload + ?Sized>(&self, value: &T) -> Result<Buffer<B, T>, Error> {
        let mut buffer = self.alloc(size_of_val(value))?;
        // SAFETY: the buffer is as long as the value and aligned for any, and is then a valid `T`.
        unsafe {
            value.copy_to(buffer.as_mut_ptr());
            Ok(buffer.cast())
        }
    }

    /// Takes as many buffers as `len` bytes need, [chained](Buffer::append) into one message.
    #[track_caller]
    pub fn alloc_chain(&self, len: usize) -> Result<Buffer<B>, Error> {
        let size = self.buffer_size().max(1);
        let mut chain = self.alloc(len.min(size))?;
        for start in (size..len).step_by(size) {
            chain.append(self.alloc(size.min(len - start))?);
        }
        Ok(chain)
    }

    /// As [`Pool::alloc`], but the caller traces it. Each descriptor is tried once.
    #[inline(always)]
    pub(crate) fn take(&self, core: Core, line: Line, len: usize) -> Result<Buffer<B>, Error> {
        let Shape { first_descriptor: first, buffers, size, .. } = *self.shape();
        if len > size.into() {
            return Err(self.refuse(line, Refusal::WrongSize, Error::TooLong));
        }
        let cursor = core.of(&self.entry.cursors);
        let mut index = cursor.load(Relaxed);
        for _ in 0..buffers {
            let descriptor = Descriptor::at::<B>(index);
            index = if index + 1 - first < buffers { index + 1 } else { first };
            if descriptor.claim.try_take::<B>(core) {
                if faults::may_be_due() && faults::at_alloc(self.shape().id()) {
                    descriptor.claim.release();
                    break;
                }
                cursor.store(index, Relaxed);
                // SAFETY: this core has just won the descriptor's claim.
                return Ok(unsafe { Buffer::new(descriptor, len as u16) });
            }
        }
        Err(self.refuse(line, Refusal::Exhausted, Error::Exhausted))
    }

    #[cold]
    fn refuse(&self, line: Line, why: Refusal, error: Error) -> Error {
        trace::record_at::<B>(line, |_| Spec::refuse(self.shape().id()), why as u16, 0);
        error
    }
}
