//! What has been taken in but not yet given out.

use super::Trace;

impl Trace {
    /// No event that it has taken in is later than this. `None` until one of this run is given out.
    pub fn horizon_ns(&self) -> Option<u64> {
        let reached = self.reached(|_| true).max()?;
        Some((reached + self.alignment.tolerance_ns - self.origin?).max(0) as u64)
    }

    /// A copy that has given out all of them.
    pub(crate) fn drained(&self) -> Self {
        let mut trace = self.clone();
        trace.release_items(i64::MAX, &mut |_, _| {});
        trace
    }

    /// The trace's time when the timeline has `core` at `ns`.
    pub(crate) fn place(&self, core: usize, ns: i64) -> Option<i64> {
        Some(ns + self.alignment.offsets[core] - self.origin?)
    }
}
