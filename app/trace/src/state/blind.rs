//! Where and when the trace does not show what the firmware did, or would have done.

use std::collections::{BTreeMap, VecDeque};

use ipcscope_model::control::Cause;
use ipcscope_model::{Nanos, RunState, counted};
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::{Core, State, Subject};
use crate::stream::{Slot, Statement};

/// How many spots are remembered once they have ended.
const REMEMBERED: usize = 1024;

/// A stretch of one core's time. It may be noticed some time after it began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlindSpot {
    /// The index of the core.
    pub core: usize,
    /// What is missing, and why.
    pub cause: Blindness,
    /// When it began.
    pub since_ns: u64,
    /// When it ended, or `u64::MAX` while it lasts.
    pub until_ns: u64,
}

/// Why something is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Blindness {
    /// Events were lost: this many, if that is known.
    Gap(Option<u32>),
    /// The host attached late, and the core's ring held nothing so old.
    Unattached,
    /// No host was reading, so sleep was not recorded.
    Unwatched,
    /// The host or the firmware had these events counted but left out.
    Muted(Op, Subject),
    /// The core ran out of trace points.
    Uncounted,
    /// Its log was left unread.
    Unread,
    /// A part of the recording is missing. Its events are a gap, but nothing counts its log lines.
    Damage,
    /// A debugger held the core. No event is missing, but all may be late.
    Halt,
}

/// What can have one spot open at a time on a core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Origin {
    Stream,
    Sleep,
    Table,
    Log,
    File,
    Debugger,
    Absence,
    Outage,
    Lease,
    Point(Slot),
}

/// The spots that still last, and those that have just ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BlindSpots {
    open: BTreeMap<(usize, Origin), BlindSpot>,
    /// All that ended after the same count of events.
    latest: (u64, Vec<BlindSpot>),
    ended: u64,
    first_halt: Option<BlindSpot>,
    /// In the order that they ended.
    past: VecDeque<BlindSpot>,
    /// When the last ended that is no longer among them.
    pub(super) forgotten_ns: u64,
}

impl BlindSpots {
    /// Those that still last.
    pub fn open(&self) -> impl Iterator<Item = &BlindSpot> {
        self.open.values()
    }

    /// Those that overlap a stretch of time, as far as they are remembered.
    pub(super) fn between(&self, since_ns: u64, until_ns: u64) -> impl Iterator<Item = &BlindSpot> {
        let past = self.past.range(self.past.partition_point(|spot| spot.until_ns <= since_ns)..);
        past.chain(self.open()).filter(move |spot| spot.since_ns <= until_ns)
    }

    /// How many have ended.
    #[inline]
    pub fn ended(&self) -> u64 {
        self.ended
    }

    /// A count that rises whenever one begins or ends.
    #[inline]
    pub fn changes(&self) -> u64 {
        2 * self.ended + self.open.len() as u64
    }

    /// Those that have ended since [`ended`](Self::ended) was `count`. Only one who looks at every
    /// event sees them all.
    pub fn ended_since(&self, count: u64) -> &[BlindSpot] {
        let latest = &self.latest.1;
        &latest[latest.len().saturating_sub((self.ended - count) as usize)..]
    }

    /// The first time that a debugger held a core. From then on, queues may be full for that reason.
    pub fn first_halt(&self) -> Option<&BlindSpot> {
        self.first_halt.as_ref()
    }

    /// Whether there has been one.
    pub fn has_halted(&self) -> bool {
        self.first_halt.is_some()
    }

    /// Whether a part of the recording is missing from before its end.
    pub fn is_damaged(&self) -> bool {
        self.open.contains_key(&(0, Origin::File))
    }
}

