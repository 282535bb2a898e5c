//! Bytes and numbers at any address, from memory that gives only whole words.

use ipcscope_model::Memory;

/// Memory that is in no dump, or that the probe may not or cannot read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{len} bytes at {address:#010x} cannot be read")]
pub struct Missing {
    /// Where the read began.
    pub address: u32,
    /// How many bytes it was of.
    pub len: u32,
}

/// Reads little-endian memory.
pub struct Reader<'a> {
    memory: &'a mut dyn Memory,
}

impl<'a> Reader<'a> {
    /// The longest read, since lengths come from the target.
    const MAX_BYTES: u32 = 64 << 20;

    /// One of `memory`, as its first core sees it.
    pub fn new(memory: &'a mut dyn Memory) -> Self {
        Self { memory }
    }

    /// `len` bytes from `address` on.
    pub fn bytes(&mut self, address: u32, len: u32) -> Result<Vec<u8>, Missing> {
        let missing = Missing { address, len };
        let Some(last) = len.checked_sub(1) else { return Ok(Vec::new()) };
        if len > Self::MAX_BYTES || address.checked_add(last).is_none() {
            return Err(missing);
        }
        self.memory.read_bytes(0, address, len).or(Err(missing))
    }

    /// The two bytes at `address`.
    pub fn u16(&mut self, address: u32) -> Result<u16, Missing> {
        self.bytes(address, 2).map(|bytes| u16_at(&bytes, 0))
    }

    /// The four bytes at `address`.
    pub fn u32(&mut self, address: u32) -> Result<u32, Missing> {
        self.bytes(address, 4).map(|bytes| u32_at(&bytes, 0))
    }
}

pub(crate) fn u16_at(bytes: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes([bytes[offset], bytes[offset + 1]])
}

pub(crate) fn u32_at(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes([bytes[offset], bytes[offset + 1], bytes[offset + 2], bytes[offset + 3]])
}
