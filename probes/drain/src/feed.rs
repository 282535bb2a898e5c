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

/// Whether a core's clock can be read. A failure to do so would pass for an outage of the link.
pub(crate) enum Reach {
    Traced(CoreMap),
    /// It may be back in a moment.
    Lapsed,
    /// The trace has gone on without it.
    Gone,
}

/// Follows the time of one core's latest tick, at which it also looks for commands.
struct Stopwatch {
    core: usize,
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
        reach: impl Fn(usize) -> Reach,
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
        let core = self.clock.as_ref().map_or(command.core, |clock| clock.core);
        let now = match (&mut self.clock, reach(core)) {
            (None, _) if progress.sent == 0 => due,
            (_, Reach::Gone) => {
                progress.end = Some(Err(CommandError::NoAnswer));
                return Ok(Turn::Done);
            }
            (_, Reach::Lapsed) => return Ok(Turn::Wait(Duration::MAX)),
            (Some(clock), Reach::Traced(map)) => clock.read(memory, &map)?,
            (none, Reach::Traced(map)) => {
                none.insert(Stopwatch::start(memory, core, &map)?).elapsed()
            }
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
    fn start(memory: &mut impl Memory, core: usize, map: &CoreMap) -> Result<Self, LinkError> {
        let status: Status = map.read(memory, map.status)?;
        Ok(Self { core, hz: status.hz.max(1), latest: status.time[0], ticks: 0 })
    }

    fn read(&mut self, memory: &mut impl Memory, map: &CoreMap) -> Result<Duration, LinkError> {
        let now: u32 = map.read(memory, map.status + offset_of!(Status, time) as u32)?;
        // It falls at a reset, which says nothing of the time that has passed.
        self.ticks += u64::try_from(now.wrapping_sub(self.latest).cast_signed()).unwrap_or(0);
        self.latest = now;
        Ok(self.elapsed())
    }

    fn elapsed(&self) -> Duration {
        Duration::from_secs(self.ticks) / self.hz
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use bytemuck::Zeroable;
    use ipcscope_wire::command::Request;

    use super::*;
    use crate::fake::{MAP, Ram};

    const PERIOD: Duration = Duration::from_millis(100);

    /// A turn at which the core's clock, which counts milliseconds, reads `ms`.
    fn turn(feed: &mut Feed, ms: u32, reach: fn(usize) -> Reach) -> Turn {
        let (mut ram, status) =
            (Ram([0; _]), Status { hz: 1000, time: [ms, 0], ..Status::zeroed() });
        ram.write(0, MAP.status, bytemuck::cast_slice(&[status])).unwrap();
        feed.advance(&mut ram, reach).unwrap()
    }

    fn traced(_: usize) -> Reach {
        Reach::Traced(MAP)
    }

    /// One whose first command was carried out at 5,000 ms.
    fn begun() -> (Feed, Arc<Mutex<Progress>>) {
        let command =
            || Command { core: 0, request: Request::Inject, key: 1, instance: 0, body: Vec::new() };
        let (schedule, progress) = ((0..).map(move |it| (PERIOD * it, command())), Arc::default());
        let mut feed = Feed::new(Box::new(schedule), Arc::downgrade(&progress));
        let Turn::Send(_, outcome) = turn(&mut feed, 5000, traced) else { panic!("it was due") };
        outcome.send(Ok(())).unwrap();
        assert!(matches!(turn(&mut feed, 5000, traced), Turn::Wait(PERIOD)));
        (feed, progress)
    }

    #[test]
    fn a_clock_that_starts_again_makes_no_command_early_or_late() {
        let (mut feed, progress) = begun();
        assert!(matches!(turn(&mut feed, 10, traced), Turn::Wait(PERIOD)));
        assert!(matches!(turn(&mut feed, 110, traced), Turn::Send(..)));
        assert_eq!(progress.lock().unwrap().lateness, Duration::ZERO);
    }

    #[test]
    fn a_feed_waits_out_a_lapse_and_fails_once_its_core_is_gone() {
        let (mut feed, progress) = begun();
        assert!(matches!(turn(&mut feed, 9000, |_| Reach::Lapsed), Turn::Wait(_)));
        assert!(matches!(turn(&mut feed, 9000, |_| Reach::Gone), Turn::Done));
        assert_eq!(progress.lock().unwrap().end, Some(Err(CommandError::NoAnswer)));
    }
}