impl BlindSpot {
    /// A clause that says what happened.
    pub fn words(&self, state: &State) -> String {
        let (core, since) = (state.core_label(self.core), Nanos(self.since_ns));
        match self.cause {
            Blindness::Gap(Some(lost)) => {
                format!("{core} lost {} at {since}", counted(lost.into(), "event"))
            }
            Blindness::Gap(None) if state.absence(self.core).is_some() => {
                format!("{core} could not be read from {since} on")
            }
            Blindness::Gap(None) => format!("{core} lost events at {since}"),
            Blindness::Unattached => format!("{core} ran before the trace began"),
            Blindness::Unwatched => format!("the sleep of {core} is known only from the attach"),
            Blindness::Muted(_, Subject::None) => format!("{core} muted some events at {since}"),
            Blindness::Muted(_, subject) => {
                format!("`{}` was muted at {since}", state.name(subject))
            }
            Blindness::Uncounted => format!("{core} ran out of trace points"),
            Blindness::Unread if self.since_ns != 0 => {
                format!("the log of {core} was not read while the target was away at {since}")
            }
            Blindness::Unread => format!("the log of {core} was left unread"),
            Blindness::Damage => format!("the recording is damaged after {since}"),
            Blindness::Halt => format!("a debugger halted {core} at {since}"),
        }
    }
}

impl State {
    fn go_blind(&mut self, core: usize, origin: Origin, cause: Blindness, since_ns: u64) {
        self.regain_sight(core, origin);
        let spot = BlindSpot { core, cause, since_ns, until_ns: u64::MAX };
        self.blind_spots.open.insert((core, origin), spot);
    }

    fn regain_sight(&mut self, core: usize, origin: Origin) {
        let Some(spot) = self.blind_spots.open.remove(&(core, origin)) else { return };
        let (events, until_ns) = (self.events(), self.now_ns);
        let BlindSpots { latest, ended, .. } = &mut self.blind_spots;
        if std::mem::replace(&mut latest.0, events) != events {
            latest.1.clear();
        }
        latest.1.push(BlindSpot { until_ns, ..spot });
        *ended += 1;
        let BlindSpots { past, forgotten_ns, .. } = &mut self.blind_spots;
        past.push_back(BlindSpot { until_ns, ..spot });
        if past.len() > REMEMBERED {
            *forgotten_ns = past.pop_front().map_or(0, |oldest| oldest.until_ns);
        }
    }

    /// `lost` may be short if the stream is `forgotten`.
    pub(super) fn begin_gap(&mut self, core: usize, lost: u32, forgotten: bool) {
        self.cores[core].open_gaps += 1;
        if self.from_reset || self.cores[core].started || self.blind_spots.is_damaged() {
            let cause = Blindness::Gap(Some(lost).filter(|_| !forgotten));
            self.go_blind(core, Origin::Stream, cause, self.now_ns);
        } else {
            self.go_blind(core, Origin::Stream, Blindness::Unattached, 0);
        }
    }

    /// It may lie within another, as a spoilt stream's lasts until the next header.
    pub(super) fn end_gap(&mut self, core: usize) {
        self.cores[core].open_gaps = self.cores[core].open_gaps.saturating_sub(1);
        if self.cores[core].open_gaps == 0 {
            self.regain_sight(core, Origin::Stream);
        }
    }

    /// The core may run, but its ring cannot be read.
    pub(super) fn begin_absence(&mut self, core: usize) {
        let since_ns = self.cores[core].last_event.map_or(0, |(time_ns, ..)| time_ns);
        self.go_blind(core, Origin::Absence, Blindness::Gap(None), since_ns);
    }

    pub(super) fn end_absence(&mut self, core: usize) {
        self.regain_sight(core, Origin::Absence);
    }

    /// Its log goes unread.
    pub(super) fn begin_outage(&mut self, core: usize) {
        self.go_blind(core, Origin::Outage, Blindness::Unread, self.outage_since_ns(core));
    }

    /// It may have had no lease during the outage, and so have left events out, uncounted.
    pub(super) fn begin_unleased(&mut self, core: usize) {
        self.go_blind(core, Origin::Lease, Blindness::Gap(None), self.outage_since_ns(core));
    }

