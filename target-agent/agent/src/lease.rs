//! Whether a host is reading, which decides what a full ring does.

use core::sync::atomic::{AtomicU32, Ordering};

use ipcscope_wire::command::Lease;

/// Watches the word that the host renews.
pub(crate) struct Watch {
    word: &'static AtomicU32,
    seen: Lease,
    /// The latest lease that ran out. It outlives a warm reset, which must not revive it.
    pub(crate) lapsed: Lease,
    fresh: bool,
    term: u64,
    renewed_at: u64,
}

impl Watch {
    pub(crate) fn new(word: &'static AtomicU32, hz: u32, lapsed: Lease) -> Self {
        let term = u64::from(hz) * u64::from(Lease::SECONDS);
        Self { word, seen: lapsed, lapsed, fresh: false, term, renewed_at: 0 }
    }

    #[inline(always)]
    pub(crate) fn is_fresh(&self) -> bool {
        self.fresh
    }

    /// Which reader holds the lease, if any does.
    #[inline(always)]
    pub(crate) fn reader(&self) -> Option<u8> {
        self.fresh.then_some(self.seen.reader())
    }

    /// Looks again, and says whether a reader came or went.
    #[inline(always)]
    pub(crate) fn changed_hands(&mut self, now: u64) -> bool {
        // Acquire: the host sets its read offset before it takes the lease.
        let lease = Lease(self.word.load(Ordering::Acquire));
        if lease == self.seen {
            let lapsed = self.fresh && now - self.renewed_at > self.term;
            if lapsed {
                (self.fresh, self.lapsed) = (false, lease);
            }
            return lapsed;
        }
        let same_reader = self.fresh && lease.is_held() && lease.reader() == self.seen.reader();
        self.seen = lease;
        self.fresh = lease.is_held();
        self.renewed_at = now;
        !same_reader
    }
}
