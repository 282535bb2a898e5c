//! Asks on ports, remote calls and active messages, each from its start to its end.

pub(super) mod inject;

use std::collections::BTreeMap;

use ipcscope_model::{ContextId, Event, Kind, Latency, Stage};
use ipcscope_wire::vocabulary::{CallKind, Class, Op, Phase};
use serde::{Deserialize, Serialize};

use super::{CoreSet, Latencies, State, Subject};

/// Some asks or calls, and how they ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Asks {
    /// By the target's counters, so it includes those that were lost or came before the trace.
    pub count: u64,
    /// Those that were seen to be answered, or done.
    pub answered: u64,
    /// Those that were seen to time out.
    pub abandoned: u64,
    /// Those that were seen to fail.
    pub failed: u64,
    /// When each began that is known to be under way, oldest first.
    pub pending: Vec<i64>,
    /// Of those that were answered.
    pub round_trips: Latencies,
    /// Whether events are missing, so that all but `count` may be too low.
    pub partial: bool,
}

impl Asks {
    /// Counts `others` among them.
    pub fn add(&mut self, others: &Self) {
        self.count += others.count;
        self.answered += others.answered;
        self.abandoned += others.abandoned;
        self.failed += others.failed;
        self.pending.extend(&others.pending);
        self.pending.sort_unstable();
        self.round_trips.add(&others.round_trips);
        self.partial |= others.partial;
    }
}

/// A function or an active message, over all the cores that call it.
#[derive(Clone, Debug, Default)]
pub struct Call<'a> {
    /// Safe to print.
    pub name: &'a str,
    /// `function` or `message`.
    pub kind: &'static str,
    /// The cores that call it.
    pub callers: CoreSet,
    /// The traced cores that they call it on.
    pub callees: CoreSet,
    /// The calls.
    pub asks: Asks,
}

/// What one core asks on one port, or of one function on one other core.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Route {
    pub subject: Subject,
    pub caller: usize,
    pub lane: u8,
    /// Starts and ends together, as a point counts them.
    pub events: u64,
    under_way: Vec<UnderWay>,
    /// When one was last seen to be answered.
    pub answered_ns: Option<u64>,
    ended: Asks,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct UnderWay {
    /// `None` if only the table has told of it, and it is one of several.
    which: Option<u8>,
    since_ns: i64,
    is_seen: bool,
}

impl Route {
    pub fn asks(&self) -> Asks {
        Asks {
            count: (self.events + self.under_way.len() as u64).div_ceil(2),
            pending: self.under_way.iter().map(|ask| ask.since_ns).collect(),
            ..self.ended.clone()
        }
    }

    /// Those under way may have ended unseen.
    pub fn forget(&mut self) {
        self.ended.partial = true;
        self.under_way.clear();
    }

    /// Takes in when the table says that the latest began, unless one has ended since.
    pub fn recall(&mut self, since_ns: Option<i64>, is_news: bool, is_alone: bool) {
        match since_ns {
            Some(since_ns) if is_news && self.under_way.is_empty() => {
                let which = is_alone.then_some(0);
                self.under_way.push(UnderWay { which, since_ns, is_seen: false });
            }
            Some(_) => {}
            None => self.under_way.retain(|ask| ask.which.is_some()),
        }
    }

    /// Gives how long the ask took, if this ends one whose start was seen and is not before
    /// `held_until_ns`, when a halt ended.
    fn step(
        &mut self,
        phase: Phase,
        which: u8,
        now_ns: i64,
        held_until_ns: u64,
    ) -> Option<Latency> {
        let find = |which| self.under_way.iter().position(|ask| ask.which == which);
        let place = find(Some(which)).or_else(|| find(None).filter(|_| phase != Phase::Asked));
        let began = place.map(|place| self.under_way.remove(place)).filter(|ask| ask.is_seen);
        let began = began.filter(|ask| ask.since_ns as u64 >= held_until_ns);
        let took =
            began.map(|ask| Latency { ns: (now_ns - ask.since_ns) as u64, uncertainty_ns: 0 });
        match phase {
            Phase::Asked => {
                let which = Some(which);
                self.under_way.push(UnderWay { which, since_ns: now_ns, is_seen: true });
                return None;
            }
            Phase::Answered => {
                self.ended.answered += 1;
                self.answered_ns = Some(now_ns as u64);
                took.into_iter().for_each(|took| self.ended.round_trips.record(took));
            }
            Phase::Abandoned => self.ended.abandoned += 1,
            Phase::Failed => self.ended.failed += 1,
        }
        took
    }
}

