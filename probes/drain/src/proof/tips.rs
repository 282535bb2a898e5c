//! Asking an agent for the sum of a block that it has not yet ended.

use std::time::Duration;

use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::block::{self, Sum, Tip};

use crate::map::CoreMap;
use crate::ring::RingReader;

const BLOCK: u64 = block::SIZE as u64;

/// While the link has no time to spare, a block is given this long to end before its tip is read.
/// A ring that keeps a probe busy ends one sooner, and so costs no transfer.
const GRACE: Duration = Duration::from_millis(10);

/// What an agent says that its block adds up to at a position.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub position: u64,
    pub sum: Sum,
    /// Whether the agent stood still as it was read. Otherwise it may be torn, and refutes nothing.
    pub is_firm: bool,
}

/// Reads one core's tip.
pub(crate) struct Tips {
    address: u32,
    /// The latest position that a sum is known for.
    summed: u64,
    /// When that last moved to another block, or the tip was read.
    tried_at: Duration,
}

impl Tips {
    pub fn at(address: u32) -> Self {
        Self { address, summed: 0, tried_at: Duration::ZERO }
    }

    /// Follows a copy, and reads the tip if any bytes lack a sum.
    pub fn read(
        &mut self,
        memory: &mut impl Memory,
        map: &CoreMap,
        ring: &RingReader,
        now: Duration,
        is_pressed: bool,
    ) -> Result<Option<Tip>, LinkError> {
        let end = ring.position();
        if end / BLOCK != self.summed / BLOCK {
            (self.summed, self.tried_at) = (end - end % BLOCK, now);
        }
        if end == self.summed || is_pressed && now < self.tried_at + GRACE {
            return Ok(None);
        }
        self.tried_at = now;
        map.read(memory, self.address).map(Some)
    }

    /// Places a tip in the stream, after a poll that follows its reading.
    pub fn place(&mut self, tip: Tip, ring: &RingReader) -> Claim {
        let position = ring.next_at(tip.cursor);
        let is_firm = position == ring.position() && !ring.is_behind();
        if is_firm {
            self.summed = position;
        }
        Claim { position, sum: tip.sum, is_firm }
    }
}
