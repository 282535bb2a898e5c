//! A look at a core's agent that writes nothing, and so leaves a flight recording whole.

use std::ops::Range;

use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::block;
use ipcscope_wire::layout::{Array, Layout};
use ipcscope_wire::rtt::Progress;
use ipcscope_wire::tables::Status;

use crate::capacity::Ring;
use crate::map::{CHANNEL, CoreMap, LayoutError, WRITE};

/// Looks at one core's agent.
pub struct Monitor(CoreMap);

/// An agent that has started, at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Vitals {
    /// What it says of itself.
    pub status: Status,
    progress: Progress,
}

impl Monitor {
    /// One for each core of the agent at `address`, which is read through the core `via`.
    pub fn all(address: u32, layout: &Layout, via: usize) -> Result<Vec<Self>, LayoutError> {
        let maps = CoreMap::all(address, layout)?;
        Ok(maps.into_iter().map(|map| Self(CoreMap { via, ..map })).collect())
    }

    /// Where the core's ring is.
    pub fn ring(&self) -> Ring {
        Ring { via: self.0.via, address: self.0.ring.offset, bytes: self.0.ring.len }
    }

    /// Where its offsets and flags are.
    pub fn offsets(&self) -> Range<u32> {
        self.0.up + WRITE..self.0.up + CHANNEL
    }

    /// Where each entry of its tables is.
    pub fn entries(&self) -> impl Iterator<Item = Range<u32>> {
        let entries = |Array { offset, stride, len }, size: u32| {
            (0..len).map(move |index| offset + index * stride..offset + index * stride + size)
        };
        let CoreMap { points, point_size, objects, .. } = self.0;
        entries(points, point_size as u32).chain(entries(objects, objects.stride))
    }

    /// `None` if no agent has started there.
    pub fn read(&self, memory: &mut impl Memory) -> Result<Option<Vitals>, LinkError> {
        let status: Status = self.0.read(memory, self.0.status)?;
        let [_, _, flags]: [u32; 3] = self.0.read(memory, self.0.up + WRITE)?;
        Ok((status.seal == Status::SEAL).then_some(Vitals { status, progress: Progress(flags) }))
    }
}

impl Vitals {
    /// The bytes of the blocks that the core has filled since `earlier`.
    pub fn bytes_since(&self, earlier: &Self) -> u64 {
        let blocks = self.progress.block().wrapping_sub(earlier.progress.block());
        u64::from(blocks & block::NUMBER_MASK) * block::SIZE as u64
    }
}
