//! The reader's side of a ring of blocks.
//!
//! It takes nothing on trust from its lease: after each copy it polls again, and keeps only the
//! blocks that the writer cannot have reached. So one method serves a leased ring, a flight
//! recorder, and a host that was stalled for longer than its lease.

use ipcscope_wire::block::{self, NUMBER_MASK};
use ipcscope_wire::rtt::Progress;

const BLOCK: u64 = block::SIZE as u64;

/// The most bytes in one copy, so that a large ring does not keep the others waiting.
pub(crate) const MAX_COPY: u64 = 4096;

/// The smallest packet that probes split a transfer into.
const PACKET: u64 = 64;

/// An up-channel's write offset and, read after it, its flags.
#[derive(Clone, Copy, Debug)]
pub struct Poll {
    /// The write offset.
    pub write: u32,
    /// The flags.
    pub progress: Progress,
}

impl Poll {
    /// Whether it is all zeros. The flags alone can be, once their counts wrap.
    pub fn is_blank(self) -> bool {
        self.write == 0 && self.progress == Progress(0)
    }
}

/// Follows one ring by positions in its endless stream.
#[derive(Debug)]
pub struct RingReader {
    size: u64,
    /// The newest block's number, which here does not wrap.
    newest: u64,
    /// The end of what is known to be written.
    head: u64,
    /// Whether more is written than `head` says.
    unsure: bool,
    /// Whether events may have been dropped after `head`.
    maybe_gap: bool,
    /// Nothing before this is read.
    floor: u64,
    position: u64,
}

impl RingReader {
    /// A reader of a ring of `size` bytes, at its oldest block.
    pub fn new(size: u32, progress: Progress) -> Self {
        let newest = u64::from(progress.block());
        Self {
            size: size.into(),
            newest,
            head: newest * BLOCK,
            unsure: true,
            maybe_gap: false,
            floor: 0,
            position: 0,
        }
    }

    /// Has the stream of a new reader begin at `start`, where the blocks' numbers wrap.
    pub fn begin_at(&mut self, start: u64) {
        self.newest += start / BLOCK;
        (self.head, self.floor, self.position) = (self.head + start, start, start);
    }

    /// Reads again from `position` on, as far as that has not been overwritten. Gives where that is.
    pub fn rewind(&mut self, position: u64) -> u64 {
        self.position = position.max(self.floor);
        self.position
    }

    /// Leaves all but the newest block unread.
    pub fn skip_history(&mut self) {
        (self.floor, self.position) = (self.newest * BLOCK, self.newest * BLOCK);
    }

    fn blocks(&self) -> u64 {
        self.size / BLOCK
    }

    /// The start of the oldest block that has not been overwritten.
    fn oldest(&self) -> u64 {
        (self.newest + 1).saturating_sub(self.blocks()) * BLOCK
    }

    /// Takes in a poll.
    pub fn observe(&mut self, poll: Poll) {
        let advance =
            u64::from(poll.progress.block().wrapping_sub(self.newest as u32) & NUMBER_MASK);
        self.newest += advance;
        // The offset was read at some moment since the previous poll. It names one block only if
        // the writer has not gone round since then.
        self.unsure = advance + 1 >= self.blocks();
        let offset = u64::from(poll.write) % self.size;
        let blocks_back = self.newest.wrapping_sub(offset / BLOCK) % self.blocks();
        let in_newest = if !self.unsure && blocks_back == 0 { offset % BLOCK } else { 0 };
        // A block that is being opened has not yet said what was dropped before it.
        self.maybe_gap = poll.progress.is_dropping() || blocks_back != 0;
        self.head = self.head.max(self.newest * BLOCK + in_newest);
    }

    /// Copies what is new, by way of `read`, which fills words from an offset in the ring. Gives
    /// the position of the bytes, which are to be passed to [`RingReader::verify`].
    pub fn copy<E>(
        &mut self,
        mut read: impl FnMut(u32, &mut [u32]) -> Result<(), E>,
    ) -> Result<(u64, Vec<u8>), E> {
        let start = self.position.max(self.oldest());
        let mut end = self.head.clamp(start, start + MAX_COPY);
        if end - start >= self.size / 4 {
            // The link is short of time, so it carries no packets that are partly empty.
            end -= end % PACKET;
        }
        if start == end {
            return Ok((self.position, Vec::new()));
        }
        let first_word = start / 4;
        let mut words = vec![0; (end.div_ceil(4) - first_word) as usize];
        let offset = first_word * 4 % self.size;
        let before_wrap = words.len().min((self.size - offset) as usize / 4);
        let (front, back) = words.split_at_mut(before_wrap);
        read(offset as u32, front)?;
        if !back.is_empty() {
            read(0, back)?;
        }
        self.position = end;
        let read: &[u8] = &bytemuck::cast_slice(&words)[(start % 4) as usize..];
        Ok((start, read[..(end - start) as usize].to_vec()))
    }

    /// The end of the latest copy.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The first position from there on that lies at `offset` in the ring.
    pub fn next_at(&self, offset: u32) -> u64 {
        self.position + u64::from(offset).wrapping_sub(self.position) % self.size
    }

    /// After a poll that follows the copy, removes what may have been overwritten meanwhile.
    pub fn verify(&self, position: &mut u64, bytes: &mut Vec<u8>) {
        let spoilt = self.oldest().saturating_sub(*position).min(bytes.len() as u64);
        bytes.drain(..spoilt as usize);
        *position += spoilt;
    }

    /// The read offset that frees all that has been copied.
    pub fn read_offset(&self) -> u32 {
        (self.position % self.size) as u32
    }

    /// Whether, as of the latest poll, a gap may follow all that could be copied.
    pub fn may_have_gap(&self) -> bool {
        self.maybe_gap
    }

    /// Whether the latest poll showed more than has been copied, or could not tell.
    pub fn is_behind(&self) -> bool {
        self.unsure || self.position < self.head
    }
}
