//! Gathers a core's bytes into blocks, however they were cut up or whatever is missing.

use bytemuck::{Pod, pod_read_unaligned};
use ipcscope_model::Piece;
use ipcscope_wire::block::SIZE;
use serde::{Deserialize, Serialize};

/// The most that is read at once.
const LONGEST_READ: usize = size_of::<Piece>();

/// The block that is arriving, with room for a whole read at its last byte.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Block {
    #[serde(with = "crate::stored")]
    pub bytes: [u8; SIZE + LONGEST_READ],
    /// How much of it has arrived.
    pub filled: usize,
    /// How much of it has been decoded. [`SIZE`] once nothing more can be.
    pub cursor: usize,
    /// The position in the stream of the next byte to arrive.
    position: u64,
}

impl Block {
    pub fn new() -> Self {
        Self { bytes: [0; _], filled: 0, cursor: 0, position: 0 }
    }

    /// The position in the stream of the next byte to arrive.
    pub fn end(&self) -> u64 {
        self.position
    }

    pub fn number(&self) -> u64 {
        (self.position - self.filled as u64) / SIZE as u64
    }

    /// Prepares for `bytes` at `position`, and leaves out of them those that have been seen.
    /// Says whether any bytes before them are missing.
    pub fn seek(&mut self, position: u64, bytes: &mut &[u8]) -> bool {
        let position = position.min(u64::MAX / 2);
        if position <= self.position {
            *bytes = bytes.get((self.position - position) as usize..).unwrap_or_default();
            return false;
        }
        self.position = position;
        self.filled = position as usize % SIZE;
        self.cursor = if self.filled == 0 { 0 } else { SIZE };
        true
    }

    /// Takes as many of `bytes` as belong to one block.
    pub fn fill(&mut self, bytes: &mut &[u8]) {
        if self.filled == SIZE {
            (self.filled, self.cursor) = (0, 0);
        }
        let (now, later) = bytes.split_at(bytes.len().min(SIZE - self.filled));
        self.bytes[self.filled..][..now.len()].copy_from_slice(now);
        self.filled += now.len();
        self.position += now.len() as u64;
        *bytes = later;
    }

    /// The bytes at `at`, of which some may not have arrived.
    #[inline]
    pub fn read<T: Pod>(&self, at: usize) -> T {
        const { assert!(size_of::<T>() <= LONGEST_READ) };
        pod_read_unaligned(&self.bytes[at % SIZE..][..size_of::<T>()])
    }

    /// The `len` bytes at the cursor, if they have all arrived.
    pub fn peek(&self, len: usize) -> Option<&[u8]> {
        self.bytes[..self.filled].get(self.cursor..self.cursor + len)
    }
}
