//! What passes between a probe and a board.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::riscv::Request;

/// The most words in one transfer: an access port's address wraps at 1 KiB.
pub(crate) const MAX_WORDS: usize = 256;
/// The bytes that they make up.
pub(crate) const PAGE: u32 = MAX_WORDS as u32 * 4;
/// Selects every byte of a word.
pub(crate) const ALL_LANES: u32 = u32::MAX;
/// No honest frame comes near this.
const MAX_FRAME: usize = 16 * 1024;

/// One access to the chip. It is complete in itself, so a probe that vanishes between two of
/// them leaves nothing half done.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Transfer {
    Read {
        core: usize,
        address: u32,
        count: usize,
    },
    Write {
        core: usize,
        address: u32,
        words: Vec<u32>,
        /// The bits of each word that are stored, for accesses narrower than a word.
        lanes: u32,
    },
    /// What a RISC-V debug module asks of a hart.
    Hart {
        core: usize,
        request: Request,
    },
    /// A pulse on the reset pin, or a debug module's request for one.
    Reset {
        /// The cores that are asked to halt meanwhile.
        halting: Vec<usize>,
    },
}

impl Transfer {
    /// It may come from another process, so nothing about it is assumed.
    pub fn is_valid(&self, cores: usize) -> bool {
        let (core, address, count) = match *self {
            Self::Read { core, address, count } => (core, address, count),
            Self::Write { core, address, ref words, .. } => (core, address, words.len()),
            Self::Hart { core, .. } => return core < cores,
            Self::Reset { .. } => return true,
        };
        core < cores && address.is_multiple_of(4) && (1..=MAX_WORDS).contains(&count)
    }
}

/// The most words that one transfer can carry from `address` on.
pub(crate) fn words_to_page_end(address: u32) -> usize {
    MAX_WORDS - (address % PAGE / 4) as usize
}

/// The bits of its word that an access of `width` bytes at `address` touches.
pub(crate) fn lanes(address: u32, width: u32) -> u32 {
    ALL_LANES >> (32 - 8 * width) << (8 * (address % 4))
}

/// The word that storing `new` in `lanes` makes of `old`.
pub(crate) fn merge(old: u32, new: u32, lanes: u32) -> u32 {
    (old & !lanes) | (new & lanes)
}

/// The words that were read, if any.
pub(crate) type Reply = Result<Vec<u32>, Fault>;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Fault {
    /// Nothing answers at the address.
    Bus,
    /// QEMU has ended, for this reason.
    Stopped(String),
    /// The transfer, or its reply, was spoilt on the way.
    Garbled,
    /// No reply came.
    Timeout,
    /// The probe is gone.
    Unplugged,
}

/// Writes `message` after its length.
pub(crate) fn send(stream: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    stream.write_all(&[&(body.len() as u32).to_le_bytes()[..], &body].concat())
}

/// Reads what [`send`] wrote.
pub(crate) fn receive<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_FRAME {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}
