//! The one cursor that all views share, and the moment at it.
//!
//! A key moves the cursor at once. A `seek` then makes the moment there on another thread, from a
//! `reel` of nearby rounds if it can, and until it has the panels show the last one.

mod bookmarks;
mod commands;
mod hunt;
pub(crate) mod keys;
mod play;
mod reel;
mod seek;
mod steps;

use std::rc::Rc;

use ipcscope_history::{At, Error, History};
use ipcscope_model::{Event, Nanos};

pub(crate) use self::bookmarks::Bookmark;
pub(crate) use self::hunt::{Hunt, Quarry};
pub(crate) use self::play::{Motion, Speed};
pub(crate) use self::reel::end_of;
pub use self::seek::state_at;
pub(crate) use self::seek::{Goal, Past, Seek};
use crate::inquiry::{Inquiry, Job};
use crate::log::is_sleep;
use crate::moment::Moment;
use crate::{Dashboard, Opening, words};

/// A place in the trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    /// How many events there have been.
    pub event: u64,
    /// It may lie between that event and the next.
    pub time_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Back,
    On,
}

#[derive(Default)]
pub(crate) struct Travel {
    pub motion: Motion,
    pub speed: Speed,
    /// Where the cursor is, unless it follows. Part of it is a guess until the seek ends.
    position: Position,
    /// The moment there, or the last that was made.
    past: Option<Rc<Moment>>,
    /// The newest, whose reel the next takes over.
    seek: Option<Seek>,
    seeking: Inquiry<Seek>,
    /// An answer that is newer than the latest moment, which must have the names in it first.
    arrived: Option<(Goal, Past)>,
    /// Whether the user named the goal, and so must see its event or hear that there is none.
    is_named: bool,
    hunting: Inquiry<Hunt>,
}

impl Dashboard {
    pub(crate) fn cursor(&self) -> Position {
        if self.is_following() { self.latest.position() } else { self.travel.position }
    }

    /// The first and the last place that the cursor can reach.
    pub(crate) fn extent(&self) -> (Position, Position) {
        let last = self.latest.position();
        let first =
            Position { event: self.latest.start.events + 1, time_ns: self.latest.start.now_ns };
        (if first.event <= last.event { first } else { last }, last)
    }

    /// Whether the cursor rides on the newest event.
    pub(crate) fn is_following(&self) -> bool {
        self.travel.motion == Motion::Following
    }

    /// Whether it moves by itself.
    pub(crate) fn is_playing(&self) -> bool {
        match self.travel.motion {
            Motion::Following => self.latest.is_growing(),
            Motion::Playing { .. } => true,
            Motion::Frozen | Motion::Paused => false,
        }
    }

    /// The moment that the panels show.
    pub(crate) fn moment(&self) -> &Rc<Moment> {
        self.travel.past.as_ref().unwrap_or(&self.latest)
    }

    /// The one that the header shows, so that no loss or trap of a live target is hidden.
    pub(crate) fn present(&self) -> &Rc<Moment> {
        if self.latest.is_live() { &self.latest } else { self.moment() }
    }

    /// The event with this number, if it is near the cursor or among the newest.
    pub(crate) fn known(&self, number: u64) -> Option<&Event> {
        let near = self.moment().event(number).filter(|_| number <= self.latest.kept.count);
        near.or_else(|| self.latest.event(number))
    }

    pub(crate) fn open_at(&mut self, opening: Opening) {
        if opening != Opening::Newest {
            self.travel.past = Some(Rc::new(self.latest.before_all()));
        }
        match opening {
            Opening::Newest => {}
            Opening::Playing => self.travel.motion = Motion::Playing { has_begun: false },
            Opening::Paused(at) => {
                self.travel.motion = Motion::Paused;
                self.go_to_named(Goal::of(at));
            }
        }
    }

    pub(crate) fn follow(&mut self) {
        let travel = &mut self.travel;
        (travel.motion, travel.past, travel.arrived) = (Motion::Following, None, None);
        travel.seeking.forget();
        travel.hunting.forget();
    }

    /// Pauses just after an event, or after all that happened up to a time.
    pub(crate) fn go_to(&mut self, at: At) {
        self.go_to_goal(match at {
            At::Event(number) => Goal::Event(number.max(1).min(self.extent().1.event)),
            At::Time(ns) => Goal::Time(ns.min(self.extent().1.time_ns)),
        });
    }

    /// The same, for a place that is known in full.
    pub(crate) fn go_to_position(&mut self, position: Position) {
        self.go_to(At::Event(position.event));
        if self.travel.position.event == position.event {
            self.travel.position = position;
        }
    }

