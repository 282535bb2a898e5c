//! Makes rows of events: joins each put to its get, and each ask to its answer.

use std::collections::HashMap;

use ipcscope_model::{ChannelId, ContextId, Event, Kind, MessageId, Stage, role_text};
use ipcscope_trace::{CoreSet, State};

use super::row::{Exchange, Message, Row, What};
use crate::flow::fate::Fate;
use crate::travel::Position;

/// More than this cannot be nested or awaited at once, so their ends must have been missed.
const MOST_OPEN: usize = 256;

/// Rows are known by the numbers of their events.
#[derive(Default)]
pub struct Pairing {
    pub rows: Vec<Row>,
    /// Whether later events only complete the rows that there are.
    pub is_closed: bool,
    unreceived: HashMap<MessageId, u64>,
    asks: Vec<Ask>,
    /// By core, the tasks and interrupts that it is in, innermost last.
    runs: Vec<Vec<Run>>,
    latest_gap: u64,
}

struct Ask {
    row: u64,
    time_ns: u64,
    route: Route,
    /// The messages that its handling sent back. Its answer is in the last of them to arrive.
    replies: Vec<u64>,
}

/// Who asks what of whom.
type Route = (u8, Option<ChannelId>, Option<ContextId>);

/// What a task, an interrupt or a main loop has just done.
#[derive(Clone, Copy, Default)]
struct Run {
    /// A call travels in the put that follows it.
    asked: Option<u64>,
    got: Option<u64>,
}

impl Pairing {
    pub fn observe(&mut self, state: &State, at: Position, event: &Event, is_match: bool) {
        let row = match event.kind {
            Kind::Put => self.put(state, at, event),
            Kind::Get => self.get(state, at, event),
            Kind::Retract => self.settle(event, Fate::Retracted),
            Kind::Call(Stage::Ask | Stage::Send, _) => self.ask(state, at, event),
            Kind::Call(..) => self.end_ask(state, at, event),
            Kind::Refuse(_) if event.channel.is_some() => {
                let to = event.channel.and_then(|id| reader(state, id, event));
                self.add(at, arrow(event, Some(event.core.into()), to, Fate::Retracted))
            }
            Kind::Gap(_) | Kind::Boot => {
                self.latest_gap = if event.kind == Kind::Boot { self.latest_gap } else { at.event };
                self.runs(event).clear();
                while let Some(place) = self.asks.iter().position(|it| it.route.0 == event.core) {
                    self.close(place, None);
                }
                self.add(at, What::Event(event.clone()))
            }
            Kind::Refuse(_) | Kind::Trap(_) | Kind::Halt | Kind::Continue | Kind::Fault(_) => {
                self.add(at, What::Event(event.clone()))
            }
            Kind::Enter if self.runs(event).len() < MOST_OPEN => {
                return self.runs(event).push(Run::default());
            }
            Kind::Exit => self.runs(event).pop().and(None),
            _ => None,
        };
        if let Some(row) = row.filter(|_| is_match).and_then(|row| self.row(row)) {
            row.is_match = true;
        }
    }

    pub fn add(&mut self, mut at: Position, what: What) -> Option<u64> {
        // A finding has no event of its own, and the cursor must still tell it from its neighbour.
        if let Some(last) = self.rows.last().filter(|last| last.at.event == at.event) {
            at.time_ns = at.time_ns.max(last.at.time_ns + 1);
        }
        let askers = self.asks.iter().fold(0, |askers, ask| askers | 1 << ask.route.0);
        self.rows.extend((!self.is_closed).then_some(Row { at, is_match: false, askers, what }));
        (!self.is_closed).then_some(at.event)
    }

    /// Drops the rows that are not `wanted`.
    pub fn retain(&mut self, wanted: impl FnMut(&Row) -> bool) {
        self.rows.retain(wanted);
        let rows = &self.rows;
        self.unreceived.retain(|_, row| rows.binary_search_by_key(row, |it| it.at.event).is_ok());
    }

    /// Whether a later event may yet change a row.
    pub fn is_unsettled(&self) -> bool {
        !self.unreceived.is_empty() || !self.asks.is_empty()
    }

    /// `state` is the one after the last event.
    pub fn finish(&mut self, state: &State) {
        for (_, row) in std::mem::take(&mut self.unreceived) {
            let has_gap_since = row < self.latest_gap;
            if let Some(message) = self.message(row) {
                message.fate = Fate::without_get(state, &message.event, has_gap_since);
            }
        }
    }

    fn put(&mut self, state: &State, at: Position, event: &Event) -> Option<u64> {
        let to = event.channel.and_then(|id| reader(state, id, event));
        let (asked, got) = (self.run(event).asked.take(), self.run(event).got);
        let carries = |ask: &&mut Message| match ask.event.channel {
            Some(port) => event.channel == Some(port),
            None => event.role.is_none() && (to.is_none() || to == ask.to),
        };
        let row = match asked.and_then(|row| self.message(row)).filter(carries) {
            Some(ask) => {
                (ask.event, ask.fate) = (carried(&ask.event, event), Fate::Waiting);
                asked
            }
            None => self.add(at, arrow(event, Some(event.core.into()), to, Fate::Waiting)),
        };
        self.unreceived.extend(event.message.zip(row));
        let may_answer = |ask: &&mut Ask| match ask.route {
            (asker, Some(port), _) => {
                let is_answer = event.role.is_some_and(|role| role_text(role) == "answer");
                is_answer && event.channel == Some(port) && asker != event.core
            }
            _ => got == Some(ask.row) && event.role.is_none() && row != asked,
        };
        for ask in self.asks.iter_mut().filter(may_answer) {
            ask.replies.extend(row.filter(|_| ask.replies.len() < MOST_OPEN));
        }
        row
    }

