//! Halts that the host makes to read a chip's memory, and how much each may have cost.
//!
//! There may be a hundred a second, so none is a blind spot, which would leave nothing to judge.
//! Each has a bound instead, and the firmware is given the benefit of that much.

use std::collections::{BTreeSet, VecDeque};
use std::fmt;

use ipcscope_model::{ChannelId, Event, Kind, Nanos, counted};
use serde::{Deserialize, Serialize};

use super::State;

/// Older halts are kept only as a sum.
const KEPT: usize = 128;

/// A queue that has not emptied after a halt is excused for this many times the halt's length. That
/// is enough for a reader which is busy 80% of the time.
const RECOVERY: u64 = 4;

/// The halts for reading so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pauses {
    /// How many there have been.
    pub count: u64,
    /// By the host's clock, at most: all together.
    pub total_ns: u64,
    /// The same for the longest.
    pub longest_ns: u64,
    /// The messages that may have waited for one, which are in no channel's latencies.
    pub messages: u64,
    /// The most of the trace's time that has gone to those that have ended.
    pub lost_ns: u64,
    unended: Vec<Unended>,
    /// Of those that cost anything: when each was over, and its cost.
    ended: VecDeque<(u64, u64)>,
    /// The same for all that are older, as one.
    forgotten: (u64, u64),
    /// Until when queues may still be catching up, and the length of the halts that they are behind by.
    recovery: (u64, u64),
    /// Since the latest: the channels that were seen empty, and those that were seen not to be.
    recovered: BTreeSet<ChannelId>,
    behind: BTreeSet<ChannelId>,
    /// The trace's count of events after the latest `pause`.
    marked_at: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Unended {
    core: usize,
    since_ns: u64,
    most_ns: u64,
}

impl Pauses {
    /// Whether there has been one.
    #[inline]
    pub fn any(&self) -> bool {
        self.count != 0
    }

    /// The most of the time from `since_ns` to `now_ns` that a core has spent in them.
    pub fn cost_ns(&self, since_ns: u64, now_ns: u64) -> u64 {
        let ended = self.ended.iter().chain([&self.forgotten]).filter(|it| it.0 > since_ns);
        let unended =
            self.unended.iter().map(|it| it.most_ns.min(now_ns.saturating_sub(it.since_ns)));
        let all = ended.map(|it| it.1).chain(unended).fold(0, u64::saturating_add);
        all.min(now_ns.saturating_sub(since_ns))
    }

    /// Whether `channel`, or else a pool, may be fuller at `now_ns` than it would have been.
    pub fn may_crowd(&self, channel: Option<ChannelId>, now_ns: u64) -> bool {
        now_ns < self.reach_ns() && channel.is_none_or(|it| !self.recovered.contains(&it))
    }

    /// What begins from this time on is sure to be unaffected.
    pub(super) fn reach_ns(&self) -> u64 {
        if self.unended.is_empty() { self.recovery.0 } else { u64::MAX }
    }

    /// What began before this time may have waited for one.
    pub(super) fn until_ns(&self) -> u64 {
        let ended = self.ended.iter().map(|it| it.0).max().unwrap_or(0);
        if self.unended.is_empty() { ended } else { u64::MAX }
    }

    /// The most that they can have added to the latency of a message that is got now.
    pub(super) fn delay_ns(
        &mut self,
        channel: ChannelId,
        is_empty: bool,
        since_ns: u64,
        now_ns: u64,
    ) -> u64 {
        let mut delay_ns = self.cost_ns(since_ns, now_ns);
        if self.may_crowd(Some(channel), since_ns) {
            if !is_empty {
                self.behind.insert(channel);
            } else if self.unended.is_empty() {
                self.recovered.insert(channel);
            }
            if self.behind.contains(&channel) {
                delay_ns = delay_ns.max(self.recovery.1).min(now_ns - since_ns);
            }
        }
        self.messages += u64::from(delay_ns != 0);
        delay_ns
    }
}

/// A clause that sums them up.
impl fmt::Display for Pauses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (times, longest) = (counted(self.count, "time"), Nanos(self.longest_ns));
        write!(f, "the chip was halted {times} to be read, for up to {longest}")
    }
}

impl State {
    /// Its event is not the core's own, so it is left out of the core's rate and its last event.
    #[inline(never)]
    pub(super) fn begin_pause(
        &mut self,
        core: usize,
        most_us: u32,
        is_repeat: bool,
    ) -> Option<Event> {
        let (most_ns, since_ns) = (u64::from(most_us) * 1000, self.now_ns);
        let (events, is_stopped) = (self.events(), self.cores[core].is_stopped());
        let pauses = &mut self.pauses;
        pauses.count += 1;
        pauses.total_ns = pauses.total_ns.saturating_add(most_ns);
        pauses.longest_ns = pauses.longest_ns.max(most_ns);
        // A core that has trapped loses nothing by it.
        let most_ns = if is_stopped { 0 } else { most_ns };
        match pauses.unended.iter_mut().rfind(|it| is_repeat && it.core == core) {
            Some(first) => first.most_ns = first.most_ns.saturating_add(most_ns),
            None => pauses.unended.push(Unended { core, since_ns, most_ns }),
        }
        pauses.recovered.clear();
        pauses.behind.clear();
        let is_marked = std::mem::replace(&mut pauses.marked_at, events) == events;
        self.watch_latencies();
        (!is_marked).then(|| {
            self.pauses.marked_at += 1;
            self.cores[core].events += 1;
            Event::new(since_ns, core as u8, Kind::Pause(most_us))
        })
    }

    pub(super) fn postpone_pause(&mut self, core: usize) {
        if let Some(latest) = self.pauses.unended.iter_mut().rfind(|it| it.core == core) {
            latest.since_ns = self.now_ns;
        }
    }

    pub(super) fn end_pause(&mut self, core: usize, cost_ns: u64, ago_ns: u64) {
        let (pauses, until_ns) = (&mut self.pauses, self.now_ns.saturating_sub(ago_ns));
        let Some(oldest) = pauses.unended.iter().position(|it| it.core == core) else { return };
        let most_ns = pauses.unended.remove(oldest).most_ns;
        pauses.lost_ns = pauses.lost_ns.saturating_add(cost_ns);
        pauses.ended.extend((cost_ns != 0).then_some((until_ns, cost_ns)));
        if pauses.ended.len() > KEPT
            && let Some((until_ns, cost_ns)) = pauses.ended.pop_front()
        {
            let (latest_ns, sum_ns) = pauses.forgotten;
            pauses.forgotten = (latest_ns.max(until_ns), sum_ns.saturating_add(cost_ns));
        }
        let recovered_ns = until_ns.saturating_add(most_ns.saturating_mul(RECOVERY));
        pauses.recovery = (pauses.recovery.0.max(recovered_ns), most_ns);
        self.watch_latencies();
    }
}
