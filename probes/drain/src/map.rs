//! The addresses of one core's part of the agent.

use std::mem::offset_of;

use bytemuck::Pod;
use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::layout::{Array, Layout, MAX_CORES, MAX_ENTRIES, RING_SIZES};
use ipcscope_wire::rtt::{Channel, Header};
use ipcscope_wire::tables::{Object, Point, Status, Trap};

/// The widest table entry, far above any agent's.
const MAX_STRIDE: u32 = 1024;

/// The layout in an ELF describes no agent that could exist.
#[derive(Debug, thiserror::Error)]
#[error("its description of the agent is damaged; build it again")]
pub struct LayoutError;

/// Where everything is, worked out from the ELF alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CoreMap {
    /// The core through which it is read.
    pub via: usize,
    pub up: u32,
    pub down: u32,
    pub lease: u32,
    pub status: u32,
    pub seal: u32,
    pub trap: u32,
    /// `None` if its blocks have no sums.
    pub tip: Option<u32>,
    pub points: Array,
    /// How much of each of those is its entry.
    pub point_size: usize,
    pub objects: Array,
    pub ring: Array,
    pub commands: Array,
}

pub(crate) const WRITE: u32 = offset_of!(Channel, write) as u32;
pub(crate) const READ: u32 = offset_of!(Channel, read) as u32;
pub(crate) const CHANNEL: u32 = size_of::<Channel>() as u32;

impl CoreMap {
    /// The maps of the cores of the agent at `address`, all read through the first core.
    pub fn all(address: u32, layout: &Layout) -> Result<Vec<Self>, LayoutError> {
        if !is_sound(address, layout) {
            return Err(LayoutError);
        }
        let channels = address + size_of::<Header>() as u32;
        let map = |index| {
            let base = address + layout.cores.offset + index * layout.cores.stride;
            let at = |array: Array| Array { offset: base + array.offset, ..array };
            Self {
                via: 0,
                up: channels + index * CHANNEL,
                down: channels + (layout.cores.len + index) * CHANNEL,
                lease: base + layout.lease,
                status: base + layout.status,
                seal: base + layout.status + offset_of!(Status, seal) as u32,
                trap: base + layout.trap,
                tip: (layout.tip != 0).then_some(base + layout.tip),
                points: at(layout.points),
                point_size: point_size(layout),
                objects: at(layout.objects),
                ring: at(layout.ring),
                commands: at(layout.commands),
            }
        };
        Ok((0..layout.cores.len).map(map).collect())
    }

    pub fn read<T: Pod>(
        &self,
        memory: &mut (impl Memory + ?Sized),
        address: u32,
    ) -> Result<T, LinkError> {
        let mut value = T::zeroed();
        memory.read(
            self.via,
            address,
            bytemuck::cast_slice_mut(std::slice::from_mut(&mut value)),
        )?;
        Ok(value)
    }

    pub fn write(
        &self,
        memory: &mut (impl Memory + ?Sized),
        address: u32,
        word: u32,
    ) -> Result<(), LinkError> {
        memory.write(self.via, address, &[word])
    }
}

fn point_size(layout: &Layout) -> usize {
    let has_lines = layout.point_size as usize >= size_of::<Point>();
    if has_lines { size_of::<Point>() } else { offset_of!(Point, lines) }
}

/// Whether all sizes are in range, and every address is aligned and cannot overflow.
fn is_sound(address: u32, layout: &Layout) -> bool {
    let Layout { cores, points, objects, ring, commands, .. } = *layout;
    let end =
        |array: Array| u64::from(array.offset) + u64::from(array.stride) * u64::from(array.len);
    let table = |array: Array, entry: usize| {
        array.len as usize <= MAX_ENTRIES
            && (entry as u32..=MAX_STRIDE).contains(&array.stride)
            && array.stride.is_multiple_of(4)
    };
    let fields = [layout.lease, layout.status, layout.trap, layout.tip].map(|offset| Array {
        offset,
        stride: 1,
        len: size_of::<Trap>() as u32,
    });
    let mut parts = [points, objects, ring, commands].into_iter().chain(fields);
    (1..=MAX_CORES).contains(&(cores.len as usize))
        && cores.offset >= size_of::<Header>() as u32 + 2 * cores.len * CHANNEL
        && [address, cores.offset, cores.stride, commands.len].iter().all(|n| n.is_multiple_of(4))
        && table(points, point_size(layout))
        && table(objects, offset_of!(Object, type_anchor))
        && ring.len.is_power_of_two()
        && (RING_SIZES.0..=RING_SIZES.1).contains(&(ring.len as usize))
        && (ring.stride, commands.stride) == (1, 1)
        && (32..=1 << 15).contains(&commands.len)
        && parts.all(|part| {
            part.offset.is_multiple_of(4)
                && u64::from(address) + end(cores) + end(part) <= u64::from(u32::MAX)
        })
}
