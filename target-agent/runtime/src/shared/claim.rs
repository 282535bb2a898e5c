//! Taking sole ownership of something, with loads and stores alone and without waiting.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use ipcscope_agent::masked;

use super::sync::{AtomicU8, fence};
use crate::board::Core;
use crate::{Board, MAX_CORES};

/// A core raises its flag, and wins if it then sees no other.
///
/// Two cores that try at the same moment may both lose. No protocol of loads and stores avoids
/// that without one core waiting for the other, so callers move on to something else to claim.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Claim {
    flags: [AtomicU8; MAX_CORES],
    winner: AtomicU8,
}

impl Claim {
    pub(crate) fn reset(&self) {
        self.flags.iter().for_each(|flag| flag.store(0, Relaxed));
    }

    /// Whether `core` won. If so, all that earlier winners did happens before what it does next.
    #[inline(always)]
    pub(crate) fn try_take<B: Board>(&self, core: Core) -> bool {
        masked(|| {
            if self.raised::<B>() != 0 {
                return false;
            }
            core.of(&self.flags).store(1, Relaxed);
            // Of two cores that both pass this fence, the later sees the flag of the earlier.
            fence(SeqCst);
            let won = self.raised::<B>() == 1;
            if won {
                fence(Acquire);
                self.winner.store(core.id(), Relaxed);
            } else {
                core.of(&self.flags).store(0, Release);
            }
            won
        })
    }

    #[inline(always)]
    fn raised<B: Board>(&self) -> u32 {
        // Written out, so that it is a load for each core at any optimisation level.
        let flag = |core: usize| match core < B::memory().cores.into() {
            true => u32::from(self.flags[core].load(Relaxed)),
            false => 0,
        };
        flag(0) + flag(1) + flag(2) + flag(3)
    }

    /// Gives it up for `core`, if that has it. That core must have stopped without handing it on.
    pub(crate) fn forfeit(&self, core: u8) {
        self.flags[usize::from(core)].store(0, Release);
    }

    /// Gives it up. The winner may have handed that right to another core.
    #[inline(always)]
    pub(crate) fn release(&self) {
        self.flags[usize::from(self.winner.load(Relaxed)) % MAX_CORES].store(0, Release);
    }
}
