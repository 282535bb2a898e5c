//! Notices a shared counter that stands still while a core runs on, as some do whenever a debugger
//! halts another core.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::stream::{Item, Rare};

/// With no core known to be halted, events must come for this long with one time.
const PROOF: Duration = Duration::from_millis(100);

/// How long events that may be from such a time wait for the proof.
const PATIENCE: Duration = Duration::from_millis(600);

/// One core's events at its latest time.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Freeze {
    time: i64,
    /// The host's time when the first came.
    since: Duration,
    events: u32,
    /// How many later rounds brought more.
    rounds: u32,
    pub is_proven: bool,
}

impl Freeze {
    /// Takes in a round's items, and marks where a counter that stood still goes on.
    pub fn follow(&mut self, items: &mut Vec<Item>, host_time: Duration) {
        let Some(time) = items.last().map(|last| last.time) else { return };
        let latest = items.iter().rev().take_while(|item| item.time == time);
        let events = latest.filter(|item| item.point().is_some()).take(2).count() as u32;
        if time == self.time {
            self.events = self.events.saturating_add(events);
            self.rounds = self.rounds.saturating_add((events != 0).into());
            return;
        }
        if let Some(at) = items.iter().position(|item| self.is_proven && item.time != self.time) {
            items.insert(at, Item::rare(items[at].time, Rare::Thaw));
        }
        *self = Self { time, since: host_time, events, rounds: 0, is_proven: false };
    }

    /// Whether this round has proved it. `is_halted` if another core that reads the counter is.
    pub fn prove(&mut self, host_time: Duration, tick_ns: u64, is_halted: bool) -> bool {
        let lasted = host_time.saturating_sub(self.since);
        let is_proven = lasted > Duration::from_nanos(tick_ns) * 4
            && if is_halted { self.rounds >= 2 } else { self.rounds >= 3 && lasted > PROOF };
        let is_news = is_proven && !self.is_proven;
        self.is_proven |= is_proven;
        is_news
    }

    /// Whether its events should wait, since they have one time and no core's has got beyond it.
    pub fn is_suspected(&self, host_time: Duration, latest: i64) -> bool {
        !self.is_proven
            && self.events >= 2
            && self.time >= latest
            && host_time < self.since + PATIENCE
    }

    pub fn time(&self) -> i64 {
        self.time
    }
}
