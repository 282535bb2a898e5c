//! Messages of several buffers, which are joined and parted without copying.
#![allow(unsafe_code)]

use ipcscope_agent::Spec;

use super::{Descriptor, NONE, PoolEntry};
use crate::{Board, Buffer, trace};

impl<B: Board> Buffer<B> {
    /// Chains `tail`, which may be from any pool, to the end of this message.
    pub fn append(&mut self, tail: Self) {
        let last = self.descriptors().fold(self.descriptor, |_, (descriptor, _)| descriptor);
        let (pool, other) = (tail.pool(), PoolEntry::at::<B>(last.place().pool).shape());
        let spec = |_| Spec::chain((pool.id(), pool.buffers), (other.id(), other.buffers));
        trace::record::<B>(spec, tail.descriptor(), last.place().number.into());
        // SAFETY: this owns its whole chain, and is not borrowed.
        unsafe { last.contents.update(|contents| contents.next = tail.into_index()) };
    }

    /// Takes off all that follows this buffer's own part.
    pub fn split_off(&mut self) -> Option<Self> {
        let next = self.change(|contents| core::mem::replace(&mut contents.next, NONE));
        // SAFETY: this owned it until now.
        let tail = (next != NONE).then(|| unsafe { Self::from_index(next) })?;
        let pool = tail.pool();
        trace::record::<B>(|_| Spec::split(pool.id(), pool.buffers), tail.descriptor(), 0);
        Some(tail)
    }

    /// Whether other buffers follow this one.
    #[inline(always)]
    pub fn is_chained(&self) -> bool {
        self.contents().next != NONE
    }

    /// The length of the whole message.
    #[inline(always)]
    pub fn total_len(&self) -> usize {
        if self.is_chained() { self.chain_len() } else { self.len() }
    }

    #[cold]
    fn chain_len(&self) -> usize {
        self.parts().map(<[u8]>::len).sum()
    }

    /// The bytes of each buffer in the message, from this one on.
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> + Clone {
        // SAFETY: as for `deref`, since this owns them all.
        self.descriptors().map(|(descriptor, len)| unsafe { &*descriptor.bytes::<B>(len) })
    }

    /// As [`Buffer::parts`], to change them.
    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        // SAFETY: likewise, and no buffer is in a chain twice.
        self.descriptors().map(|(descriptor, len)| unsafe { &mut *descriptor.bytes::<B>(len) })
    }

    /// Each descriptor of the message, with its length.
    pub(crate) fn descriptors(&self) -> impl Iterator<Item = (&'static Descriptor, u16)> + Clone {
        let mut next = Some(self.descriptor);
        core::iter::from_fn(move || {
            let descriptor = next?;
            // SAFETY: the borrowed buffer owns its whole chain.
            let contents = unsafe { descriptor.contents.get() };
            next = (contents.next != NONE).then(|| Descriptor::at::<B>(contents.next));
            Some((descriptor, contents.len))
        })
    }
}