    fn get(&mut self, state: &State, at: Position, event: &Event) -> Option<u64> {
        let row = match (event.message, event.channel) {
            (None, Some(id)) => {
                let from = only(state.channels[id.index()].writers);
                self.add(at, arrow(event, from, Some(event.core.into()), Fate::Received))
            }
            _ => self.settle(event, Fate::Received),
        };
        *self.run(event) = Run { asked: None, got: row };
        row
    }

    fn settle(&mut self, event: &Event, fate: Fate) -> Option<u64> {
        let row = self.unreceived.remove(&event.message?)?;
        let message = self.message(row)?;
        (message.fate, message.latency) = (fate, event.latency);
        if fate == Fate::Received {
            message.to = Some(event.core.into());
            if message.event.kind == Kind::Put && message.event.payload.is_none() {
                message.event.payload.clone_from(&event.payload);
            }
        }
        Some(row)
    }

    fn ask(&mut self, state: &State, at: Position, event: &Event) -> Option<u64> {
        let (from, to) = (Some(event.core.into()), peer(state, event));
        let row = self.add(at, arrow(event, from, to, Fate::Received))?;
        self.message(row)?.exchange = exchange(event, None);
        if self.asks.len() == MOST_OPEN {
            self.close(0, None);
        }
        self.asks.push(Ask {
            row,
            time_ns: event.time_ns,
            route: route(event),
            replies: Vec::new(),
        });
        *self.run(event) = Run { asked: Some(row), got: None };
        Some(row)
    }

    fn end_ask(&mut self, state: &State, at: Position, event: &Event) -> Option<u64> {
        // Several may be under way, and end in any order. The round trip says which this is.
        let began_ns = event.latency.map(|it| event.time_ns.saturating_sub(it.ns));
        let place = self.asks.iter().position(|ask| {
            ask.route == route(event) && began_ns.is_none_or(|ns| ns == ask.time_ns)
        });
        let replies = place.map(|place| std::mem::take(&mut self.asks[place].replies));
        let (from, to) = (peer(state, event), Some(event.core.into()));
        let has_come =
            |it: &mut Message| (it.fate, it.to, it.exchange) == (Fate::Received, to, None);
        let reply =
            replies.into_iter().flatten().rfind(|&row| self.message(row).is_some_and(has_come));
        let row = match (event.kind, reply.and_then(|row| self.message(row))) {
            (Kind::Call(Stage::Abandon | Stage::Fail, _), _) => {
                self.add(at, What::Event(event.clone()))
            }
            (_, Some(message)) => {
                message.event = carried(event, &message.event);
                reply
            }
            (_, None) => self.add(at, arrow(event, from, to, Fate::Received)),
        };
        let partner = place.map(|place| self.close(place, row));
        if let Some(answer) = row.and_then(|row| self.message(row)) {
            answer.exchange = exchange(event, partner);
        }
        row
    }

    /// Ends the ask at `place`, and gives its row.
    fn close(&mut self, place: usize, partner: Option<u64>) -> u64 {
        let row = self.asks.remove(place).row;
        if let Some(exchange) = self.message(row).and_then(|ask| ask.exchange.as_mut()) {
            (exchange.partner, exchange.is_open) = (partner, false);
        }
        row
    }

    fn row(&mut self, event: u64) -> Option<&mut Row> {
        let place = self.rows.partition_point(|row| row.at.event < event);
        self.rows.get_mut(place).filter(|row| row.at.event == event)
    }

    fn message(&mut self, event: u64) -> Option<&mut Message> {
        self.row(event)?.message_mut()
    }

    fn runs(&mut self, event: &Event) -> &mut Vec<Run> {
        let core = usize::from(event.core);
        self.runs.resize_with(self.runs.len().max(core + 1), Vec::new);
        &mut self.runs[core]
    }

    fn run(&mut self, event: &Event) -> &mut Run {
        let runs = self.runs(event);
        runs.resize(runs.len().max(1), Run::default());
        runs.last_mut().expect("it has one at least")
    }
}

fn arrow(event: &Event, from: Option<usize>, to: Option<usize>, fate: Fate) -> What {
    What::Message(Message { event: event.clone(), from, to, fate, latency: None, exchange: None })
}

/// What names a stage of a call that travels in `put`. On a port, the put has the payload.
fn carried(stage: &Event, put: &Event) -> Event {
    match put.role {
        Some(_) => put.clone(),
        None => {
            Event { message: put.message, source: stage.source.or(put.source), ..stage.clone() }
        }
    }
}

fn exchange(event: &Event, partner: Option<u64>) -> Option<Exchange> {
    let Kind::Call(stage, _) = event.kind else { return None };
    let is_open = matches!(stage, Stage::Ask | Stage::Send);
    Some(Exchange { stage, partner, round_trip: event.latency, is_open })
}

fn route(event: &Event) -> Route {
    (event.core, event.channel, event.context)
}

fn peer(state: &State, event: &Event) -> Option<usize> {
    state.cores.iter().position(|core| Some(core.id) == event.kind.peer())
}

/// The core that is to get what `put` sends, if only one can.
fn reader(state: &State, id: ChannelId, put: &Event) -> Option<usize> {
    let channel = &state.channels[id.index()];
    let mut ends = channel.readers.iter().chain(channel.writers.iter());
    let opposite = put.role.and_then(|_| ends.find(|&core| core != usize::from(put.core)));
    opposite.or_else(|| only(channel.readers))
}

fn only(cores: CoreSet) -> Option<usize> {
    cores.iter().next().filter(|_| cores.iter().count() == 1)
}
