//! Making the moment at any place in the history.

use std::sync::{Arc, Mutex, PoisonError};

use ipcscope_history::{At, Error, History, Mark};
use ipcscope_model::Event;
use ipcscope_query::Standing;
use ipcscope_trace::{Clue, State};

use super::Position;
use super::reel::Reel;
use crate::inquiry::{Errand, Question};
use crate::judge::Judge;
use crate::kept::Kept;

/// A place in the trace.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Goal {
    /// Just after the event with this number.
    Event(u64),
    /// After all that happened up to this time.
    Time(u64),
    /// Where the cursor has been.
    Exactly(Position),
    /// Just after the first event from this time on.
    From(u64),
    /// Just after the event that this speaks of, or else the last before it.
    Clue(Clue),
}

/// What the trace showed at a goal.
pub(crate) struct Past {
    pub state: State,
    pub kept: Kept,
    pub standings: Arc<[Standing]>,
    /// The events that came next.
    pub ahead: Vec<Event>,
}

impl Goal {
    /// As a user means `at`.
    pub fn of(at: At) -> Self {
        match at {
            At::Event(number) => Self::Event(number),
            At::Time(ns) => Self::From(ns),
        }
    }

    pub(super) fn at(&self) -> At {
        match *self {
            Self::Event(number) | Self::Exactly(Position { event: number, .. }) => {
                At::Event(number)
            }
            Self::Time(ns) | Self::From(ns) => At::Time(ns),
            Self::Clue(ref clue) => At::Time(clue.time_ns.max(0) as u64),
        }
    }

    /// Whether it may have come by `mark`.
    pub(super) fn is_behind(&self, mark: Mark) -> bool {
        match self.at() {
            At::Event(number) => number <= mark.events,
            At::Time(ns) => ns <= mark.now_ns && mark.events != 0,
        }
    }

    pub(super) fn is_beyond(&self, end: Position) -> bool {
        match self.at() {
            At::Event(number) => number > end.event,
            At::Time(ns) => ns > end.time_ns,
        }
    }

    /// Whether it means `last`, the last event up to it, and not just a time after that.
    pub(super) fn is_of(&self, last: Option<&Event>) -> bool {
        match self {
            Self::Event(_) | Self::From(_) => true,
            Self::Time(_) | Self::Exactly(_) => false,
            Self::Clue(clue) => last.is_some_and(|event| may_be(clue, event)),
        }
    }

    /// The number of its event, given the `events` after the first `before`, and its time, if it
    /// lasts beyond that event.
    pub(super) fn among<'a>(
        &self,
        before: u64,
        events: impl Iterator<Item = &'a Event> + Clone,
    ) -> (u64, Option<u64>) {
        let numbered = (before + 1..).zip(events);
        let up_to =
            |ns| before + numbered.clone().take_while(|it| it.1.time_ns <= ns).count() as u64;
        match *self {
            Self::Event(number) => (number, None),
            Self::Exactly(Position { event, time_ns }) => (event, Some(time_ns)),
            Self::Time(ns) => (up_to(ns), Some(ns)),
            Self::From(ns) => match numbered.clone().find(|(_, event)| event.time_ns >= ns) {
                Some((number, _)) => (number, None),
                None => (up_to(ns), Some(ns)),
            },
            Self::Clue(ref clue) => {
                let own = numbered.clone().filter(|(_, event)| may_be(clue, event));
                let likest = own
                    .min_by_key(|(_, it)| (it.message != clue.message, it.source != clue.source));
                (likest.map_or_else(|| up_to(clue.time_ns.max(0) as u64), |it| it.0), None)
            }
        }
    }
}

/// Whether `event` is of the time and the core of `clue`.
fn may_be(clue: &Clue, event: &Event) -> bool {
    (event.time_ns as i64, usize::from(event.core)) == (clue.time_ns, clue.core)
}

/// What the trace showed at a goal. Its clones share a reel, so a goal near the last costs little.
#[derive(Clone)]
pub(crate) struct Seek {
    pub goal: Goal,
    /// Whether it has to wait for a recording to be indexed, which may take long.
    pub is_far: bool,
    /// As it was before the first round.
    judge: Option<Arc<Judge>>,
    reel: Arc<Mutex<Option<Reel>>>,
}

impl Seek {
    pub fn new(goal: Goal, judge: Option<Arc<Judge>>) -> Self {
        Self { goal, is_far: false, judge, reel: Arc::default() }
    }
}

impl PartialEq for Seek {
    fn eq(&self, other: &Self) -> bool {
        self.goal == other.goal
    }
}

impl Question for Seek {
    type Answer = Past;

    fn answer(&self, history: &History, errand: &Errand) -> Result<Past, Error> {
        let (goal, cancel) = (&self.goal, errand.cancel());
        let mut held = self.reel.lock().unwrap_or_else(PoisonError::into_inner);
        // One that has fallen behind the start of a live history cannot go on.
        let near = held.take().filter(|reel| reel.is_near(history, goal));
        let reached = near.and_then(|mut reel| Some((reel.reach(goal, cancel).ok()?, reel)));
        let (past, reel) = match reached {
            Some(reached) => reached,
            None => {
                let mut reel = Reel::wind(history, goal, self.judge.as_deref(), cancel)?;
                (reel.reach(goal, cancel)?, reel)
            }
        };
        *held = Some(reel);
        Ok(past)
    }

    fn outdates(&self, running: &Self) -> bool {
        running.is_far
    }
}

/// The state at `at`, and the last event up to there. If the trace ends before, they are of its end.
pub fn state_at(history: &History, at: At) -> Result<(State, Option<Event>), Error> {
    let mut past = Seek::new(Goal::of(at), None).answer(history, &Errand::default())?;
    Ok((past.state, past.kept.log.pop_back()))
}
