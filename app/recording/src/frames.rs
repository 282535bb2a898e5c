//! Finds the MCAP records in a file whose every byte may be wrong.
//!
//! MCAP's framing has no checksum, and its own readers give up at a wrong length. But each record
//! that a recording has also states the lengths of its parts. So one is believed only if they add
//! up, and otherwise the next is looked for from the following byte on.

use std::io::{self, Read};

use mcap::parse_record;
use mcap::records::{Record, op};
use zstd::bulk::Decompressor;

use crate::{CUT_SHORT, MAX_RECORD};

/// A record's opcode and length.
pub(crate) const FRAME: usize = 1 + 8;
/// A record states the lengths of its parts within this many bytes.
const HEAD: usize = 128;
/// How far a flipped bit is looked for. A manifest takes about 200 bytes.
const MAX_MENDED: usize = 4096;
const READ_BYTES: usize = 64 << 10;

/// What comes next in a file.
pub(crate) enum Frame {
    Message(Message),
    /// The record that says that an error ended the trace.
    CutShort,
    /// A record that a reader has no use for.
    Other,
    /// Bytes that are no record, or a chunk that fails its CRC.
    Damaged,
    /// There are no more chunks.
    End {
        /// Whether the file was finished, and its end is there.
        is_whole: bool,
    },
}

/// All that a chunk holds.
pub(crate) struct Message {
    pub channel: u16,
    pub sequence: u32,
    pub data: Vec<u8>,
}

/// A part of a record.
enum Field {
    Fixed(usize),
    /// Bytes that follow their length, which is this wide.
    Counted(usize),
}

pub(crate) struct Frames<R> {
    source: R,
    buffer: Vec<u8>,
    /// How much of the buffer has been passed.
    start: usize,
    /// Where that is in the file.
    offset: u64,
    has_run_out: bool,
}

