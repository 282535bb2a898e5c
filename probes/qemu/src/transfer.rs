//! What passes between a probe and a board.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The most words in one transfer: an access port's address wraps at 1 KiB.
pub(crate) const MAX_WORDS: usize = 256;
/// Selects every byte of a word.
pub(crate) const ALL_LANES: u32 = u32::MAX;
/// No honest frame comes near this.
const MAX_FRAME: usize = 16 * 1024;

/// One access to a core's bus. It is complete in itself, so a probe that vanishes between two of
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
    /// A pulse on the reset pin.
    Reset,
}

/// The words that were read, if any.
pub(crate) type Reply = Result<Vec<u32>, Fault>;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Fault {
    /// Nothing answers at the address.
    Bus,
    /// QEMU has ended, for this reason.
    Stopped(String),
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
