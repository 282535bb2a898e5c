//! Splits a core's items at its boots, and says in what order all cores' parts are to be placed.

use std::cmp::Reverse;
use std::time::Duration;

use ipcscope_wire::tables::Status;

use super::domain::Stretch;
use crate::stream::{Item, Rare, Stream};

/// After each reset of the board, a core boots at the same count to within one period of this.
const JITTER_HZ: u32 = 10_000;

/// A core's items from one boot.
pub(super) struct Part<'a> {
    pub core: usize,
    pub status: &'a Status,
    pub stretch: Stretch,
    pub items: &'a mut [Item],
    /// How often the core's count falls after it, and how many boots have run on since it last did.
    /// The cores' latest parts are surely on one run of the counter, so runs are matched from there.
    pub rank: (Reverse<usize>, usize),
}

impl<'a> Part<'a> {
    /// Adds those of `items` to `parts`. `held` more boots follow them.
    pub fn split(
        core: usize,
        stream: &'a Stream,
        items: &'a mut [Item],
        (may_have_boots, held): (bool, usize),
        host_time: Duration,
        parts: &mut Vec<Self>,
    ) {
        let Some(status) = stream.status.as_ref().filter(|_| !items.is_empty()) else { return };
        let (mixed, whole) =
            if may_have_boots { (items, None) } else { (&mut [][..], Some(items)) };
        let (start, later) = (parts.len(), held + stream.boots_to_come());
        for items in mixed.chunk_by_mut(|_, next| !next.is_boot()).chain(whole) {
            let (first, last) = (items[0].time, items[items.len() - 1].time);
            let before = parts[start..].last().filter(|it| it.runs_on_to(first));
            let rank = (Reverse(0), before.map_or(0, |it| it.rank.1 + 1));
            let (boots, now) = (items[0].is_boot(), (last, host_time));
            let stretch = Stretch { boots, first, last, now, is_latest: false };
            parts.push(Self { core, status, stretch, items, rank });
        }
        let mut falls = later;
        for part in parts[start..].iter_mut().rev() {
            part.rank.0 = Reverse(falls);
            falls += usize::from(part.rank.1 == 0);
        }
        if let Some(Self { stretch, .. }) = parts.last_mut().filter(|_| later == 0) {
            (stretch.now, stretch.is_latest) = (stream.status_time().unwrap_or(stretch.now), true);
        }
    }

    /// Whether the count seems not to have fallen before a boot at `ticks`. A gap could hide that.
    fn runs_on_to(&self, ticks: i64) -> bool {
        let is_gap = |item: &Item| matches!(item.as_rare(), Some(Rare::GapStart { .. }));
        self.stretch.last + i64::from(self.status.hz / JITTER_HZ) < ticks
            && !self.items.iter().any(is_gap)
    }
}
