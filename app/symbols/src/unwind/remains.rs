//! A stack as it was at a trap: the agent's copy, and as much more as is shown to be unchanged.

use std::ops::Range;

use bytemuck::Pod;
use ipcscope_model::Memory;
use ipcscope_model::stack::{End, FaultRegisters};
use ipcscope_wire::layout::{self, Identity, Layout, Snapshot};
use ipcscope_wire::tables::{CortexMFault, Status, Trap};

use super::stack::{Blocks, Stack};
use crate::Elf;

const ICSR: u32 = 0xe000_ed04;
const ACTIVE_EXCEPTION: u32 = 0x1ff;
/// The end of a panic's copy is in a caller's frame, which the handler does not change.
const WITNESS_WORDS: usize = 3;
const EVERYWHERE: Range<u64> = 0..1 << 32;

/// One core's part of the agent's memory.
#[derive(Clone, Copy, Debug)]
pub struct CoreMemory {
    /// The core's number, by which the probe reaches it.
    pub core: usize,
    base: u32,
    layout: Layout,
}

impl CoreMemory {
    /// That of the core with this `status`.
    pub fn new(elf: &Elf, status: &Status) -> Self {
        let cores = elf.layout.cores;
        let index = u32::from(status.id).checked_rem(cores.len).unwrap_or(0);
        let offset = cores.offset.wrapping_add(index.wrapping_mul(cores.stride));
        Self { core: status.id.into(), base: elf.agent.wrapping_add(offset), layout: elf.layout }
    }

    /// Where its stack is, if its agent says.
    pub fn stack(&self, memory: &mut impl Memory) -> Option<layout::Stack> {
        self.read(memory, Some(self.layout.stack).filter(|&offset| offset != 0)?)
    }

    fn snapshot(&self, memory: &mut impl Memory) -> Option<Snapshot> {
        self.read(memory, Some(self.layout.snapshot).filter(|&offset| offset != 0)?)
    }

    fn read<T: Pod>(&self, memory: &mut impl Memory, offset: u32) -> Option<T> {
        let mut value = [T::zeroed()];
        let address = self.base.wrapping_add(offset);
        memory.read(self.core, address, bytemuck::cast_slice_mut(&mut value)).ok()?;
        Some(value[0])
    }
}

pub(super) struct Remains<'a, M> {
    /// Older agents take none, and a later trap replaces it.
    pub snapshot: Option<Snapshot>,
    agent: CoreMemory,
    live: Blocks<'a, M>,
    /// Where the target's memory may be used.
    trusted: Range<u64>,
    has_used_live: bool,
}

impl<'a, M: Memory> Remains<'a, M> {
    /// At first all of the target's memory is trusted; see [`Remains::confirm`].
    pub fn new(agent: CoreMemory, status: &Status, memory: &'a mut M) -> Self {
        let snapshot = agent.snapshot(memory).filter(|snapshot| {
            snapshot.traps == status.traps
                && snapshot.copied as usize <= Snapshot::MAX_COPIED
                && snapshot.digested as usize <= Snapshot::MAX_DIGESTED
        });
        let live = Blocks::new(memory, agent.core);
        Self { snapshot, agent, live, trusted: EVERYWHERE, has_used_live: false }
    }

    /// Whether all that was read is as it was at the trap. If not, less is trusted from now on.
    pub fn confirm(
        &mut self,
        status: &Status,
        trap: &Trap,
        fault: Option<&FaultRegisters>,
    ) -> bool {
        if !self.has_used_live {
            return true;
        }
        let is_undisturbed = match fault {
            Some(FaultRegisters::CortexM(fault)) => self.is_in_handler(fault),
            // Nothing shows whether the core is still in this handler. It does not return, but a
            // task's stack may be given to another.
            _ => self.is_witnessed() && self.unchanged().is_some(),
        };
        let now: Option<Status> = self.agent.read(self.live.memory, self.agent.layout.status);
        if is_undisturbed
            && now.is_some_and(|now| (now.boot, now.traps) == (trap.boot, status.traps))
        {
            return true;
        }
        self.trusted = self.unchanged().unwrap_or_default();
        false
    }

    fn is_in_handler(&mut self, fault: &CortexMFault) -> bool {
        let mut icsr = [0];
        (fault.is_frame_lost() || self.live.holds(fault.frame_address, &fault.frame))
            && self.live.memory.read(self.agent.core, ICSR, &mut icsr).is_ok()
            && icsr[0] & ACTIVE_EXCEPTION == fault.ipsr
    }

    fn is_witnessed(&mut self) -> bool {
        let Some(Snapshot { origin, copied, words, .. }) = &self.snapshot else { return false };
        (*copied as usize).checked_sub(WITNESS_WORDS).is_some_and(|first| {
            let address = origin.sp.wrapping_add(4 * first as u32);
            self.live.holds(address, &words[first..*copied as usize])
        })
    }

    /// The part beyond the copy that the agent digested, if that still has the same digest.
    fn unchanged(&mut self) -> Option<Range<u64>> {
        let Snapshot { origin, copied, digested, digest, .. } = self.snapshot?;
        let start = u64::from(origin.sp) + 4 * u64::from(copied);
        let range = start..start + 4 * u64::from(digested);
        let words = range.clone().step_by(4).map_while(|at| self.live.word(at as u32).ok());
        (Identity::digest(words) == digest).then_some(range)
    }
}

impl<M: Memory> Stack for Remains<'_, M> {
    fn word(&mut self, address: u32) -> Result<u32, End> {
        if let Some(Snapshot { origin, copied, words, .. }) = &self.snapshot
            && let Some(&word) =
                words[..*copied as usize].get(address.wrapping_sub(origin.sp) as usize / 4)
        {
            return Ok(word);
        }
        if !self.trusted.contains(&address.into()) {
            return Err(End::Overwritten);
        }
        self.has_used_live = true;
        self.live.word(address)
    }
}
