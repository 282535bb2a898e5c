//! Batching notifications: when a writer rings, and when the reader stops waiting.

use core::cell::Cell;
use core::sync::atomic::Ordering::SeqCst;
use core::time::Duration;

use ipcscope_agent::Spec;

use super::user::User;
use crate::shared::sync::fence;
use crate::wait::Timeout;
use crate::{Board, trace};

/// Whether the put that this core has just made, with interrupts still masked, must ring.
///
/// Each other core may have put one message that it has yet to look at the total for. So the first
/// look that finds the watermark reached finds it passed by less than the lanes in use.
#[inline(never)]
pub(super) fn reaches_watermark<B: Board>(channel: &User<B>) -> bool {
    // Either this sees the reader's last get, or the reader sees this put before it sleeps.
    fence(SeqCst);
    let lens = channel.entry.lanes::<B>().iter().map(|lane| usize::from(lane.len()));
    let (total, lanes) = lens.fold((0, 0), |(total, lanes), len| (total + len, lanes + len.min(1)));
    total.wrapping_sub(channel.settings().watermark.into()) < lanes
}

/// The reader's side.
pub(super) struct Accumulator {
    limit: Timeout,
    /// Runs while too few messages wait.
    timer: Cell<Option<Timeout>>,
    /// How many are left of the batch that was released.
    batch: Cell<usize>,
}

impl Accumulator {
    pub(super) fn new<B: Board>(timeout: Duration) -> Self {
        Self { limit: Timeout::start::<B>(timeout), timer: Cell::new(None), batch: Cell::new(0) }
    }

    pub(super) fn is_released<B: Board>(
        &self,
        channel: &User<B>,
        count: impl FnOnce() -> usize,
    ) -> bool {
        if self.batch.get() == 0 {
            // See `reaches_watermark`.
            fence(SeqCst);
            let (waiting, timer) = (count(), self.timer.take());
            if waiting >= channel.settings().watermark.into() {
                self.batch.set(waiting);
            } else if waiting != 0 {
                let mut timer = timer.unwrap_or_else(|| self.limit.restarted::<B>());
                if timer.has_passed::<B>() {
                    trace::record::<B>(|_| Spec::expire(channel.id()), 0, 0);
                    self.batch.set(waiting);
                } else {
                    self.timer.set(Some(timer));
                }
            }
        }
        self.batch.get() != 0
    }

    pub(super) fn note_get(&self) {
        self.batch.set(self.batch.get().saturating_sub(1));
        self.timer.set(None);
    }
}
