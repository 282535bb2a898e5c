//! What a core is doing, and how busy it has been.

use ipcscope_model::{ContextId, Kind, RunState};
use serde::{Deserialize, Serialize};

use super::breakdown::Spent;
use super::delay::Trail;
use super::schedule::Schedule;
use super::{History, SAMPLE_NS, Start, Subject};
use crate::stream::Slot;

/// A core.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Core {
    /// Its number in the system, as the firmware states it.
    pub id: u8,
    /// Safe to print.
    pub name: String,
    /// Its events in the trace, gaps included.
    pub events: u64,
    /// Its events that are missing from the trace.
    pub lost: u64,
    /// Whether more may be missing, since their count was lost with its agent's memory.
    pub has_unknown_loss: bool,
    /// How many of its gaps have begun and not ended.
    pub(crate) open_gaps: u32,
    /// When its latest event was, and what.
    pub last_event: Option<(u64, Kind, Subject)>,
    /// The points that wait, what for, and since when.
    pub(crate) waits: Vec<(Slot, Subject, i64)>,
    /// The rate of its counter, once its agent has said.
    pub clock_hz: Option<u32>,
    /// Whether other cores read that counter too.
    pub shares_clock: bool,
    /// How its latest run began and ended.
    pub start: Start,
    pub(crate) started: bool,
    /// When its agent last stated the time, as it does in each block and at each heartbeat.
    pub(crate) heard_ns: u64,
    pub(crate) run: RunState,
    /// What began before this time may have waited for a halt, and needs a closer look.
    pub(crate) held_until_ns: u64,
    pub(crate) trap: Option<u32>,
    /// Whether it sleeps. `None` until it says, which a flight recorder does not.
    pub(crate) idle: Option<bool>,
    /// Whether it has a point for sleep.
    pub(crate) traces_idle: bool,
    /// Whether all of this run has been watched, so that no sleep can have been left out.
    pub(crate) is_watched: bool,
    pub(crate) schedule: Schedule,
    pub(crate) spent: Spent,
    pub(crate) trail: Trail,
    /// When the time before was added to the history.
    accounted_ns: u64,
    history: History<Load>,
}

/// What a core is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Its agent has not been seen.
    NotStarted,
    /// It was torn down, with this exit code.
    Exited(i32),
    /// A debugger stopped it.
    Halted,
    /// It met a fault or a panic, by the number that [`State::trap`](crate::State::trap) takes.
    Trapped(u32),
    /// It met a fault in a fault handler.
    LockedUp,
    /// It is in this interrupt's handler.
    Interrupted(ContextId),
    /// It waits for this channel or pool, since this time.
    Waiting(Subject, i64),
    /// It sleeps.
    Idle,
    /// It runs, in this task if tasks are traced.
    Running(Option<ContextId>),
}

/// A core's work in one sample of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Load {
    /// Its events, lost ones included.
    pub events: u32,
    /// For how long it was known whether it slept.
    pub known_ns: u32,
    /// How much of that it was awake.
    pub awake_ns: u32,
}

impl Core {
    /// Whether any of its events may be missing, counted or not.
    pub fn has_loss(&self) -> bool {
        self.lost != 0 || self.has_unknown_loss
    }

    /// What it is doing.
    pub fn activity(&self) -> Activity {
        if let Some(code) = self.start.exit_code() {
            return Activity::Exited(code);
        }
        match (self.run, self.trap, self.schedule.interrupt(), self.waits.last()) {
            _ if !self.started => Activity::NotStarted,
            (RunState::Halted, ..) => Activity::Halted,
            (_, Some(trap), ..) => Activity::Trapped(trap),
            (RunState::LockedUp, ..) => Activity::LockedUp,
            (_, _, Some(interrupt), _) => Activity::Interrupted(interrupt),
            // An async core goes on with other work while a task of its waits.
            (.., Some(&(_, subject, since))) if self.idle != Some(false) => {
                Activity::Waiting(subject, since)
            }
            _ if self.idle == Some(true) => Activity::Idle,
            _ => Activity::Running(self.schedule.task()),
        }
    }

    /// The share of the last second that it was awake, if it says when it sleeps.
    pub fn load(&self, now_ns: u64) -> Option<f64> {
        let history = self.history_until(now_ns);
        let [known, awake] = [|load: Load| load.known_ns.into(), |load: Load| load.awake_ns.into()]
            .map(|figure| history.rate(now_ns, Load::default(), figure));
        (known > 0.0).then(|| awake / known)
    }

    /// Events a second, lately, lost ones included.
    pub fn rate(&self, now_ns: u64) -> f64 {
        self.history.rate(now_ns, Load::default(), |load| load.events.into())
    }

    /// Its recent work, oldest first.
    pub fn history(&self, now_ns: u64) -> Vec<Load> {
        self.history_until(now_ns).samples(now_ns, Load::default()).collect()
    }

    fn history_until(&self, now_ns: u64) -> History<Load> {
        let mut core = self.clone();
        core.account(now_ns);
        core.history
    }

    #[inline]
    pub(super) fn is_stopped(&self) -> bool {
        self.trap.is_some() || self.run == RunState::Halted || self.start.has_exited
    }

    #[inline]
    pub(super) fn is_asleep(&self) -> bool {
        self.idle == Some(true) && self.schedule.interrupt().is_none()
    }

    /// `ns` spent as it is now.
    #[inline]
    fn spend(&self, ns: u64) -> Load {
        let is_awake = self.idle.is_some() && !self.is_stopped() && !self.is_asleep();
        let share = |applies: bool| if applies { ns as u32 } else { 0 };
        Load { events: 0, known_ns: share(self.idle.is_some()), awake_ns: share(is_awake) }
    }

    /// Brings the history up to `now_ns`. Call it before anything changes what it does.
    #[inline]
    pub(crate) fn account(&mut self, now_ns: u64) {
        self.charge(now_ns - self.accounted_ns, now_ns);
        let sample_start = now_ns - now_ns % SAMPLE_NS;
        if self.accounted_ns < sample_start {
            self.account_within(self.accounted_ns + SAMPLE_NS - self.accounted_ns % SAMPLE_NS);
            self.history.at(sample_start - 1, self.spend(SAMPLE_NS));
            self.accounted_ns = sample_start;
        }
        self.account_within(now_ns);
    }

    /// Adds the time until `end_ns`, which all lies in one sample.
    #[inline]
    fn account_within(&mut self, end_ns: u64) {
        let spent = self.spend(end_ns - self.accounted_ns);
        let load = self.history.at(self.accounted_ns, Load::default());
        (load.known_ns, load.awake_ns) =
            (load.known_ns + spent.known_ns, load.awake_ns + spent.awake_ns);
        self.accounted_ns = end_ns;
    }

    /// Counts an event of the trace, which stands for `weight` of the core's.
    #[inline(always)]
    pub(crate) fn count(&mut self, now_ns: u64, kind: Kind, subject: Subject, weight: u32) {
        if !self.history.covers(now_ns) {
            self.begin_sample(now_ns);
        }
        self.events += 1;
        self.last_event = Some((now_ns, kind, subject));
        let load = self.history.latest();
        load.events = load.events.wrapping_add(weight);
    }

    #[cold]
    #[inline(never)]
    fn begin_sample(&mut self, now_ns: u64) {
        self.account(now_ns);
    }

    /// Forgets what it was doing, as a gap or a reset requires.
    pub(crate) fn forget(&mut self) {
        (self.idle, self.is_watched) = (None, false);
        self.schedule.forget();
        self.waits.clear();
    }
}
