//! Splits a core's items at its boots, and says in what order all cores' parts are to be placed.

use std::cmp::Reverse;
use std::time::Duration;

use ipcscope_wire::tables::Status;

use super::domain::Stretch;
use crate::stream::{Item, Rare, Stream};

/// After each reset of the board, a core boots at the same count to within one period of this.
const JITTER_HZ: u32 = 10_000;

/// Some of a core's items, all from one boot once they are split.
pub(super) struct Part<'a> {
    pub core: usize,
    pub status: &'a Status,
    pub stretch: Stretch,
    pub items: &'a mut [Item],
    /// How often the core's count falls after it.
    falls: usize,
    /// How many boots it has run on through since it last fell.
    step: usize,
}

impl<'a> Part<'a> {
    /// All of a round's `items`, after which `held` boots are held back.
    #[inline]
    pub fn new(
        core: usize,
        stream: &'a Stream,
        items: &'a mut [Item],
        held: usize,
        host_time: Duration,
    ) -> Option<Self> {
        let (status, mut stretch) = (stream.status.as_ref()?, stretch_of(items, host_time)?);
        let falls = held + stream.boots_to_come();
        if falls == 0 {
            (stretch.now, stretch.is_latest) = (stream.status_time()?, true);
        }
        Some(Self { core, status, stretch, items, falls, step: 0 })
    }

    pub fn split(self, host_time: Duration) -> Vec<Self> {
        let Self { core, status, stretch: whole, items, mut falls, .. } = self;
        let mut parts = Vec::<Self>::new();
        for items in items.chunk_by_mut(|_, next| !next.is_boot()) {
            let Some(stretch) = stretch_of(items, host_time) else { continue };
            let before = parts.last().filter(|part| part.runs_on_to(stretch.first));
            let step = before.map_or(0, |part| part.step + 1);
            parts.push(Self { core, status, stretch, items, falls, step });
        }
        for part in parts.iter_mut().rev() {
            part.falls = falls;
            falls += usize::from(part.step == 0);
        }
        if let Some(Self { stretch, .. }) = parts.last_mut() {
            (stretch.now, stretch.is_latest) = (whole.now, whole.is_latest);
        }
        parts
    }

    /// The cores' latest parts are surely on one run of the counter, so runs are matched from there.
    pub fn rank(&self) -> (Reverse<usize>, usize) {
        (Reverse(self.falls), self.step)
    }

    /// Whether the count seems not to have fallen before a boot at `ticks`. A gap could hide that.
    fn runs_on_to(&self, ticks: i64) -> bool {
        let is_gap = |item: &Item| matches!(item.as_rare(), Some(Rare::GapStart { .. }));
        self.stretch.last + i64::from(self.status.hz / JITTER_HZ) < ticks
            && !self.items.iter().any(is_gap)
    }
}

#[inline]
fn stretch_of(items: &[Item], host_time: Duration) -> Option<Stretch> {
    let (first, last) = (items.first()?, items.last()?.time);
    let (boots, now) = (first.is_boot(), (last, host_time));
    Some(Stretch { boots, first: first.time, last, now, is_latest: false })
}