    /// Outages with no reading between them count as one.
    fn outage_since_ns(&self, core: usize) -> u64 {
        let unread = self.blind_spots.open.get(&(core, Origin::Outage));
        unread.map_or(self.now_ns, |spot| spot.since_ns)
    }

    /// Whether a trace that began now would miss what an outage still hides.
    pub(crate) fn is_amid_outage(&self) -> bool {
        let mut open = self.blind_spots.open.keys();
        self.outages.is_recent(self.link.host_time)
            && open.any(|key| matches!(key.1, Origin::Outage | Origin::Lease))
    }

    pub(super) fn end_outage(&mut self, core: usize) {
        self.regain_sight(core, Origin::Outage);
        self.regain_sight(core, Origin::Lease);
    }

    pub(super) fn begin_unwatched(&mut self) {
        for core in 0..self.cores.len() {
            self.go_blind(core, Origin::Sleep, Blindness::Unwatched, 0);
        }
    }

    pub(super) fn begin_uncounted(&mut self, core: usize) {
        self.go_blind(core, Origin::Table, Blindness::Uncounted, 0);
    }

    pub(super) fn begin_unread(&mut self, core: usize) {
        self.go_blind(core, Origin::Log, Blindness::Unread, 0);
    }

    pub(super) fn begin_damage(&mut self, core: usize) {
        if !self.blind_spots.open.contains_key(&(core, Origin::File)) {
            self.go_blind(core, Origin::File, Blindness::Damage, self.now_ns);
        }
    }

    /// A core that stops at its own `bkpt`, trap or exit has only itself to blame.
    pub(super) fn begin_halt(&mut self, core: usize, cause: Option<&Cause>) {
        let is_own = matches!(cause, Some(Cause::Instruction | Cause::Exit(_)));
        let key = (core, Origin::Debugger);
        if is_own || self.cores[core].trap.is_some() || self.blind_spots.open.contains_key(&key) {
            return;
        }
        // A core that stopped unasked is noticed only some time later.
        let since_ns = match cause {
            Some(Cause::Asked | Cause::Rule(_) | Cause::Reset) => self.now_ns,
            _ => self.cores[core].last_event.map_or(0, |(time_ns, ..)| time_ns),
        };
        self.excuse_waits();
        self.go_blind(core, Origin::Debugger, Blindness::Halt, since_ns);
        self.blind_spots.first_halt.get_or_insert(self.blind_spots.open[&key]);
    }

    /// Neither a resume nor an attach has a time on the target's clock, but a reading follows it.
    pub(super) fn end_spots_at_reading(&mut self, core: usize) {
        self.regain_sight(core, Origin::Sleep);
        if self.cores[core].run != RunState::Halted {
            self.regain_sight(core, Origin::Debugger);
        }
    }

    /// `unseen` is how far a point's counter is ahead of its events.
    pub(super) fn note_muting(&mut self, core: usize, statement: &Statement, unseen: i64) {
        let (point, origin) =
            (&self.points[core][usize::from(statement.slot)], Origin::Point(statement.slot));
        let Some((op, subject)) = point.op.zip(point.subject).filter(|_| statement.filtered) else {
            return self.regain_sight(core, origin);
        };
        let cause = Blindness::Muted(op, subject);
        if self.blind_spots.open.get(&(core, origin)).is_none_or(|spot| spot.cause != cause) {
            let Core { last_event, lost, .. } = self.cores[core];
            let since_ns = match last_event {
                _ if !statement.read || unseen <= 0 => self.now_ns,
                // A reading can overtake the stream's own word of it, but only by what is no event.
                Some((time_ns, ..)) if lost == 0 && self.from_reset => time_ns,
                _ => 0,
            };
            self.go_blind(core, origin, cause, since_ns);
        }
    }
}
