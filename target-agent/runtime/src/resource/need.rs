//! What a plan can ask for.

use ipcscope_agent::Resource;

use crate::Board;
use crate::heap::ALIGN;

/// A line of the plan for [`Runtime::init_with`](crate::Runtime::init_with).
#[derive(Clone, Copy, Debug)]
pub struct Need<'a> {
    pub(super) name: &'a str,
    pub(super) resource: Resource,
    pub(super) amount: usize,
}

impl<'a> Need<'a> {
    /// Room for the channel or [`Queue`](crate::Queue) of this name, which no other can then take.
    pub const fn queue(channel: &'a str) -> Self {
        Self { name: channel, resource: Resource::Queue, amount: 1 }
    }

    /// One of the board's [accumulators](Board::ACCUMULATORS), kept for the channel of this name.
    pub const fn accumulator(channel: &'a str) -> Self {
        Self { name: channel, resource: Resource::Accumulator, amount: 1 }
    }

    /// One of the board's [interrupt lines](Board::INTERRUPTS). The channel or queue of this name
    /// rings it in place of the doorbell.
    pub const fn interrupt(channel: &'a str) -> Self {
        Self { name: channel, resource: Resource::Interrupt, amount: 1 }
    }

    /// A lock between cores, for [`Runtime::semaphore`](crate::Runtime::semaphore).
    pub const fn semaphore(name: &'a str) -> Self {
        Self { name, resource: Resource::Semaphore, amount: 1 }
    }

    /// Shared memory, for [`Runtime::region`](crate::Runtime::region), rounded up to 8 bytes.
    pub const fn region(name: &'a str, bytes: usize) -> Self {
        Self {
            name,
            resource: Resource::Memory,
            amount: bytes.div_ceil(ALIGN).saturating_mul(ALIGN),
        }
    }

    /// How much of its resource there is.
    pub(super) fn limit<B: Board>(&self) -> usize {
        match self.resource {
            Resource::Queue => B::memory().queues().len(),
            Resource::Accumulator => B::memory().directory.len().min(B::ACCUMULATORS.into()),
            Resource::Interrupt => B::INTERRUPTS.into(),
            Resource::Semaphore if B::LOCKS == 0 => B::memory().grants.len(),
            Resource::Semaphore => B::LOCKS.into(),
            Resource::Memory => B::memory().arena.len(),
        }
    }
}