    /// The same, for a place that the user has asked for by name.
    pub(crate) fn go_to_named(&mut self, goal: Goal) {
        self.go_to_goal(goal);
        self.travel.is_named = true;
    }

    fn go_to_goal(&mut self, goal: Goal) {
        self.hold(Motion::Paused);
        self.travel.hunting.forget();
        self.log.search.iter_mut().for_each(|search| search.pursuit = None);
        self.aim(goal);
    }

    /// Stops following, where the cursor is.
    fn hold(&mut self, motion: Motion) {
        (self.travel.position, self.travel.past) = (self.cursor(), Some(Rc::clone(self.moment())));
        self.travel.motion = motion;
    }

    fn aim(&mut self, mut goal: Goal) {
        let (start, (first, last)) = (self.latest.start, self.extent());
        if goal.is_behind(start) && start.events != 0 {
            self.tell_of_dropped_start();
            goal = Goal::Event(first.event);
        }
        let Position { event, time_ns } = self.travel.position;
        let position = match (&goal, goal.at()) {
            (Goal::Exactly(position), _) => *position,
            (_, At::Event(event)) => {
                Position { event, time_ns: self.known(event).map_or(time_ns, |it| it.time_ns) }
            }
            (_, At::Time(time_ns)) => Position { event, time_ns },
        };
        let travel = &mut self.travel;
        let seek =
            travel.seek.get_or_insert_with(|| Seek::new(goal.clone(), self.latest.judge.clone()));
        seek.is_far = position.event > last.event || position.time_ns > last.time_ns;
        (seek.goal, travel.position, travel.is_named) = (goal, position, false);
        travel.seeking.ask_afresh(seek.clone());
    }

    fn tell_of_dropped_start(&mut self) {
        let text = format!(
            "The trace before {} has been dropped. A larger --history keeps more.",
            Nanos(self.latest.start.now_ns)
        );
        self.say(text);
    }

    /// Whether the moment is still to catch up with the cursor.
    pub(crate) fn is_seeking(&self) -> bool {
        self.travel.seeking.is_pending() || self.travel.arrived.is_some()
    }

    pub(crate) fn is_travelling(&self) -> bool {
        let is_sifting = self.log.search.as_ref().is_some_and(|search| search.is_sifting());
        self.travel.seeking.is_pending() || self.travel.hunting.is_pending() || is_sifting
    }

    pub(crate) fn travel_jobs(&mut self, history: &History) -> Vec<Job> {
        let sifting = self.search_job(history);
        let Travel { seeking, hunting, .. } = &mut self.travel;
        Vec::from_iter([seeking.job(history), hunting.job(history), sifting].into_iter().flatten())
    }

    /// Says whether anything has come of those.
    pub(crate) fn collect_travel(&mut self) -> bool {
        let mut has_news = self.collect_search() | self.collect_hunt();
        if let Some((seek, outcome)) = self.travel.seeking.collect() {
            has_news = true;
            match outcome {
                Ok(past) => self.travel.arrived = Some((seek.goal, past)),
                Err(error) => self.fail_to_travel(&error),
            }
        }
        let newest = self.latest.kept.count;
        let arrived = self.travel.arrived.take_if(|(_, past)| past.kept.count <= newest);
        has_news | arrived.map(|(goal, past)| self.arrive(&goal, past)).is_some()
    }

    fn fail_to_travel(&mut self, error: &Error) {
        self.hold(Motion::Paused);
        self.travel.position = self.moment().position();
        self.complain(words::sentence(error));
    }

    fn arrive(&mut self, goal: &Goal, past: Past) {
        let moment = Rc::new(self.latest.at(past));
        let (reached, is_last) = (moment.position(), !self.travel.seeking.is_pending());
        if is_last && !self.is_playing() {
            self.travel.position = reached;
        } else if self.is_playing() {
            self.travel.position.event = reached.event;
            self.travel.position.time_ns = self.travel.position.time_ns.max(reached.time_ns);
        }
        if is_last && self.travel.is_named {
            let last = moment.kept.log.back();
            self.log
                .show_sleep(self.log.shows_sleep || goal.is_of(last) && last.is_some_and(is_sleep));
            if goal.is_beyond(reached) {
                let (event, time) = (words::grouped(reached.event), Nanos(reached.time_ns));
                self.complain(format!("The trace ends before that, with event {event} at {time}."));
            }
        }
        self.travel.past = Some(moment);
    }

    /// Drops all that was learnt of a history that has been put right.
    pub(crate) fn forget_history(&mut self) {
        self.travel.seek = None;
        self.cases.forget();
        self.log.search.iter_mut().for_each(|search| search.forget());
        self.follow();
    }
}
