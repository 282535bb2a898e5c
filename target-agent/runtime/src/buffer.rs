//! Ownership of one buffer.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::Ordering::Relaxed;

use ipcscope_agent::{Hint, Spec, Tracer};

use crate::lane::Lane;
use crate::pool::PoolIndex;
use crate::{Board, MAX_CORES, MAX_POOLS};

static FREE_HINTS: [[Hint; MAX_POOLS]; MAX_CORES] = [const { [const { Hint::new() }; _] }; _];

/// A message's bytes, which return to their pool when this is dropped.
pub struct Buffer<B: Board> {
    pool: PoolIndex,
    number: u16,
    len: u16,
    board: PhantomData<fn() -> B>,
}

impl<B: Board> Buffer<B> {
    /// # Safety
    /// The caller must own the descriptor: by winning its claim, or by taking it from a lane.
    pub(crate) unsafe fn adopt(pool: PoolIndex, number: u16) -> Self {
        let len = pool.descriptor::<B>(number).len.load(Relaxed);
        Self { pool, number, len, board: PhantomData }
    }

    /// Hands it to the consumer of `lane`, which must have room.
    pub(crate) fn push_onto(self, lane: Lane) {
        self.pool.descriptor::<B>(self.number).len.store(self.len, Relaxed);
        lane.push(self.number);
        core::mem::forget(self);
    }

    pub(crate) fn pool(&self) -> PoolIndex {
        self.pool
    }

    /// Its descriptor's number in the pool, as the debugger shows it.
    pub fn descriptor(&self) -> u16 {
        self.number
    }

    /// Shortens the message to at most `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        self.len = len.min(self.len.into()) as u16;
    }
}

impl<B: Board> Deref for Buffer<B> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: only the descriptor's owner uses these bytes, and the claim or the lane that it
        // came by acquired the previous owner's writes.
        unsafe { core::slice::from_raw_parts(self.pool.bytes::<B>(self.number), self.len.into()) }
    }
}

impl<B: Board> DerefMut for Buffer<B> {
    fn deref_mut(&mut self) -> &mut [u8] {
        let bytes = self.pool.bytes::<B>(self.number);
        // SAFETY: as for `deref`.
        unsafe { core::slice::from_raw_parts_mut(bytes, self.len.into()) }
    }
}

impl<B: Board> Drop for Buffer<B> {
    fn drop(&mut self) {
        let pool = self.pool;
        if let Some(tracer) = Tracer::current() {
            let hint = &FREE_HINTS[usize::from(B::core())][pool.position()];
            let spec = Spec::free(pool.id::<B>(), pool.buffers::<B>());
            tracer.point_near(hint, spec).record(self.number.into(), 0);
        }
        pool.descriptor::<B>(self.number).claim.release();
    }
}

impl<B: Board> core::fmt::Debug for Buffer<B> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        (**self).fmt(f)
    }
}
