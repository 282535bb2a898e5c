//! The time that an emulator's host, and not the firmware, is to blame for.
//!
//! While all cores sleep, QEMU's time follows the host's, so a busy host wakes them late. That shows
//! as a sleep longer than the core's tick allows.

use std::collections::VecDeque;

use ipcscope_model::{Event, Kind};
use ipcscope_trace::Pauses;

/// The emulated board's own tick. A slower one is learnt from the sleeps.
const TICK_NS: u64 = 1_000_000;

/// What has waited through more late wakes than this is all put down to the host.
const MAX_WAKES: usize = 4096;

#[derive(Debug)]
pub struct Lateness {
    /// By core, since when it sleeps.
    asleep: Vec<Option<u64>>,
    /// A bit for each core that is known to be awake.
    awake: u32,
    /// When the latest core fell asleep, and when all last woke from sleeping at once.
    fell_asleep_ns: u64,
    woke_ns: u64,
    tick_ns: u64,
    /// When each late wake was, and `total_ns` before it.
    wakes: VecDeque<(u64, u64)>,
    /// What began from this time on has met no late wake, nor the timers that bunched up behind one.
    calm_from_ns: u64,
    /// All the sleep that ended late.
    total_ns: u64,
}

impl Lateness {
    pub fn new(cores: usize) -> Self {
        Self {
            asleep: vec![None; cores],
            awake: 0,
            fell_asleep_ns: 0,
            woke_ns: 0,
            tick_ns: TICK_NS,
            wakes: VecDeque::new(),
            calm_from_ns: 0,
            total_ns: 0,
        }
    }

    /// Sees an idle, a wake or a gap.
    pub fn observe(&mut self, event: &Event) {
        let (now_ns, core) = (event.time_ns, usize::from(event.core));
        let since_ns = self.asleep[core].take();
        match event.kind {
            Kind::Idle => (self.asleep[core], self.fell_asleep_ns) = (Some(now_ns), now_ns),
            Kind::Wake => since_ns.into_iter().for_each(|since| self.wake(now_ns, now_ns - since)),
            _ => {}
        }
        self.awake = self.awake & !(1 << core) | u32::from(event.kind == Kind::Wake) << core;
    }

    fn wake(&mut self, now_ns: u64, slept_ns: u64) {
        let is_late = slept_ns > self.tick_ns + self.tick_ns / 8;
        // This settles where a quarter of the sleeps are on time.
        let step = self.tick_ns / 64;
        self.tick_ns = if is_late { self.tick_ns + step } else { self.tick_ns - 3 * step };
        self.tick_ns = self.tick_ns.max(TICK_NS);
        if self.awake != 0 {
            return;
        }
        self.woke_ns = now_ns;
        if is_late {
            if self.wakes.len() == MAX_WAKES {
                self.wakes.pop_front();
            }
            self.wakes.push_back((now_ns, self.total_ns));
            self.total_ns += now_ns - self.fell_asleep_ns;
            self.calm_from_ns = now_ns + self.tick_ns;
        }
    }

    /// All the time so far that is not the firmware's: this, and the halts for reading.
    #[inline]
    pub fn with(&self, pauses: &Pauses) -> u64 {
        self.total_ns.saturating_add(pauses.lost_ns)
    }

    /// Whether all cores have slept at once since then.
    #[inline]
    pub fn has_slept(&self, since_ns: u64) -> bool {
        since_ns < self.woke_ns
    }

    /// Whether the host has been on time since then.
    #[inline]
    pub fn is_calm(&self, since_ns: u64) -> bool {
        since_ns >= self.calm_from_ns
    }

    /// The most that the host can have added to what began at `since_ns` and ends now.
    #[inline]
    pub fn since(&self, since_ns: u64) -> u64 {
        if self.is_calm(since_ns) {
            return 0;
        }
        match self.wakes.partition_point(|&(wake_ns, _)| wake_ns <= since_ns) {
            0 if self.wakes.len() == MAX_WAKES => u64::MAX,
            first => self.tick_ns + self.wakes.get(first).map_or(0, |it| self.total_ns - it.1),
        }
    }
}
