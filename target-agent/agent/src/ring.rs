//! The writer's side of a ring of blocks, and the order of its stores.
//!
//! A block's number is stated before its bytes change, so a host that copies a block and then reads
//! the number knows whether its copy is whole. Bytes are written before the offset that shows them.

#[cfg(test)]
mod model_check;
mod shared;

use ipcscope_wire::block::{self, Header};
use ipcscope_wire::compact;
use ipcscope_wire::record::Head;
use ipcscope_wire::rtt::Progress;

pub(crate) use shared::Shared;

const BLOCK: u32 = block::SIZE as u32;

/// The hot path stores [`compact::MAX_SIZE`] bytes whatever an event's size. That stays inside the
/// block as long as each event, of one byte at least, ends further than this from its end.
const OVERSTORE: u32 = compact::MAX_SIZE as u32 - 2;

/// The memory that the host reads. Nothing orders these accesses but [`Medium::fence`].
pub(crate) trait Medium {
    fn store(&self, at: u32, word: u32);
    fn store_byte(&self, at: u32, byte: u8);
    fn set_write_offset(&self, offset: u32);
    fn set_progress(&self, progress: Progress);
    fn read_offset(&self) -> u32;
    /// Orders all earlier accesses before all later stores.
    fn fence(&self);
}

/// The hot path reads the last three words directly: the end of `medium`, `limit` and `cursor`.
#[repr(C)]
pub(crate) struct Ring<M> {
    size: u32,
    progress: Progress,
    /// The end of the open block, or 0 if none is open.
    end: u32,
    pub(crate) medium: M,
    /// A compact event must end below this. 0 sends every event to the slow path.
    pub(crate) limit: u32,
    pub(crate) cursor: u32,
}

impl<M: Medium> Ring<M> {
    /// A ring that holds nothing but `header`, which opens block 0.
    pub(crate) fn new(medium: M, size: u32, header: Header) -> Self {
        let mut ring = Self::resume(medium, size, Progress::default(), 0);
        ring.medium.set_write_offset(0);
        ring.begin(header);
        ring
    }

    /// A ring as a reset left it. What was being written then is abandoned.
    pub(crate) fn resume(medium: M, size: u32, progress: Progress, write_offset: u32) -> Self {
        let mut ring =
            Self { size, progress, end: 0, medium, limit: 0, cursor: write_offset & (size - 1) };
        ring.close();
        ring
    }

    #[inline(always)]
    pub(crate) fn progress(&self) -> Progress {
        self.progress
    }

    /// Tells the host to read the tables again.
    pub(crate) fn revise(&mut self) {
        self.medium.fence();
        self.state(self.progress.revised());
    }

    #[inline(always)]
    fn state(&mut self, progress: Progress) {
        self.progress = progress;
        self.medium.set_progress(progress);
    }

    /// Whether the open block has room for a record of `words`, and its end mark.
    #[inline(always)]
    pub(crate) fn has_room(&self, words: usize) -> bool {
        self.cursor + ((Head::SIZE + 4 * words) as u32) < self.end
    }

    /// Adds a record for which there is room.
    #[inline(always)]
    pub(crate) fn append(&mut self, head: Head, body: &[u32]) {
        self.medium.store(self.cursor, bytemuck::cast(head));
        let start = self.cursor + Head::SIZE as u32;
        self.write(start, body);
        self.publish(start + u32::from(head.len));
    }

    /// Lets the hot path write again, or stops it.
    #[inline(always)]
    pub(crate) fn admit_compact(&mut self, admit: bool) {
        self.limit = if admit { self.end.saturating_sub(OVERSTORE) } else { 0 };
    }

    /// Ends the open block and opens the next, with the header that `header` makes from its
    /// number. With `keep_unread`, gives up if that would overwrite what the host has not read.
    #[inline(always)]
    pub(crate) fn advance(
        &mut self,
        keep_unread: bool,
        header: impl FnOnce(u32) -> Header,
    ) -> bool {
        self.close();
        let next = self.progress.next_block();
        if keep_unread && self.medium.read_offset() & !(BLOCK - 1) == self.start_of(next) {
            self.state(self.progress.dropping());
            return false;
        }
        self.medium.fence();
        self.progress = next;
        self.begin(header(next.block()));
        true
    }

    #[inline(always)]
    fn close(&mut self) {
        self.medium.store_byte(self.cursor, block::END);
        self.end = 0;
        self.limit = 0;
    }

    #[inline(always)]
    fn begin(&mut self, header: Header) {
        self.medium.set_progress(self.progress);
        self.medium.fence();
        let start = self.start_of(self.progress);
        self.write(start, &bytemuck::cast::<_, [u32; 4]>(header));
        self.end = start + BLOCK;
        self.limit = self.end - OVERSTORE;
        self.publish(start + Header::SIZE as u32);
    }

    #[inline(always)]
    fn start_of(&self, progress: Progress) -> u32 {
        (progress.block() * BLOCK) & (self.size - 1)
    }

    #[inline(always)]
    fn write(&self, start: u32, words: &[u32]) {
        for (index, &word) in words.iter().enumerate() {
            self.medium.store(start + 4 * index as u32, word);
        }
    }

    /// Shows the host everything below `cursor`.
    #[inline(always)]
    pub(crate) fn publish(&mut self, cursor: u32) {
        self.cursor = cursor;
        self.medium.fence();
        self.medium.set_write_offset(cursor);
    }
}