impl State {
    /// Every function and active message that a core has named or called, by name.
    pub fn calls(&self) -> Vec<Call<'_>> {
        let mut calls = BTreeMap::new();
        let label = |id: ContextId| {
            let kind = if self.is_message(id) { "message" } else { "function" };
            (&*self.contexts[id.index()].name, kind)
        };
        let new = |&(name, kind): &_| Call { name, kind, ..Call::default() };
        for (id, _) in self.contexts_of(Class::Call) {
            calls.entry(label(id)).or_insert_with_key(new);
        }
        for route in &self.routes {
            let Subject::Context(id) = route.subject else { continue };
            let call = calls.entry(label(id)).or_insert_with_key(new);
            call.callers.insert(route.caller);
            self.core_with_id(route.lane.into()).into_iter().for_each(|to| call.callees.insert(to));
            call.asks.add(&route.asks());
        }
        calls.values_mut().for_each(|call| call.asks.partial |= self.has_uncounted_events());
        calls.into_values().collect()
    }

    /// The calls that `caller` has under way, each with the index of the core that it goes to.
    pub(super) fn callees(&self, caller: usize) -> impl Iterator<Item = (Subject, usize)> {
        let is_open = move |it: &&Route| it.caller == caller && !it.under_way.is_empty();
        let open = self.routes.iter().filter(is_open);
        let calls = open.filter(|route| matches!(route.subject, Subject::Context(_)));
        calls.filter_map(|route| Some((route.subject, self.core_with_id(route.lane.into())?)))
    }

    fn is_message(&self, call: ContextId) -> bool {
        self.contexts[call.index()].kind == CallKind::Message as u8
    }

    /// The route's place in the list, which it enters now if it has not already.
    pub(super) fn route(&mut self, subject: Subject, caller: usize, lane: u8) -> usize {
        let is_it =
            |route: &Route| (route.subject, route.caller, route.lane) == (subject, caller, lane);
        self.routes.iter().position(is_it).unwrap_or_else(|| {
            let (under_way, answered_ns, ended) = Default::default();
            self.routes.push(Route {
                subject,
                caller,
                lane,
                events: 0,
                under_way,
                answered_ns,
                ended,
            });
            self.routes.len() - 1
        })
    }

    pub(super) fn ask(&mut self, route: usize, phase: u32, which: u8, event: &mut Event) -> Kind {
        let Some(phase) = u8::try_from(phase).ok().and_then(Phase::from_code) else {
            return Kind::Unknown;
        };
        let held_until_ns = self.held_until_ns(event.core.into(), 0..self.cores.len());
        event.latency = self.routes[route].step(phase, which, self.now_ns as i64, held_until_ns);
        let Route { subject, caller, lane, .. } = self.routes[route];
        let (peer, is_message) = match subject {
            Subject::Channel(id) => {
                (self.channels[id.index()].opposite(caller).map(|core| self.cores[core].id), false)
            }
            Subject::Context(id) => (Some(lane), self.is_message(id)),
            Subject::Pool(_) | Subject::None => (None, false),
        };
        let stage = match (phase, is_message) {
            (Phase::Asked, false) => Stage::Ask,
            (Phase::Answered, false) => Stage::Answer,
            (Phase::Asked, true) => Stage::Send,
            (Phase::Answered, true) => Stage::Done,
            (Phase::Abandoned, _) => Stage::Abandon,
            (Phase::Failed, _) => Stage::Fail,
        };
        Kind::Call(stage, peer)
    }

    /// A gap hides whether a core's asks are still under way, until its table says.
    pub(super) fn forget_asks(&mut self, core: usize) {
        for point in self.points[core].iter_mut().filter(|point| point.op == Some(Op::Ask)) {
            if point.subject.is_some() && !self.routes[point.record].under_way.is_empty() {
                self.routes[point.record].forget();
                point.missed = true;
            }
        }
    }

    /// A core's asks end with its run, and no event says so.
    pub(super) fn end_asks(&mut self, core: usize) {
        for route in self.routes.iter_mut().filter(|route| route.caller == core) {
            route.events += route.under_way.drain(..).len() as u64;
        }
    }
}
