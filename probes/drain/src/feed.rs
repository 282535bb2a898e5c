//! Commands that go out in order, each at its time by the target's own clock.

use std::iter::Peekable;
use std::mem::offset_of;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError, Weak};
use std::time::Duration;

use ipcscope_model::{Command, CommandError, LinkError, Memory};
use ipcscope_wire::tables::Status;

use crate::map::CoreMap;
use crate::outbox::Outcome;

/// After a longer delay, such as a halt, the rest keep their spacing instead of catching up.
const MOST_CATCHING_UP: Duration = Duration::from_millis(100);

/// Commands, each with its time after the first.
pub type Schedule = Box<dyn Iterator<Item = (Duration, Command)> + Send>;

/// How far a [`Schedule`] has got.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The commands that were carried out.
    pub sent: u64,
    /// If the feed's owner counts answers here, each command waits for that of the one before.
    pub answered: Option<u64>,
    /// The most that one was behind its time.
    pub lateness: Duration,
    /// Set once all have been carried out, or one has failed.
    pub end: Option<Outcome>,
}

pub(crate) struct Feed {
    schedule: Peekable<Schedule>,
    progress: Weak<Mutex<Progress>>,
    under_way: Option<Receiver<Outcome>>,
    /// Started once the first command has been carried out, so that no later one is early.
    clock: Option<Stopwatch>,
    /// How far the schedule has been put off.
    shift: Duration,
}

pub(crate) enum Turn {
    /// Queue this, with where its outcome goes.
    Send(Command, Sender<Outcome>),
    /// Nothing is due for this long.
    Wait(Duration),
    Done,
}

/// Follows the time of one core's latest tick, at which it also looks for commands.
struct Stopwatch {
    map: CoreMap,
    hz: u32,
    /// The low word only, which cannot be read torn.
    latest: u32,
    ticks: u64,
}

impl Feed {
    pub fn new(schedule: Schedule, progress: Weak<Mutex<Progress>>) -> Self {
        let schedule = schedule.peekable();
        Self { schedule, progress, under_way: None, clock: None, shift: Duration::ZERO }
    }

    /// Counts the last command, if it was carried out before it could be withdrawn.
    pub fn abandon(self) {
        let outcome = self.under_way.and_then(|outcome| outcome.try_recv().ok());
        if let (Some(progress), Some(Ok(()))) = (self.progress.upgrade(), outcome) {
            progress.lock().unwrap_or_else(PoisonError::into_inner).sent += 1;
        }
    }

    pub fn fail(self, error: CommandError) {
        if let Some(progress) = self.progress.upgrade() {
            progress.lock().unwrap_or_else(PoisonError::into_inner).end = Some(Err(error));
        }
    }

    pub fn advance(
        &mut self,
        memory: &mut impl Memory,
        map_of: impl Fn(usize) -> CoreMap,
    ) -> Result<Turn, LinkError> {
        let Some(progress) = self.progress.upgrade() else { return Ok(Turn::Done) };
        let mut progress = progress.lock().unwrap_or_else(PoisonError::into_inner);
        match self.under_way.as_ref().map(Receiver::try_recv) {
            Some(Err(_)) => return Ok(Turn::Wait(Duration::ZERO)),
            Some(Ok(Ok(()))) => (progress.sent, self.under_way) = (progress.sent + 1, None),
            Some(Ok(failure)) => {
                progress.end = Some(failure);
                return Ok(Turn::Done);
            }
            None => {}
        }
        if progress.answered.is_some_and(|answered| answered < progress.sent) {
            return Ok(Turn::Wait(Duration::MAX));
        }
        let Some((due, command)) = self.schedule.peek() else {
            progress.end = Some(Ok(()));
            return Ok(Turn::Done);
        };
        let due = *due + self.shift;
        let now = match &mut self.clock {
            Some(clock) => clock.read(memory)?,
            None if progress.sent == 0 => due,
            none => none.insert(Stopwatch::start(memory, map_of(command.core))?).elapsed(),
        };
        let Some((_, command)) = self.schedule.next_if(|_| now >= due) else {
            return Ok(Turn::Wait(due - now));
        };
        progress.lateness = progress.lateness.max(now - due);
        if now - due > MOST_CATCHING_UP {
            self.shift += now - due;
        }
        let (send, outcome) = mpsc::channel();
        self.under_way = Some(outcome);
        Ok(Turn::Send(command, send))
    }
}

impl Stopwatch {
    fn start(memory: &mut impl Memory, map: CoreMap) -> Result<Self, LinkError> {
        let status: Status = map.read(memory, map.status)?;
        Ok(Self { map, hz: status.hz.max(1), latest: status.time[0], ticks: 0 })
    }

    fn read(&mut self, memory: &mut impl Memory) -> Result<Duration, LinkError> {
        let now: u32 = self.map.read(memory, self.map.status + offset_of!(Status, time) as u32)?;
        self.ticks += u64::from(now.wrapping_sub(self.latest));
        self.latest = now;
        Ok(self.elapsed())
    }

    fn elapsed(&self) -> Duration {
        Duration::from_secs(self.ticks) / self.hz
    }
}
