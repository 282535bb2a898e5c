//! Buffers as plain numbers, for code that cannot hold a Rust value.
#![allow(unsafe_code)]

use core::panic::Location;

use ipcscope_agent::Spec;

use super::buffer::release;
use super::{Descriptor, NONE, PoolEntry};
use crate::{Board, Buffer, trace};

/// Stands for a [`Buffer`] on any core. Who owns it is for its users to agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct RawBuffer(u16);

impl RawBuffer {
    /// Returns the buffer and its chain to their pools. Unlike a drop, it is traced with its line.
    ///
    /// # Safety
    /// As for [`Buffer::from_raw`].
    #[track_caller]
    pub unsafe fn free<B: Board>(self) {
        let (line, mut next) = (Location::caller(), self.0);
        while next != NONE {
            let descriptor = Descriptor::at::<B>(next);
            let pool = PoolEntry::at::<B>(descriptor.place().pool).shape();
            let spec = |_| Spec::free(pool.id(), pool.buffers).at(line);
            let trace = || trace::record::<B>(spec, descriptor.place().number, 0);
            // SAFETY: the caller's promise.
            next = unsafe { release::<B>(descriptor, trace) };
        }
    }
}

impl<B: Board> Buffer<B> {
    /// Its handle, which is good only for as long as this keeps the buffer.
    pub fn as_raw(&self) -> RawBuffer {
        RawBuffer(self.descriptor.place().index)
    }

    /// Gives it up without freeing it.
    #[must_use = "the buffer leaks without its handle"]
    pub fn into_raw(self) -> RawBuffer {
        RawBuffer(self.into_index())
    }

    /// Takes back what [`Buffer::into_raw`] gave.
    ///
    /// # Safety
    /// Each handle may be taken back once. If it comes from another core, whatever brought it must
    /// have acquired that core's writes.
    pub unsafe fn from_raw(raw: RawBuffer) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::from_index(raw.0) }
    }
}
