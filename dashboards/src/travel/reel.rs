//! The rounds around the cursor, from which a nearby moment is made without going to a checkpoint.

use std::collections::VecDeque;

use ipcscope_history::{At, Cancel, Error, History, Mark, Player, Step};
use ipcscope_model::{Event, Round};
use ipcscope_trace::State;

use super::seek::{Goal, Past};
use crate::judge::Judge;
use crate::kept::Kept;
use crate::tracker::{Notes, Tracker};

/// How many events before a goal are kept to be shown.
const LEAD_IN: u64 = 40_000;
/// How many events after it are.
const AHEAD: u64 = 2000;
/// How many events the cursor can go back before a checkpoint is needed again.
const BEHIND: u64 = 4000;
/// The most rounds that are held on either side, which matters where few have events.
const ROUNDS: usize = 1000;
/// A goal that is further ahead, in events or in time, is nearer to a checkpoint.
const REACH: u64 = 50_000;

pub(super) struct Reel {
    /// As of the start of the first frame.
    base: Tracker,
    start: Mark,
    frames: VecDeque<Frame>,
    /// After the last frame.
    player: Player,
    has_ended: bool,
}

struct Frame {
    /// `None` is the end of the trace.
    round: Option<Round>,
    events: Vec<Event>,
    end: Mark,
}

impl Reel {
    /// One that starts a little before `goal`. `judge` is as it was before the first round.
    pub fn wind(
        history: &History,
        goal: &Goal,
        judge: Option<&Judge>,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        if !goal.is_behind(history.extent().end) {
            // This waits until the recording is indexed that far.
            history.player(goal.at(), 0, cancel)?;
        }
        let (mut guess, earliest) = estimate(history, goal);
        loop {
            let lead_in = LEAD_IN.min(guess.saturating_sub(earliest + 1));
            let (mut player, mut notes) = start(history, guess, lead_in, judge, cancel)?;
            let mut before = player.mark();
            if before.rounds != 0 && goal.is_behind(before) {
                return Err(Error::Dropped);
            }
            while before.events + BEHIND < guess {
                if play(&mut player, &mut notes, guess - lead_in, cancel)? != Step::Played
                    || goal.is_behind(player.mark())
                {
                    break;
                }
                before = player.mark();
            }
            if before.events + BEHIND >= guess {
                let base = Tracker::beside(&player, notes);
                let frames = VecDeque::new();
                return Ok(Self { base, start: before, frames, player, has_ended: false });
            }
            // A round cannot be taken back, so start again and stop short of this one.
            guess = before.events + 1;
        }
    }

    /// Whether it gets to `goal` sooner than a new one would.
    pub fn is_near(&self, history: &History, goal: &Goal) -> bool {
        let (guess, earliest) = estimate(history, goal);
        let here = self.player.mark().events;
        (self.start.rounds == 0 || !goal.is_behind(self.start))
            && (guess <= here + REACH && earliest <= here)
    }

    pub fn reach(&mut self, goal: &Goal, cancel: &Cancel) -> Result<Past, Error> {
        while !goal.is_behind(self.player.mark()) && self.load(cancel)? {
            self.trim(goal);
        }
        self.trim(goal);
        let passed = self.frames.partition_point(|frame| !goal.is_behind(frame.end));
        let wanted = self.frames.get(passed).map_or(0, |frame| frame.end.events + AHEAD);
        while self.player.mark().events < wanted
            && self.frames.len() < passed + ROUNDS
            && self.load(cancel)?
        {}

        let (number, until_ns) = goal.among(self.start.events, self.events());
        let mut past = self.past(number, until_ns);
        if let Goal::From(ns) = *goal {
            // A finding may be made after the first event of its time, and be what is sought.
            let (number, until_ns) = Goal::Time(ns).among(self.start.events, self.events());
            let later = self.past(number, until_ns);
            if later.state.findings.len() > past.state.findings.len() {
                past = later;
            }
        }
        Ok(past)
    }

    fn events(&self) -> impl Iterator<Item = &Event> + Clone {
        self.frames.iter().flat_map(|frame| &frame.events)
    }

