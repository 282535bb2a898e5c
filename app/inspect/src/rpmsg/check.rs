//! The invariants of a vring.

use ipcscope_model::counted;

use super::message::HEADER_BYTES;
use super::vring::{Descriptor, Track, Vring, WRITABLE};
use super::{Direction, Side};
use crate::fault::Fault;
use crate::{Dialect, Reader};

/// What is assumed of a buffer that is described by its message's length, as Linux's are.
const USUAL_BUFFER_BYTES: u64 = 512;

impl Direction {
    /// How many buffers are outstanding.
    pub(super) fn check_count(&self, vring: &Vring) -> Result<usize, Fault> {
        let (count, pool) = (vring.outstanding(), vring.pool().len());
        let Vring { sent, returned, .. } = vring;
        let indexes = format!(
            "its {} index is {} and its {} index is {}",
            sent.name, sent.index, returned.name, returned.index
        );
        let (buffers, side) = (counted(pool as u64, "buffer"), self.reader.name());
        match usize::try_from(count) {
            Ok(count) if count <= pool => Ok(count),
            Ok(_) => Err(Fault::overwritten(format!(
                "{indexes}, which makes {count} outstanding of its {buffers}"
            ))),
            Err(_) => Err(Fault::released_twice(
                format!("{indexes}, which makes {} free of its {buffers}", pool as i32 - count),
                side,
            )),
        }
    }

    pub(super) fn check_descriptors(
        &self,
        memory: &mut Reader,
        vring: &Vring,
    ) -> Result<(), Fault> {
        let pool = vring.pool();
        for (id, descriptor) in pool.iter().enumerate() {
            let Descriptor { len, flags, .. } = *descriptor;
            let wrong = if len < HEADER_BYTES {
                format!("has {len} bytes, too few for a header")
            } else if flags & !WRITABLE != 0 {
                format!("has the flags {flags:#x}, which rpmsg never uses")
            } else if !vring.is_lazy && len != pool[0].len {
                format!("has {len} bytes and descriptor 0 has {}", pool[0].len)
            } else if self.locate(descriptor).is_some_and(|at| self.link.overlaps(at.into(), len)) {
                format!("points into a vring, at {:#010x}", descriptor.address)
            } else {
                continue;
            };
            return Err(Fault::overwritten(format!("descriptor {id} {wrong}")));
        }
        let mut by_address = Vec::from_iter(pool.iter().enumerate());
        by_address.sort_by_key(|(_, descriptor)| descriptor.address);
        for &[(low, below), (high, above)] in by_address.array_windows() {
            // OpenAMP moves buffers between descriptors, and the old one still names it.
            let may_share = self.link.dialect == Dialect::OpenAmp && below.address == above.address;
            if above.address - below.address < below.len.into() && !may_share {
                let at = above.address;
                return Err(Fault::overwritten(format!(
                    "the buffers of descriptors {low} and {high} overlap at {at:#010x}"
                )));
            }
        }
        self.check_strays(memory, &by_address)
    }

    /// A buffer that cannot be read may only be missing from the dump, unless it also lies far from
    /// one that can.
    fn check_strays(
        &self,
        memory: &mut Reader,
        sorted: &[(usize, &Descriptor)],
    ) -> Result<(), Fault> {
        let (Some(&first), Some(&last)) = (sorted.first(), sorted.last()) else { return Ok(()) };
        let longest = sorted.iter().fold(USUAL_BUFFER_BYTES, |most, it| most.max(it.1.len.into()));
        if last.1.address - first.1.address <= 2 * longest * u64::from(self.link.entries) {
            return Ok(());
        }
        let mut is_there = |it| self.locate(it).is_some_and(|at| memory.u32(at).is_ok());
        let (id, stray) = match (is_there(first.1), is_there(last.1)) {
            (true, false) => last,
            (false, true) => first,
            _ => return Ok(()),
        };
        Err(Fault::overwritten(format!(
            "descriptor {id} points to {:#010x}, far from the other buffers",
            stray.address
        )))
    }

    /// The descriptors in `track`, oldest first, of which there must be `at_least` that many.
    pub(super) fn check_history(
        vring: &Vring,
        track: &Track,
        at_least: usize,
    ) -> Result<Vec<usize>, Fault> {
        let (pool, name) = (vring.pool().len(), track.name);
        let checked = |id: u32| match id as usize {
            id if id < pool => Ok(id),
            _ => Err(Fault::overwritten(format!(
                "its {name} ring names descriptor {id}, and it has {}",
                counted(pool as u64, "buffer")
            ))),
        };
        track.history(at_least).into_iter().map(checked).collect()
    }

    /// Whether an OpenAMP host reads it, which rewrites descriptors as it gives buffers back.
    pub(super) fn is_rewritten(&self) -> bool {
        self.reader == Side::Host && self.link.dialect == Dialect::OpenAmp
    }
}
