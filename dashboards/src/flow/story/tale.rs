//! Gathers all that happened to one message from the events around it.

use std::collections::HashMap;

use ipcscope_model::{Event, Kind, MessageId, PoolId};
use ipcscope_trace::{Explanation, Hop, Journey, Lineage, Relation, State};

use crate::flow::fate::Fate;
use crate::log::is_sleep;
use crate::travel::Position;

/// A chain of buffers has a step for each, and no more than this many are kept.
const MOST_STEPS: usize = 500;
const MEANWHILE: usize = 100;
/// Its effects, and blind spots that are noticed late, are looked for this many events on.
const HINDSIGHT: u64 = 5000;

type Buffer = (PoolId, u16);

pub struct Tale {
    pub message: MessageId,
    pub steps: Vec<(Position, Event)>,
    /// What last happened to its buffer, if it begins with a put and that is known.
    pub before: Option<Before>,
    pub ending: Ending,
    pub explanation: Option<Explanation>,
    pub hops: Vec<(Relation, Hop)>,
    /// The first events of all cores from its first step on, but for their sleep.
    pub meanwhile: Vec<Event>,
    /// The last event that was read.
    pub read_to: Position,
}

#[derive(Clone, Copy)]
pub enum Before {
    /// It was got as this message, and not freed.
    Received(MessageId),
    /// It was freed at this time.
    Freed(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It was freed, or it has no buffer and has left its channel.
    Whole,
    /// Its buffer went on as this message.
    PassedOn(MessageId),
    /// It was put, and not seen to be got.
    Unreceived(Fate),
    /// It had its buffer when this core lost events.
    InGap(usize, u64),
    /// Its buffer was taken again, with no free seen.
    Reused,
    /// This core still has its buffer.
    Held(usize),
}

/// A tale that is being gathered.
pub struct Teller {
    tale: Tale,
    lineage: Lineage,
    /// What last happened to each buffer, until the message begins.
    buffers: HashMap<Buffer, Before>,
    journey: Option<(Journey, u64)>,
    has_gap_since_put: bool,
    /// The number of the event that settled its ending.
    ended: Option<u64>,
}

impl Tale {
    pub fn step(&self, kind: Kind) -> Option<&Event> {
        self.steps.iter().map(|(_, event)| event).rfind(|event| event.kind == kind)
    }

    pub fn buffer(&self) -> Option<Buffer> {
        self.steps.iter().find_map(|(_, event)| buffer(event))
    }

    /// Whether later events may add to it.
    pub fn is_open(&self) -> bool {
        matches!(self.ending, Ending::Held(_) | Ending::Unreceived(Fate::Waiting))
    }
}

impl Teller {
    pub fn new(message: MessageId) -> Self {
        let tale = Tale {
            message,
            steps: Vec::new(),
            before: None,
            ending: Ending::Whole,
            explanation: None,
            hops: Vec::new(),
            meanwhile: Vec::new(),
            read_to: Position { event: 0, time_ns: 0 },
        };
        let (lineage, buffers) = (Lineage::of(message), HashMap::new());
        Self { tale, lineage, buffers, journey: None, has_gap_since_put: false, ended: None }
    }

    /// How many events have come since its latest step, once it has begun.
    pub fn quiet_for(&self) -> Option<u64> {
        self.tale.steps.last().map(|(at, _)| self.tale.read_to.event - at.event)
    }

    pub fn is_done(&self) -> bool {
        self.ended.is_some_and(|ended| self.tale.read_to.event > ended + HINDSIGHT)
    }

    pub fn observe(&mut self, state: &State, event: &Event) {
        let at = Position { event: state.events(), time_ns: event.time_ns };
        self.tale.read_to = at;
        self.lineage.observe(state, event);
        if let Some((journey, _)) = self.journey.take_if(|it| at.event > it.1 + HINDSIGHT / 5) {
            self.tale.explanation = Some(state.explain(&journey));
        }
        let ending = match event.message {
            Some(message) if message == self.tale.message => self.step(state, at, event),
            _ if self.tale.steps.is_empty() => return self.await_start(event),
            _ if self.ended.is_some() => None,
            _ => self.overhear(state, at, event),
        };
        if self.tale.meanwhile.len() < MEANWHILE && !is_sleep(event) {
            self.tale.meanwhile.push(event.clone());
        }
        if let Some(ending) = ending {
            self.tale.ending = ending;
            self.ended = (!self.tale.is_open()).then_some(at.event);
        }
    }