    /// Just after the event `number`, and if `until_ns` is given, after the silence up to then.
    fn past(&self, number: u64, until_ns: Option<u64>) -> Past {
        let (mut tracker, mut found) = (self.base.clone(), None);
        for Frame { round, end, .. } in &self.frames {
            let is_whole = end.events < number
                || end.events == number && until_ns.is_some_and(|ns| end.now_ns <= ns);
            if !is_whole && tracker.notes.kept.count >= number {
                break;
            }
            tracker.take(round.clone(), &mut |state, _, notes| {
                if !is_whole && notes.kept.count == number {
                    found = Some((state.clone(), notes.clone()));
                }
            });
        }
        let (mut state, notes): (State, _) =
            found.unwrap_or_else(|| (tracker.trace.state().clone(), tracker.notes));
        let reached_ns = until_ns.unwrap_or(0).min(self.player.mark().now_ns);
        state.now_ns = state.now_ns.max(reached_ns);
        let standings = notes.judge.map(|judge| judge.rules.standings(&state)).unwrap_or_default();
        let ahead = self.events().skip((notes.kept.count - self.start.events) as usize);
        let ahead = ahead.take(AHEAD as usize).cloned().collect();
        Past { state, kept: notes.kept, standings: standings.into(), ahead }
    }

    /// Adds a frame, and says whether there was one.
    fn load(&mut self, cancel: &Cancel) -> Result<bool, Error> {
        cancel.check()?;
        let (round, mut events) = (self.player.peek()?.cloned(), Vec::new());
        // A live trace may get a round between a look and a step.
        if self.has_ended || round.is_none() && !self.player.is_drained() {
            return Ok(false);
        }
        self.has_ended = self.player.step(|_, event| events.push(event.clone()))? == Step::Ended;
        self.frames.push_back(Frame { round, events, end: self.player.mark() });
        Ok(true)
    }

    /// Moves the base past the frames that are far before `goal`.
    fn trim(&mut self, goal: &Goal) {
        let passed = self.frames.partition_point(|frame| !goal.is_behind(frame.end));
        let Some(last) = passed.checked_sub(1).map(|place| self.frames[place].end) else { return };
        let is_far = |it: &mut Frame| {
            it.end.events + BEHIND <= last.events || it.end.rounds + ROUNDS as u64 <= last.rounds
        };
        while let Some(frame) = self.frames.pop_front_if(is_far) {
            self.base.take(frame.round, &mut |_, _, _| {});
            self.start = frame.end;
        }
    }
}

/// A recording at its end, with a longer lead-in, as no one waits for it.
pub(crate) fn end_of(history: &History, judge: Option<&Judge>) -> Result<Tracker, Error> {
    const LONG_LEAD_IN: u64 = 500_000;
    let (last, cancel) = (history.extent().end.events, &Cancel::default());
    let (mut player, mut notes) = start(history, last, LONG_LEAD_IN, judge, cancel)?;
    while play(&mut player, &mut notes, last.saturating_sub(LONG_LEAD_IN), cancel)? == Step::Played
    {
    }
    Ok(Tracker::beside(&player, notes))
}

fn start(
    history: &History,
    number: u64,
    lead_in: u64,
    judge: Option<&Judge>,
    cancel: &Cancel,
) -> Result<(Player, Notes), Error> {
    let player = history.player(At::Event(number), lead_in, cancel)?;
    let judge = player.passenger().or_else(|| judge.filter(|_| player.mark().rounds == 0).cloned());
    let notes = Notes { kept: Kept::after(player.mark().events), judge };
    Ok((player, notes))
}

/// Plays a round, and keeps its events from the one numbered `first` on.
fn play(
    player: &mut Player,
    notes: &mut Notes,
    first: u64,
    cancel: &Cancel,
) -> Result<Step, Error> {
    cancel.check()?;
    let step = player.step(|state, event| match notes.kept.count + 1 < first {
        true => notes.pass_over(state, event),
        false => notes.observe(state, event),
    })?;
    notes.end_round(player.state());
    Ok(step)
}

/// The number of the event at `goal`, or for a time a guess on the low side. Also how many events
/// come before the previous stretch, beyond which a lead-in would cost too much.
fn estimate(history: &History, goal: &Goal) -> (u64, u64) {
    let stretches = history.stretches();
    let place = stretches.partition_point(|it| !goal.is_behind(it.start)).saturating_sub(1);
    let (start, end) = (stretches[place].start, stretches[place].end);
    let guess = match goal.at() {
        At::Event(number) => number.min(end.events),
        At::Time(ns) => {
            let share = ns.saturating_sub(start.now_ns) as f64 / (end.now_ns - start.now_ns) as f64;
            start.events + ((share.min(1.0) - 0.02) * (end.events - start.events) as f64) as u64
        }
    };
    (guess, stretches[place.saturating_sub(1)].start.events)
}
