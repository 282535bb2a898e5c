//! One counter, and where each of its cores' boots and wraps lie on it.

use std::time::Duration;

use ipcscope_wire::tables::Status;
use serde::{Deserialize, Serialize};

use super::LONGEST_ROUND;

/// Ticks and nanoseconds are held within this, so that no sum of them overflows.
const LIMIT: i64 = 1 << 58;

/// How far the host's idea of the target's time may be out.
pub(super) const SLACK: Duration = Duration::from_secs(1);

/// Some of a core's items, all from one boot. Times are in the core's own ticks.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// Whether it begins with that boot.
    pub boots: bool,
    pub first: i64,
    pub last: i64,
    /// The core's time at some moment of that boot, and the host's time then.
    pub now: (i64, Duration),
    /// Whether the core is not known to have booted since.
    pub is_latest: bool,
}

/// Where a core's latest stretch was put.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Placed {
    /// Added to the core's ticks.
    pub shift: i64,
    last: i64,
    pub restarts: u32,
}

impl Placed {
    /// Where that stretch ended, in the core's own ticks.
    pub fn own_last(self) -> i64 {
        self.last - self.shift
    }

    pub fn is_passed_by(self, stretch: Stretch) -> bool {
        stretch.boots || stretch.last + self.shift > self.last
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Domain {
    hz: u32,
    wrap: i64,
    shared: bool,
    /// Nanoseconds a tick, with 32 bits of fraction.
    scale: i64,
    /// What aligns it with the domains that were seen before it.
    offset_ns: i64,
    pub doubt_ns: i64,
    /// How often the counter has restarted, and what makes it carry on instead.
    restarts: u32,
    shift: i64,
    /// The latest time that any of its cores has reached, and the host's time then.
    latest: (i64, Duration),
    /// Where its cores' items end.
    end: i64,
}

impl Domain {
    pub fn new(status: &Status, now: i64, host_time: Duration) -> Self {
        let hz = status.hz.max(1);
        Self {
            hz,
            wrap: i64::from(status.clock_mask()) + 1,
            shared: status.clock_shared != 0,
            scale: (1_000_000_000 << 32) / i64::from(hz),
            offset_ns: 0,
            doubt_ns: 0,
            restarts: 0,
            shift: 0,
            latest: (now, host_time),
            end: 0,
        }
    }

    pub fn is_shared_by(&self, status: &Status) -> bool {
        self.shared && status.clock_shared != 0 && self.counts_as(status)
    }

    /// Whether it has the rate and the width that `status` states.
    pub fn counts_as(&self, status: &Status) -> bool {
        self.hz == status.hz.max(1) && self.wrap == i64::from(status.clock_mask()) + 1
    }

    #[inline]
    pub fn nanos(&self, ticks: i64) -> i64 {
        // Two products are quicker than one that is shifted across its halves, and most clocks need one.
        let (whole, fraction) = (self.scale >> 32, (self.scale as u32 as i64) << 31);
        let part =
            if fraction == 0 { 0 } else { (i128::from(ticks << 1) * i128::from(fraction)) >> 64 };
        let nanos = ticks.wrapping_mul(whole).wrapping_add(part as i64);
        // Only nonsense overflows, and it need only stay within the limit.
        (nanos << LIMIT.leading_zeros() >> LIMIT.leading_zeros()) + self.offset_ns
    }

    pub fn tick_ns(&self) -> u64 {
        1_000_000_000_u64.div_ceil(self.hz.into())
    }

    fn ticks(&self, time: Duration) -> i64 {
        (time.as_micros().min(1 << 64) as i128 * i128::from(self.hz) / 1_000_000).min(LIMIT.into())
            as i64
    }

    /// Whether any item since its latest restart is as late as `ticks`.
    pub fn has_counted_to(&self, ticks: i64) -> bool {
        ticks + self.shift <= self.end
    }

    /// The host's time when it was last read.
    pub fn heard_at(&self) -> Duration {
        self.latest.1
    }

    /// The counter at `host_time`, if it has kept pace with the host.
    pub fn now(&self, host_time: Duration) -> i64 {
        self.latest.0 + self.ticks(host_time) - self.ticks(self.latest.1)
    }

    /// Takes the counter to read `ticks` at `host_time`, when it is `now_ns` in the other domains.
    pub fn align(&mut self, ticks: i64, host_time: Duration, now_ns: i64) {
        self.offset_ns += now_ns.clamp(-LIMIT, LIMIT) - self.nanos(ticks);
        self.latest = (ticks, host_time);
    }

    /// The whole wraps that bring `ticks` nearest to `target`.
    fn wraps_towards(&self, ticks: i64, target: i64) -> i64 {
        (target - ticks + self.wrap / 2).div_euclid(self.wrap) * self.wrap
    }

    /// Places a core's next stretch. For `unticked` before it, its agent may not have ticked.
    pub fn place(
        &mut self,
        previous: Option<Placed>,
        stretch: Stretch,
        host_time: Duration,
        unticked: Duration,
    ) -> Placed {
        let now = self.now(host_time);
        let previous = previous.map(|placed| self.overrule(placed, stretch, host_time));
        let shift = match previous {
            None => self.first_shift(stretch),
            Some(previous) if stretch.boots => self.shift_after_boot(previous, stretch, now),
            // With no ticks, the agent cannot have counted the wraps.
            Some(previous) if self.ticks(unticked) > self.wrap / 2 => {
                previous.shift + self.wraps_towards(stretch.last + previous.shift, now).max(0)
            }
            Some(previous) => previous.shift,
        };
        let shift = shift.clamp(-LIMIT, LIMIT);
        // An earlier boot may have ended long before the host read it.
        if stretch.is_latest && stretch.now.0 + shift > self.latest.0 {
            self.latest = (stretch.now.0 + shift, stretch.now.1);
        }
        // Events reach the host late, so they set its clock only if they prove it well behind.
        if stretch.last + shift > self.now(host_time + LONGEST_ROUND) {
            self.latest = (stretch.last + shift, host_time);
        }
        self.end = self.end.max(stretch.last + shift);
        let unbooted = previous.filter(|_| !stretch.boots);
        let restarts = unbooted.map_or(self.restarts, |previous| previous.restarts);
        Placed { shift, last: stretch.last + shift, restarts }
    }

    /// After restarts in quick succession, a core may have been put before one that it came after. It
    /// then runs on past that restart, with a count that fits the time since.
    fn overrule(&self, placed: Placed, stretch: Stretch, host_time: Duration) -> Placed {
        let has_run_past = placed.restarts != self.restarts
            && !stretch.boots
            && stretch.is_latest
            && stretch.last + placed.shift > self.shift;
        match has_run_past && stretch.last + self.shift <= self.now(host_time + LONGEST_ROUND) {
            true => Placed { shift: self.shift, restarts: self.restarts, ..placed },
            false => placed,
        }
    }

    /// A core counts wraps from its own start, which may be later than its peers'.
    fn first_shift(&self, stretch: Stretch) -> i64 {
        let (own, domain) = (stretch.now.0, self.now(stretch.now.1));
        let nearest = self.shift + self.wraps_towards(own + self.shift, domain);
        let is_alive = stretch.is_latest && (own + nearest - domain).abs() < self.ticks(SLACK);
        // A core that stopped long ago most likely started with the others.
        if is_alive { nearest } else { nearest.min(self.shift) }
    }

    /// The counter may have run on through a reset, or started again from zero.
    fn shift_after_boot(&mut self, previous: Placed, stretch: Stretch, now: i64) -> i64 {
        if previous.restarts != self.restarts {
            return self.shift;
        }
        let wraps =
            (previous.last - stretch.first - self.shift + self.wrap - 1).div_euclid(self.wrap);
        let soonest = self.shift + wraps * self.wrap;
        let nearest = self.shift + self.wraps_towards(stretch.first + self.shift, now);
        let ran_on =
            |shift: &i64| *shift >= soonest && stretch.first + shift < now + self.ticks(SLACK);
        [nearest, soonest].into_iter().find(ran_on).unwrap_or_else(|| {
            self.restarts += 1;
            let soonest = self.end + 1 - (stretch.first - self.ticks(SLACK)).max(0);
            self.shift = soonest.max(self.now(stretch.now.1) - stretch.now.0);
            self.shift
        })
    }
}
