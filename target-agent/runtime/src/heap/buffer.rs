//! Ownership of one message.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ops::{Deref, DerefMut};

use ipcscope_agent::Spec;

use super::layout::Contents;
use super::{Descriptor, NONE, PoolEntry, Shape, cache};
use crate::board::Core;
use crate::trace::Points;
use crate::{Board, Error, MAX_POOLS, Message, Payload};

static FREES: [Points; MAX_POOLS] = [const { Points::new() }; _];

/// A message's bytes, or its value, which return to their pool when this is dropped.
///
/// Other buffers may be [chained](Buffer::append) to one of bytes. It then dereferences to its own
/// part, and owns the rest.
pub struct Buffer<B: Board, T: Payload + ?Sized = [u8]> {
    pub(super) descriptor: &'static Descriptor,
    board: PhantomData<fn(&T) -> B>,
}

impl<B: Board> Buffer<B> {
    /// # Safety
    /// The caller must have just won the descriptor's claim.
    #[inline(always)]
    pub(super) unsafe fn new(descriptor: &'static Descriptor, len: u16) -> Self {
        let contents = Contents { len, next: NONE, route: NONE, writer: 0, is_corrupted: false };
        // SAFETY: the claim gives sole access.
        unsafe { descriptor.contents.set(contents) };
        Self { descriptor, board: PhantomData }
    }

    /// # Safety
    /// The caller must own the descriptor at `index`, which [`Buffer::into_index`] gave.
    #[inline(always)]
    pub(crate) unsafe fn from_index(index: u16) -> Self {
        Self { descriptor: Descriptor::at::<B>(index), board: PhantomData }
    }

    /// Gives it up without freeing it.
    #[inline(always)]
    pub(crate) fn into_index(self) -> u16 {
        ManuallyDrop::new(self).descriptor.place().index
    }

    #[inline(always)]
    pub(crate) fn change<R>(&mut self, change: impl FnOnce(&mut Contents) -> R) -> R {
        // SAFETY: this owns the descriptor, and is not borrowed.
        unsafe { self.descriptor.contents.update(change) }
    }

    /// Shortens its own part to at most `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        if len < self.len() {
            // What is cut off would not be written back with the rest, but at any later time.
            cache::clean::<B>(self.descriptor, self.contents().len);
            self.change(|contents| contents.len = len as u16);
        }
    }

    /// Gives its own part any length that its pool allows, or fails with [`Error::TooLong`]. New
    /// bytes hold whatever they held last.
    pub fn resize(&mut self, len: usize) -> Result<(), Error> {
        if len > self.pool().size.into() {
            return Err(Error::TooLong);
        }
        self.truncate(len);
        self.change(|contents| contents.len = len as u16);
        Ok(())
    }

    /// The same buffer as a `T`, if that is what its bytes are.
    pub fn into_typed<T: Message>(self) -> Result<Buffer<B, T>, Self> {
        if self.is_chained() { Err(self) } else { self.check() }
    }

    #[inline(always)]
    pub(crate) fn check<T: Payload + ?Sized>(self) -> Result<Buffer<B, T>, Self> {
        // SAFETY: its bytes are valid.
        if T::is_valid(&self) { Ok(unsafe { self.cast() }) } else { Err(self) }
    }
}

impl<B: Board, T: Payload + ?Sized> Buffer<B, T> {
    /// # Safety
    /// Its bytes must be a valid `U`.
    #[inline(always)]
    pub(crate) unsafe fn cast<U: Payload + ?Sized>(self) -> Buffer<B, U> {
        Buffer { descriptor: ManuallyDrop::new(self).descriptor, board: PhantomData }
    }

    /// The same buffer as bytes.
    #[inline(always)]
    pub fn into_bytes(self) -> Buffer<B> {
        // SAFETY: a message has no padding.
        unsafe { self.cast() }
    }

    /// Its descriptor's number in the pool, as the debugger shows it.
    #[inline(always)]
    pub fn descriptor(&self) -> u16 {
        self.descriptor.place().number
    }

    #[inline(always)]
    pub(crate) fn pool_index(&self) -> u8 {
        self.descriptor.place().pool
    }

    pub(crate) fn pool(&self) -> &'static Shape {
        PoolEntry::at::<B>(self.pool_index()).shape()
    }

    #[inline(always)]
    pub(crate) fn contents(&self) -> &Contents {
        // SAFETY: this owns the descriptor, and only a mutable borrow of it can change them.
        unsafe { self.descriptor.contents.get() }
    }

    #[inline(always)]
    fn value(&self) -> *mut T {
        T::cast(self.descriptor.bytes::<B>(self.contents().len))
    }
}

impl<B: Board, T: Payload + ?Sized> Deref for Buffer<B, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: only the descriptor's owner uses these bytes, and the claim or the lane that it
        // came by acquired the previous owner's writes. They were valid when it became a `T`.
        unsafe { &*self.value() }
    }
}

impl<B: Board, T: Payload + ?Sized> DerefMut for Buffer<B, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.value() }
    }
}

impl<B: Board, T: Payload + ?Sized> Drop for Buffer<B, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: this is the last use of its owner.
        unsafe { free::<B>(self.descriptor) }
    }
}

/// # Safety
/// The caller must own the descriptor, and so its chain, and not use them again.
#[inline]
unsafe fn free<B: Board>(descriptor: &'static Descriptor) {
    // SAFETY: the caller's promise.
    unsafe {
        match free_part::<B>(descriptor) {
            NONE => {}
            next => free_chain::<B>(next),
        }
    }
}

#[cold]
#[inline(never)]
unsafe fn free_chain<B: Board>(mut next: u16) {
    while next != NONE {
        // SAFETY: as for `free`.
        next = unsafe { free_part::<B>(Descriptor::at::<B>(next)) };
    }
}

/// Gives the next part.
#[inline(always)]
unsafe fn free_part<B: Board>(descriptor: &'static Descriptor) -> u16 {
    // SAFETY: as for `free`.
    unsafe { release::<B>(descriptor, || descriptor.trace::<B>(&FREES, Spec::free)) }
}

/// As [`free_part`], with the caller's own way to `trace` it.
#[inline(always)]
pub(super) unsafe fn release<B: Board>(descriptor: &Descriptor, trace: impl FnOnce()) -> u16 {
    // SAFETY: as for `free`.
    let Contents { len, next, .. } = *unsafe { descriptor.contents.get() };
    // SAFETY: likewise. A dirty line could otherwise be written over the next owner's message.
    unsafe { cache::invalidate::<B>(descriptor, len) };
    trace();
    descriptor.claim.release();
    next
}

impl Descriptor {
    /// Records an event about this descriptor, with its pool's point among `points`.
    #[inline(always)]
    pub(super) fn trace<B: Board>(
        &self,
        points: &[Points; MAX_POOLS],
        spec: fn(ipcscope_agent::Id, u16) -> Spec,
    ) {
        if !ipcscope_agent::ENABLED {
            return;
        }
        let place = self.place();
        let spec = || {
            let pool = PoolEntry::at::<B>(place.pool).shape();
            spec(pool.id(), pool.buffers)
        };
        let points = &points[usize::from(place.pool) % MAX_POOLS];
        if let Some(point) = points.get(Core::current::<B>(), spec) {
            point.record(place.number.into(), 0);
        }
    }
}

impl<B: Board, T: Payload + core::fmt::Debug + ?Sized> core::fmt::Debug for Buffer<B, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        (**self).fmt(f)
    }
}