impl<R: Read> Frames<R> {
    /// `source` must be at `offset`.
    pub fn new(source: R, offset: u64) -> Self {
        Self { source, buffer: Vec::new(), start: 0, offset, has_run_out: false }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The next `len` bytes, or all that are left.
    pub fn peek(&mut self, len: usize) -> io::Result<&[u8]> {
        while self.buffer.len() - self.start < len && !self.has_run_out {
            self.buffer.drain(..std::mem::take(&mut self.start));
            let filled = self.buffer.len();
            self.buffer.resize(filled + READ_BYTES, 0);
            let read = self.source.read(&mut self.buffer[filled..]);
            self.buffer.truncate(filled + read.as_ref().unwrap_or(&0));
            self.has_run_out = read? == 0;
        }
        let rest = &self.buffer[self.start..];
        Ok(&rest[..len.min(rest.len())])
    }

    /// Passes bytes that have been peeked at.
    pub fn skip(&mut self, len: usize) {
        self.start += len;
        self.offset += len as u64;
    }

    pub fn next(&mut self) -> io::Result<Frame> {
        let head = self.peek(HEAD)?;
        if head.is_empty() {
            return Ok(Frame::End { is_whole: false });
        }
        let is_cut_short = is_cut_short(head);
        let Some((opcode, len)) = believed(head).filter(|_| !is_cut_short) else {
            self.skip(1);
            self.skip_while(|head| believed(head).is_none() && !self::is_cut_short(head))?;
            return Ok(if is_cut_short { Frame::CutShort } else { Frame::Damaged });
        };
        let record = self.peek(len)?;
        let (arrived, message) =
            (record.len(), unpack(&mut Decompressor::new()?, record, MAX_RECORD));
        self.skip(arrived);
        Ok(match opcode {
            op::CHUNK => message.map_or(Frame::Damaged, Frame::Message),
            op::DATA_END => {
                // All that follows is an index.
                self.skip_while(|head| !head.starts_with(mcap::MAGIC))?;
                Frame::End { is_whole: !self.peek(1)?.is_empty() }
            }
            _ => Frame::Other,
        })
    }

    /// The same, but a chunk is given even if one of its bits is wrong. Its CRC tells which.
    pub fn next_mended(&mut self) -> io::Result<Frame> {
        let zstd = &mut Decompressor::new()?;
        if let Some((opcode, len)) = believed(self.peek(HEAD)?)
            && (opcode != op::CHUNK || unpack(zstd, self.peek(len)?, MAX_RECORD).is_some())
        {
            return self.next();
        }
        let read = |bytes: &[u8]| Some((believed(bytes)?.1, unpack(zstd, bytes, 4 * MAX_MENDED)?));
        let Some((len, message)) = mend(self.peek(MAX_MENDED)?, read) else { return self.next() };
        self.skip(len);
        Ok(Frame::Message(message))
    }

    fn skip_while(&mut self, is_unwanted: impl Fn(&[u8]) -> bool) -> io::Result<()> {
        loop {
            let head = self.peek(HEAD)?;
            if head.is_empty() || !is_unwanted(head) {
                return Ok(());
            }
            self.skip(1);
        }
    }
}

/// What `read` makes of `bytes`, with the first bit flipped that lets it make anything.
pub(crate) fn mend<T>(bytes: &[u8], mut read: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let mut bytes = bytes.to_vec();
    (0..8 * bytes.len()).find_map(|bit| {
        bytes[bit / 8] ^= 1 << (bit % 8);
        let found = read(&bytes);
        bytes[bit / 8] ^= 1 << (bit % 8);
        found
    })
}

/// The opcode and the whole length of the record that starts with `head`, if its parts add up.
fn believed(head: &[u8]) -> Option<(u8, usize)> {
    use Field::{Counted, Fixed};
    let opcode = *head.first()?;
    let fields: &[Field] = match opcode {
        op::HEADER | op::METADATA => &[Counted(4), Counted(4)],
        op::CHUNK => &[Fixed(28), Counted(4), Counted(8)],
        op::MESSAGE_INDEX => &[Fixed(2), Counted(4)],
        op::ATTACHMENT => &[Fixed(16), Counted(4), Counted(4), Counted(8), Fixed(4)],
        op::DATA_END => &[Fixed(4)],
        _ => return None,
    };
    let length = |at: usize, width: usize| {
        let bytes = head.get(at..at + width)?.iter().rev();
        let length = bytes.fold(0, |length, &byte| length << 8 | u64::from(byte));
        (length <= MAX_RECORD as u64).then_some(length as usize)
    };
    let end = fields.iter().try_fold(FRAME, |at, field| match *field {
        Fixed(len) => Some(at + len),
        Counted(width) => Some(at + width + length(at, width)?),
    })?;
    (end == FRAME + length(1, 8)?).then_some((opcode, end))
}

/// It has no CRC, and must not be lost to a flipped bit. So it is known by all its bytes but one.
fn is_cut_short(head: &[u8]) -> bool {
    let len = CUT_SHORT.len() as u8;
    let lengths = [op::METADATA, len + 8, 0, 0, 0, 0, 0, 0, 0, len, 0, 0, 0];
    let record = lengths.iter().chain(CUT_SHORT.as_bytes()).chain(&[0; 4]);
    let mut wrong = record.enumerate().filter(|&(at, byte)| head.get(at) != Some(byte));
    wrong.nth(1).is_none()
}

/// The message in the record that `bytes` start with, if that is a sound chunk with just one.
fn unpack(zstd: &mut Decompressor, bytes: &[u8], most: usize) -> Option<Message> {
    let (op::CHUNK, body, _) = split(bytes)? else { return None };
    let Record::Chunk { header, data } = parse_record(op::CHUNK, body).ok()? else { return None };
    let size = usize::try_from(header.uncompressed_size).ok().filter(|&size| size <= most)?;
    let mut records = zstd.decompress(&data, size).ok()?;
    if crc32fast::hash(&records) != header.uncompressed_crc {
        return None;
    }
    // mcap's own readers would copy the message twice.
    let mut rest = &records[..];
    let body = loop {
        match split(rest)? {
            (op::MESSAGE, body, after) => break after.is_empty().then_some(body)?,
            (_, _, after) => rest = after,
        }
    };
    let Record::Message { header, data } = parse_record(op::MESSAGE, body).ok()? else {
        return None;
    };
    records.drain(..records.len() - data.len());
    Some(Message { channel: header.channel_id, sequence: header.sequence, data: records })
}

/// A record's opcode, its body, and what follows it.
fn split(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let (&[opcode, len @ ..], rest) = bytes.split_first_chunk::<FRAME>()?;
    let (body, after) = rest.split_at_checked(u64::from_le_bytes(len).try_into().ok()?)?;
    Some((opcode, body, after))
}
