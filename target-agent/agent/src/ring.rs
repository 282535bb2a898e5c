//! The writer's side of a ring of blocks, and the order of its stores.
//!
//! A block's number is stated before its bytes change, so a host that copies a block and then reads
//! the number knows whether its copy is whole. Bytes are written before the offset that shows them.

#[cfg(test)]
mod model_check;
mod shared;

use core::sync::atomic::{Ordering, compiler_fence};

use bytemuck::Zeroable;
use ipcscope_wire::block::{self, Header, Sum, Tip};
use ipcscope_wire::compact;
use ipcscope_wire::record::{Head, Kind};
use ipcscope_wire::rtt::Progress;

pub(crate) use shared::Shared;

const BLOCK: u32 = block::SIZE as u32;

const SUM_AT: u32 = block::SUM_AT as u32;

/// The hot path stores [`compact::MAX_SIZE`] bytes whatever an event's size. That stays inside the
/// block as long as each event, of one byte at least, ends further than this before the sum.
const OVERSTORE: u32 = compact::MAX_SIZE as u32 - 2 - (BLOCK - SUM_AT);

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

/// The hot path reads all from `medium` on directly.
#[repr(C)]
pub(crate) struct Ring<M> {
    size: u32,
    progress: Progress,
    /// Where the open block's sum goes, or 0 if none is open.
    end: u32,
    pub(crate) medium: M,
    /// A compact event must end below this. 0 sends every event to the slow path.
    pub(crate) limit: u32,
    pub(crate) tip: Tip,
}

impl<M: Medium> Ring<M> {
    /// A ring that holds nothing but `header`, which opens block 0.
    pub(crate) fn new(medium: M, size: u32, header: Header) -> Self {
        let mut ring = Self::resume(medium, size, Progress::default(), 0, Tip::zeroed());
        ring.medium.set_write_offset(0);
        let tip = ring.open(Progress::default());
        ring.write_header(tip, header);
        ring
    }

    /// A ring as a reset left it. What was being written then is abandoned.
    pub(crate) fn resume(medium: M, size: u32, progress: Progress, write: u32, old: Tip) -> Self {
        let sum = if old.cursor == write { old.sum } else { Sum::UNKNOWN };
        let tip = Tip { cursor: write & (size - 1), sum };
        let mut ring = Self { size, progress, end: 0, medium, limit: 0, tip };
        ring.close();
        ring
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
        self.tip.cursor + ((Head::SIZE + 4 * words) as u32) < self.end
    }

    /// Adds a record for which there is room. `body` has only zeros beyond its length.
    #[inline(always)]
    pub(crate) fn append(&mut self, head: Head, body: &[u32]) {
        let start = self.write(self.tip, &[bytemuck::cast(head)]);
        let sum = self.write(start, body).sum;
        self.publish(Tip { cursor: start.cursor + u32::from(head.len), sum });
    }

    /// Sends compact events to the slow path until the next header.
    #[inline(always)]
    pub(crate) fn bar_compact(&mut self) {
        self.limit = 0;
    }

    /// Writes the header that `header` makes from a block's number: as a sync record if `may_stay`
    /// and that fits, or else to open the next block. With `keep_unread`, gives up if that would
    /// overwrite what the host has not read.
    #[inline(always)]
    pub(crate) fn sync(
        &mut self,
        may_stay: bool,
        keep_unread: bool,
        header: impl FnOnce(u32) -> Header,
    ) -> bool {
        let tip = if may_stay && self.has_room(Header::SIZE / 4) {
            self.write(self.tip, &[bytemuck::cast(Head::new(Kind::Sync, 0, Header::SIZE))])
        } else {
            self.close();
            let next = self.progress.next_block();
            if keep_unread && self.medium.read_offset() & !(BLOCK - 1) == self.start_of(next) {
                self.state(self.progress.dropping());
                return false;
            }
            self.medium.fence();
            self.open(next)
        };
        self.write_header(tip, header(self.progress.block()));
        true
    }

    #[inline(always)]
    fn close(&mut self) {
        self.medium.store_byte(self.tip.cursor, block::END);
        self.medium.store(self.tip.cursor & !(BLOCK - 1) | SUM_AT, bytemuck::cast(self.tip.sum));
        self.end = 0;
        self.limit = 0;
    }

    #[inline(always)]
    fn open(&mut self, progress: Progress) -> Tip {
        self.state(progress);
        self.medium.fence();
        let cursor = self.start_of(progress);
        self.end = cursor + SUM_AT;
        Tip { cursor, sum: Sum::EMPTY }
    }

    #[inline(always)]
    fn write_header(&mut self, tip: Tip, header: Header) {
        self.limit = self.end - OVERSTORE;
        self.publish(self.write(tip, &bytemuck::cast::<_, [u32; 4]>(header)));
    }

    #[inline(always)]
    fn start_of(&self, progress: Progress) -> u32 {
        (progress.block() * BLOCK) & (self.size - 1)
    }

    #[inline(always)]
    fn write(&self, tip: Tip, words: &[u32]) -> Tip {
        words.iter().fold(tip, |Tip { cursor, sum }, &word| {
            self.medium.store(cursor, word);
            Tip { cursor: cursor + 4, sum: sum.and_word(word) }
        })
    }

    /// Shows the host everything below the cursor.
    #[inline(always)]
    pub(crate) fn publish(&mut self, Tip { cursor, sum }: Tip) {
        self.tip.cursor = cursor;
        // A core that halts here must not show the new sum at the old cursor.
        compiler_fence(Ordering::Release);
        self.tip.sum = sum;
        self.medium.fence();
        self.medium.set_write_offset(cursor);
    }
}
