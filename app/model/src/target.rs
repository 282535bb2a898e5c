//! What the rest of the host needs from a chip, whatever reaches it.

use serde::{Deserialize, Serialize};

/// The target's memory, read and written while its cores run.
///
/// Addresses are multiples of four. Each word is one access, and they are made in rising order.
/// `core` names the core whose view of memory is wanted.
pub trait Memory {
    /// Fills `words` from `address` on.
    fn read(&mut self, core: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError>;

    /// `len` bytes from any address, by way of the words that hold them.
    fn read_bytes(&mut self, core: usize, address: u32, len: u32) -> Result<Vec<u8>, LinkError> {
        let (skew, len) = (address as usize % 4, len as usize);
        let mut words = vec![0; if len == 0 { 0 } else { (skew + len).div_ceil(4) }];
        self.read(core, address & !3, &mut words)?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).skip(skew).take(len).collect())
    }

    /// Stores `words` from `address` on. They have reached the target when this returns.
    fn write(&mut self, core: usize, address: u32, words: &[u32]) -> Result<(), LinkError>;
}

/// A chip behind a probe.
pub trait Target: Memory {
    /// What the debug hardware says of a core, found without disturbing it.
    fn run_state(&mut self, core: usize) -> Result<RunState, LinkError>;
}

/// A core as its debug hardware sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunState {
    /// Powered off, or not known to the probe.
    #[default]
    Unknown,
    /// Executing or asleep.
    Running,
    /// Stopped by a debugger.
    Halted,
    /// Stopped by a fault in a fault handler.
    LockedUp,
}

/// A transfer failed.
#[derive(Debug, thiserror::Error)]
#[error("the probe could not reach {address:#010x}")]
pub struct LinkError {
    /// Where the transfer began.
    pub address: u32,
    /// What the probe reported.
    pub source: Box<dyn std::error::Error + Send + Sync>,
}