    /// `state` is the one after the last event.
    pub fn finish(mut self, state: &State) -> Tale {
        if let Some((journey, _)) = self.journey {
            self.tale.explanation = Some(state.explain(&journey));
        }
        let ending = self.fate(state).map_or(self.tale.ending, Ending::Unreceived);
        Tale { ending, hops: self.lineage.hops(), ..self.tale }
    }

    fn await_start(&mut self, event: &Event) {
        let before = match event.kind {
            Kind::Get => event.message.map(Before::Received),
            Kind::Free => Some(Before::Freed(event.time_ns)),
            Kind::Alloc | Kind::Copy(..) | Kind::Put => None,
            Kind::Gap(_) => return self.buffers.clear(),
            _ => return,
        };
        match (buffer(event), before) {
            (Some(buffer), Some(before)) => _ = self.buffers.insert(buffer, before),
            (Some(buffer), None) => _ = self.buffers.remove(&buffer),
            (None, _) => {}
        }
    }

    fn step(&mut self, state: &State, at: Position, event: &Event) -> Option<Ending> {
        if self.tale.steps.is_empty() && event.kind == Kind::Put {
            self.tale.before = buffer(event).and_then(|buffer| self.buffers.remove(&buffer));
        }
        self.tale.steps.truncate(MOST_STEPS - 1);
        self.tale.steps.push((at, event.clone()));
        self.journey = state.journey(event).map(|journey| (journey, at.event)).or(self.journey);
        match event.kind {
            Kind::Put => {
                self.has_gap_since_put = false;
                Some(Ending::Unreceived(Fate::Waiting))
            }
            Kind::Free if buffer(event) != self.tale.buffer() => None,
            Kind::Free => Some(Ending::Whole),
            Kind::Get | Kind::Retract if buffer(event).is_none() => Some(Ending::Whole),
            Kind::Alloc | Kind::Copy(..) | Kind::Get | Kind::Retract => {
                Some(Ending::Held(event.core.into()))
            }
            _ => None,
        }
    }

    /// What an event of another message, or of none, says of its end.
    fn overhear(&mut self, state: &State, at: Position, event: &Event) -> Option<Ending> {
        let is_its_buffer = || buffer(event).is_some_and(|it| Some(it) == self.tale.buffer());
        match (self.tale.ending, event.kind) {
            (Ending::Held(_), Kind::Gap(_)) => Some(Ending::InGap(event.core.into(), at.time_ns)),
            (Ending::Held(_), Kind::Put) if is_its_buffer() => event.message.map(Ending::PassedOn),
            (Ending::Held(_), Kind::Alloc | Kind::Copy(..) | Kind::Free) if is_its_buffer() => {
                Some(Ending::Reused)
            }
            // A put and its get are paired across a gap, so that is no end of it.
            (_, Kind::Gap(_)) => {
                self.has_gap_since_put = true;
                None
            }
            _ if at.event.is_multiple_of(HINDSIGHT) && !self.is_in_channel(state) => {
                self.fate(state).map(Ending::Unreceived)
            }
            _ => None,
        }
    }

    fn is_in_channel(&self, state: &State) -> bool {
        let channel = self.tale.step(Kind::Put).and_then(|put| put.channel);
        channel.is_some_and(|id| state.channels[id.index()].holds(self.tale.message))
    }

    fn fate(&self, state: &State) -> Option<Fate> {
        let put = self.tale.step(Kind::Put);
        let put = put.filter(|_| self.tale.ending == Ending::Unreceived(Fate::Waiting))?;
        Some(Fate::without_get(state, put, self.has_gap_since_put))
    }
}

fn buffer(event: &Event) -> Option<Buffer> {
    event.pool.zip(event.descriptor)
}
