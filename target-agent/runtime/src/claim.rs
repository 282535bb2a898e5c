//! Taking sole ownership of something, with loads and stores alone and without waiting.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use ipcscope_agent::masked;

use crate::MAX_CORES;
use crate::sync::{AtomicU8, fence};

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
    pub(crate) fn try_take(&self, core: u8) -> bool {
        let own = &self.flags[usize::from(core)];
        let is_down = |flag: &AtomicU8| flag.load(Acquire) == 0;
        masked(|| {
            if !self.flags.iter().all(is_down) {
                return false;
            }
            own.store(1, Relaxed);
            // Of two cores that both pass this fence, the later sees the flag of the earlier.
            fence(SeqCst);
            let won = self.flags.iter().all(|flag| core::ptr::eq(flag, own) || is_down(flag));
            if won {
                self.winner.store(core, Relaxed);
            } else {
                own.store(0, Release);
            }
            won
        })
    }

    /// Gives it up. The winner may have handed that right to another core.
    pub(crate) fn release(&self) {
        self.flags[usize::from(self.winner.load(Relaxed))].store(0, Release);
    }
}
