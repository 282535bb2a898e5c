//! A snapshot as a file: a signature, a version, and one zstd frame. That holds the length of a
//! JSON header, the header, and then each stretch of memory that the header lists.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use crate::{Dump, Snapshot};

const VERSION: u32 = 1;
const MAX_HEADER_BYTES: u32 = 16 << 20;
const MAX_CORES: usize = 64;

/// Why a file is no snapshot. Each message is a sentence about "it", the file.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// It has no signature.
    #[error("it is not a snapshot; for raw memory, pass --dump FILE@ADDRESS")]
    Foreign,
    /// It is of a later format.
    #[error("it has snapshot format {0} and this ipcscope reads format {VERSION}; update ipcscope")]
    Version(u32),
    /// It is cut short, or has been changed.
    #[error("it is damaged ({0}); copy or save it again")]
    Damaged(String),
}

#[derive(Serialize, Deserialize)]
struct Header<S> {
    /// The address and the length of each stretch.
    memory: Vec<(u32, u32)>,
    snapshot: S,
}

impl Snapshot {
    /// What its file starts with.
    pub const SIGNATURE: &[u8; 8] = b"\x89IPCSNAP";

    /// Writes it as a file.
    pub fn save(&self, mut to: impl Write) -> io::Result<()> {
        let memory = self.memory.regions().map(|(at, bytes)| (at, bytes.len() as u32)).collect();
        let header = serde_json::to_vec(&Header { memory, snapshot: self })?;
        to.write_all(Self::SIGNATURE)?;
        to.write_all(&VERSION.to_le_bytes())?;
        let mut to = zstd::Encoder::new(to, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        to.include_checksum(true)?;
        to.write_all(&(header.len() as u32).to_le_bytes())?;
        to.write_all(&header)?;
        self.memory.regions().try_for_each(|(_, bytes)| to.write_all(bytes))?;
        to.finish()?.flush()
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn open(mut from: impl Read) -> Result<Self, FileError> {
        let damaged = |error: io::Error| FileError::Damaged(error.to_string());
        if !take(&mut from, Self::SIGNATURE.len() as u32).is_ok_and(|it| it == Self::SIGNATURE) {
            return Err(FileError::Foreign);
        }
        match number(&mut from).map_err(damaged)? {
            VERSION => zstd::Decoder::new(from).and_then(contents).map_err(damaged),
            other => Err(FileError::Version(other)),
        }
    }
}

fn contents(mut from: impl Read) -> io::Result<Snapshot> {
    let require =
        |holds: bool, otherwise| holds.then_some(()).ok_or_else(|| io::Error::other(otherwise));
    let len = number(&mut from)?;
    require(len <= MAX_HEADER_BYTES, "its header is too long")?;
    let Header::<Snapshot> { memory, mut snapshot } =
        serde_json::from_slice(&take(&mut from, len)?)?;
    let total: u64 = memory.iter().map(|&(_, len)| u64::from(len)).sum();
    require(total <= Dump::MAX_BYTES, "it claims too much memory")?;
    require(memory.is_sorted(), "its memory is out of order")?;
    require(snapshot.rings.len() <= Snapshot::MAX_RINGS, "it has too many rings")?;
    require(snapshot.cores.len() <= MAX_CORES, "it has too many cores")?;
    for (address, len) in memory {
        snapshot.memory.add(address, take(&mut from, len)?).map_err(io::Error::other)?;
    }
    // The checksum is tested only at the frame's end.
    require(from.read(&mut [0])? == 0, "it goes on after its memory")?;
    Ok(snapshot)
}

fn number(from: &mut impl Read) -> io::Result<u32> {
    take(from, 4).map(|bytes| crate::reader::u32_at(&bytes, 0))
}

fn take(from: &mut impl Read, len: u32) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let is_whole = from.take(len.into()).read_to_end(&mut bytes)? == len as usize;
    if is_whole { Ok(bytes) } else { Err(io::Error::other("it is cut short")) }
}
