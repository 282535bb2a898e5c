//! A script's side of a live trace: where it has read to, and what it asks of the services.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ipcscope_model::control::Order as Debug;
use ipcscope_model::setting::Setting;
use ipcscope_model::{Manifest, Round};
use ipcscope_trace::Config;
use ipcscope_trace::State;

use super::follower::{Follower, Line, Order};
use super::{Item, Sifter};
use crate::run::Stop;
use crate::watchdog::Watchdog;
use crate::{Action, Static};

/// A live trace, as a script reaches it.
pub struct Target {
    errands: Sender<Errand>,
    rounds: Cell<Option<Receiver<Round>>>,
    last_state: Arc<OnceLock<State>>,
}

/// The rounds that a script has yet to read. Adding one never waits, and they count as its memory.
pub struct Backlog {
    rounds: Sender<Round>,
    last_state: Arc<OnceLock<State>>,
}

/// What a script waits for. Dropping it unanswered says that the trace is over.
pub enum Errand {
    /// A core has started, and whatever came before an attach is in the trace.
    Begin(Sender<(Manifest, Arc<Config>, Done)>),
    /// The action is over, and the trace has caught up with it. An error is safe to print.
    Act(Action, Sender<Result<Done, String>>),
    /// The present state.
    Look(Sender<State>),
}

/// When an action took effect.
#[derive(Clone, Debug, Default)]
pub struct Done {
    /// How many events are from before that.
    pub events_before: u64,
    /// The target's time then.
    pub time_ns: u64,
    /// The host's time by then, as rounds have it.
    pub host_time: Duration,
    /// Whether it left no core running.
    pub is_halted: bool,
    /// What it read.
    pub read: Option<Static>,
}

impl Target {
    /// With the other side's ends: the script's errands, which end when it does, and its backlog.
    pub fn new() -> (Self, Receiver<Errand>, Backlog) {
        let ((errands, asked), (send, rounds)) = (mpsc::channel(), mpsc::channel());
        let last_state = Arc::new(OnceLock::new());
        let backlog = Backlog { rounds: send, last_state: last_state.clone() };
        (Self { errands, rounds: Some(rounds).into(), last_state }, asked, backlog)
    }
}

impl Backlog {
    /// Adds the next.
    pub fn push(&self, round: &Round) {
        _ = self.rounds.send(round.clone());
    }

    /// Ends the trace, in this state.
    pub fn close(self, state: &State) {
        self.last_state.get_or_init(|| state.clone());
    }
}

pub struct Live {
    target: Target,
    follower: OnceLock<Line>,
    /// How far the script has got. Its events before are passed over, and waits begin at its time.
    cursor: RefCell<Done>,
    /// The injections that no wait has followed yet. Their replies must not be passed over.
    unanswered: Cell<u32>,
    /// Nor must what follows a fault or a resume since the latest wait.
    is_stirred: Cell<bool>,
    pub is_looping: Cell<bool>,
    /// The statics that have been read. Finding one may be slow, but polling it is no progress.
    statics: RefCell<HashSet<String>>,
}

impl Live {
    pub fn new(target: Target) -> Self {
        let (follower, cursor, unanswered, is_stirred, is_looping, statics) = Default::default();
        Self { target, follower, cursor, unanswered, is_stirred, is_looping, statics }
    }

    pub fn begin(&self, watchdog: &Watchdog) -> Result<(), Stop> {
        let (manifest, config, begun) = self.ask(Errand::Begin, watchdog, true)?;
        self.cursor.replace(begun);
        let rounds = self.target.rounds.take().into_iter().flatten();
        self.follower.get_or_init(|| Follower::start(manifest, config, rounds));
        Ok(())
    }

    fn ask<T>(
        &self,
        errand: impl FnOnce(Sender<T>) -> Errand,
        watchdog: &Watchdog,
        is_progress: bool,
    ) -> Result<T, Stop> {
        let (send, answer) = mpsc::channel();
        _ = self.target.errands.send(errand(send));
        watchdog.wait(&answer, is_progress)?.ok_or(Stop::Ended("the trace ended first".into()))
    }

    pub fn state(&self, watchdog: &Watchdog) -> Result<State, Stop> {
        let state = self.ask(Errand::Look, watchdog, false);
        let state = state.or_else(|stop| self.target.last_state.get().cloned().ok_or(stop))?;
        self.move_on(state.now_ns);
        Ok(state)
    }

    /// The inner error is the target's.
    pub fn act(
        &self,
        action: Action,
        watchdog: &Watchdog,
    ) -> Result<Result<Option<Static>, String>, Stop> {
        let is_read = matches!(action, Action::Read { .. });
        let is_progress = match &action {
            Action::Read { name, .. } => self.statics.borrow_mut().insert(name.clone()),
            _ => true,
        };
        let is_injection = matches!(action, Action::Inject(_));
        let stirs =
            matches!(action, Action::Set(Setting::Fault(_)) | Action::Debug(Debug::Resume(_)));
        let mut done = match self.ask(|send| Errand::Act(action, send), watchdog, is_progress)? {
            Ok(done) => done,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let (read, mut cursor) = (done.read.take(), self.cursor.borrow_mut());
        let is_awaited =
            self.unanswered.get() != 0 || self.is_stirred.get() || self.is_looping.get();
        let passes_over = !is_read && !is_awaited;
        let before = if passes_over { done.events_before } else { 0 };
        done.events_before = before.max(cursor.events_before);
        done.time_ns = done.time_ns.max(cursor.time_ns);
        *cursor = done;
        self.unanswered.update(|count| count + u32::from(is_injection));
        self.is_stirred.update(|is_stirred| is_stirred || stirs);
        Ok(Ok(read))
    }

    /// An order to read on, for `time_ns` of the target's time or for good. With no `sifter`, time
    /// only passes.
    pub fn order(&self, sifter: Option<Sifter>, time_ns: Option<u64>, is_wait: bool) -> Order {
        self.unanswered.update(|count| if is_wait { count.saturating_sub(1) } else { 0 });
        self.is_stirred.set(false);
        Order::new(sifter, &self.cursor.borrow(), time_ns)
    }

    /// Takes `order` to its next match or its end.
    pub fn next(&self, order: Order, watchdog: &Watchdog) -> Result<(Order, Item), Stop> {
        let (orders, answers) = self.follower.get().expect("a script begins before it runs");
        let is_progress = order.takes_time();
        watchdog.note_wait(order.timed_since);
        _ = orders.send(order);
        let (order, item) = watchdog.wait(answers, is_progress)?.expect("it answers each order");
        watchdog.note_wait(None);
        self.move_on(match &item {
            Item::Match(found) => found.seen.event.time_ns,
            Item::End(end) => end.time_ns,
        });
        Ok((order, item))
    }

    /// Where the next wait's time starts.
    pub fn time_ns(&self) -> u64 {
        self.cursor.borrow().time_ns
    }

    /// Whether the script has halted every core.
    pub fn is_halted(&self) -> bool {
        self.cursor.borrow().is_halted
    }

    fn move_on(&self, time_ns: u64) {
        let mut cursor = self.cursor.borrow_mut();
        cursor.time_ns = cursor.time_ns.max(time_ns);
    }
}
