//! Puts that the DMA engine copies into the reader's pool.
#![allow(unsafe_code)]

use ipcscope_agent::{Line, Spec};

use crate::board::Core;
use crate::heap::PoolEntry;
use crate::trace::{self, Origin};
use crate::{Board, Buffer, Error, Payload, Pool, PutError, Writer};

impl<B: Board, T: Payload + ?Sized> Writer<B, T> {
    /// Frees `buffer` once its copy is with the reader.
    #[inline(never)]
    pub(super) fn put_copy(&self, origin: Origin, buffer: Buffer<B>) -> Result<(), PutError<B>> {
        let put =
            self.copy(origin.line(), &buffer).and_then(|copy| Ok(self.enqueue(origin, copy)?));
        put.map_err(|error| PutError { error, buffer })
    }

    fn copy(&self, line: Line, original: &Buffer<B>) -> Result<Buffer<B>, Error> {
        let core = Core::current::<B>();
        self.admit(core, line)?;
        let pool = Pool::<B>::new(PoolEntry::at::<B>(self.channel.settings().pool));
        let mut copy = pool.take(core, line, original.total_len())?;
        let (to, from) = (pool.shape(), original.pool());
        let spec = |_| Spec::copy((to.id(), to.buffers), (from.id(), from.buffers));
        trace::record_at::<B>(line, spec, copy.descriptor(), original.descriptor().into());

        let mut next = copy.as_mut_ptr();
        for part in original.parts() {
            // SAFETY: this core owns both, and the copy is as long as all the parts.
            unsafe { B::copy(part.as_ptr(), next, part.len()) }?;
            next = next.wrapping_add(part.len());
        }
        copy.invalidate();
        Ok(copy)
    }
}
