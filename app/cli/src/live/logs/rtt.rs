//! Empties the up-channels of one RTT control block. probe-rs's reader needs a session, which halts.
//!
//! Only the read offsets are written. Every pointer and size is read afresh and checked at each
//! poll, so a reset, or a block that is set up late, needs no care of its own.

use std::mem::offset_of;
use std::ops::Range;

use ipcscope_model::{LinkError, Memory};
use ipcscope_symbols::logs::Block;
use ipcscope_wire::rtt::{Channel, Header, ID};

const MAX_CHANNELS: usize = 16;
const HEADER_WORDS: usize = size_of::<Header>() / 4;
const CHANNEL_WORDS: usize = size_of::<Channel>() / 4;

/// How many of the bytes that were last read are looked at again, to see if the writer overran them.
const WITNESS_BYTES: usize = 16;

/// What a poll found in one channel.
pub struct Piece {
    pub channel: u8,
    /// The address of the channel's name.
    pub name: u32,
    pub start: Start,
    pub bytes: Vec<u8>,
}

/// How a piece joins the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// It follows on.
    Continues,
    /// It is the first since the attach or a reset, and this byte lies before it in the ring.
    After(u8),
    /// The firmware wrote over what had not been read, as defmt-rtt does.
    Overrun,
    /// The channel cannot be read, as its buffer is not in the image's RAM.
    Astray,
}

pub struct Reader {
    pub block: Block,
    /// The core through which it is read.
    pub core: usize,
    /// Where each channel was left, and the bytes before that.
    cursors: Vec<Option<(u32, Vec<u8>)>>,
    /// The channels that are not to be read, as bits.
    pub ignored: u32,
}

impl Reader {
    pub fn new(block: Block, core: usize) -> Self {
        Self { block, core, cursors: Vec::new(), ignored: 0 }
    }

    /// How many channels the block has room for.
    fn room(&self) -> usize {
        ((self.block.range.len() / 4).saturating_sub(HEADER_WORDS) / CHANNEL_WORDS)
            .min(MAX_CHANNELS)
    }

    /// For a target that is held at reset: forgets the block of its previous run.
    pub fn clear(&self, memory: &mut impl Memory) -> Result<(), LinkError> {
        if self.block.is_loaded || self.room() == 0 {
            return Ok(());
        }
        let zeros = vec![0; HEADER_WORDS + CHANNEL_WORDS * self.room()];
        memory.write(self.core, self.block.range.start, &zeros)
    }

    /// Takes up to `most` bytes from each channel.
    pub fn poll(
        &mut self,
        memory: &mut impl Memory,
        most: u32,
        pieces: &mut Vec<Piece>,
    ) -> Result<(), LinkError> {
        // The down-channels come after the up-channels, and are read only until those are counted.
        let known = Some(self.cursors.len()).filter(|count| *count != 0).unwrap_or(self.room());
        let mut words = vec![0; HEADER_WORDS + CHANNEL_WORDS * known];
        memory.read(self.core, self.block.range.start, &mut words)?;
        let is_set_up = bytemuck::cast_slice(&words).starts_with(&ID[..11]);
        let count = if is_set_up { words[offset_of!(Header, up) / 4] as usize } else { 0 };
        self.cursors.resize(count.min(self.room()), None);
        let channels = words[HEADER_WORDS..].as_chunks().0.iter().take(self.cursors.len());
        for (index, &channel) in channels.enumerate() {
            if self.ignored & 1 << index == 0 {
                pieces.extend(self.take(memory, index, channel, most)?);
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        memory: &mut impl Memory,
        index: usize,
        channel: [u32; CHANNEL_WORDS],
        most: u32,
    ) -> Result<Option<Piece>, LinkError> {
        let [name, buffer, size, write, read, _mode] = channel;
        if write == read || write >= size || read >= size {
            return Ok(None);
        }
        let piece = |start, bytes| Ok(Some(Piece { channel: index as u8, name, start, bytes }));
        let holds = |ram: &Range<u32>| ram.contains(&buffer) && size <= ram.end - buffer;
        if !self.block.ram.iter().any(holds) {
            return piece(Start::Astray, Vec::new());
        }
        let ring = Ring { core: self.core, buffer, size };
        let len = ring.distance(read, write).min(most);
        let back = (size - len).min(WITNESS_BYTES as u32);
        let mut bytes = ring.read(memory, ring.after(read, size - back), back + len)?;

        let at = self.block.range.start + 4 * (HEADER_WORDS + CHANNEL_WORDS * index) as u32;
        let mut offsets = [0; 2];
        memory.read(self.core, at + offset_of!(Channel, write) as u32, &mut offsets)?;
        if offsets[0] >= size || offsets[1] != read {
            // The firmware has been reset meanwhile.
            return Ok(None);
        }
        let next = ring.after(read, len);
        memory.write(self.core, at + offset_of!(Channel, read) as u32, &[next])?;

        let witness = bytes[bytes.len().saturating_sub(WITNESS_BYTES)..].to_vec();
        let before: Vec<_> = bytes.drain(..back as usize).collect();
        let unused = (size - ring.distance(read, offsets[0])) as usize;
        let start = match self.cursors[index].replace((next, witness)) {
            // The writer passed the read offset during the copy.
            _ if ring.distance(read, offsets[0]) < ring.distance(read, write) => {
                return piece(Start::Overrun, Vec::new());
            }
            Some((left_at, witness)) if left_at == read => {
                let mut pairs = witness.iter().rev().zip(before.iter().rev()).take(unused);
                if pairs.all(|(then, now)| then == now) { Start::Continues } else { Start::Overrun }
            }
            _ => Start::After(before[before.len() - 1]),
        };
        piece(start, bytes)
    }
}

/// A channel's buffer, which is known to lie in RAM.
struct Ring {
    core: usize,
    buffer: u32,
    size: u32,
}

impl Ring {
    fn after(&self, offset: u32, len: u32) -> u32 {
        ((u64::from(offset) + u64::from(len)) % u64::from(self.size)) as u32
    }

    fn distance(&self, from: u32, to: u32) -> u32 {
        self.after(to, self.size - from)
    }

    fn read(&self, memory: &mut impl Memory, offset: u32, len: u32) -> Result<Vec<u8>, LinkError> {
        let first = len.min(self.size - offset);
        let mut bytes = memory.read_bytes(self.core, self.buffer + offset, first)?;
        bytes.extend(memory.read_bytes(self.core, self.buffer, len - first)?);
        Ok(bytes)
    }
}
