//! What fills a core's time at this moment, as a timeline shows it.

use ipcscope_model::ContextId;
use serde::{Deserialize, Serialize};

use super::delay::Doing;
use super::{Activity, Blindness, Core, State, Subject};

/// The one thing that a core's time goes to, by the rules of [`Core::time`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Occupation {
    /// This task, handler or interrupt is the innermost.
    Runs(ContextId),
    /// It is awake, and in none of those.
    Awake,
    /// It does nothing but wait, and this is what it began to wait for last.
    Waits(Subject),
    /// It sleeps, and waits for nothing in particular.
    Asleep,
    /// A debugger stopped it.
    Halted,
    /// It met a fault or a panic.
    Trapped,
    /// It has not started, or was torn down.
    Off,
    /// Its events are missing.
    Lost,
    /// Its events do not say.
    Unknown,
}

impl State {
    /// What the time of the core with this index goes to.
    #[inline]
    pub fn occupation(&self, index: usize) -> Occupation {
        let core = &self.cores[index];
        let mut spots = self.blind_spots.open();
        if spots.any(|spot| spot.core == index && matches!(spot.cause, Blindness::Gap(_))) {
            return Occupation::Lost;
        }
        match core.doing() {
            Doing::Work(work) => Occupation::Runs(core.schedule.work[work as usize].context),
            Doing::Other => Occupation::Awake,
            Doing::Asleep | Doing::Stopped | Doing::Unknown => match core.activity() {
                Activity::NotStarted if !self.from_reset => Occupation::Unknown,
                Activity::NotStarted | Activity::Exited(_) => Occupation::Off,
                Activity::Halted => Occupation::Halted,
                Activity::Trapped(_) | Activity::LockedUp => Occupation::Trapped,
                Activity::Waiting(subject, _) => Occupation::Waits(subject),
                Activity::Idle => Occupation::Asleep,
                Activity::Interrupted(_) | Activity::Running(_) => Occupation::Unknown,
            },
        }
    }
}

impl Core {
    /// The tasks, handlers and interrupts that have begun and not ended, outermost first.
    #[inline]
    pub fn nesting(&self) -> impl Iterator<Item = ContextId> {
        self.schedule.running().map(|work| work.context)
    }

    /// Whether it is in an atomic section.
    #[inline]
    pub fn is_atomic(&self) -> bool {
        self.schedule.is_atomic()
    }

    /// What it waits for, even while it does other work.
    #[inline]
    pub fn awaited(&self) -> impl Iterator<Item = Subject> {
        self.waits.iter().map(|&(_, subject, _)| subject)
    }
}
