//! One row of the diagram.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use ipcscope_model::{Event, Kind, Latency, MessageId, Stage};

use crate::flow::fate::Fate;
use crate::travel::Position;

#[derive(Clone, Debug)]
pub struct Row {
    /// Where it takes the cursor.
    pub at: Position,
    /// Whether any of its events matches the search.
    pub is_match: bool,
    /// The cores that await an answer, a bit for each.
    pub askers: u32,
    pub what: What,
}

#[derive(Clone, Debug)]
pub enum What {
    Message(Message),
    /// A gap, a trap or another event that goes to no other core.
    Event(Event),
    /// By its place in the state's list.
    Finding(usize),
}

/// An arrow.
#[derive(Clone, Debug)]
pub struct Message {
    /// What names it and has its payload: a put, a refusal, a stage of a call, or a get with no put.
    /// That of a call has the number and the line of the message that carried it.
    pub event: Event,
    pub from: Option<usize>,
    pub to: Option<usize>,
    pub fate: Fate,
    pub latency: Option<Latency>,
    pub exchange: Option<Exchange>,
}

/// A message's part in an ask or a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exchange {
    pub stage: Stage,
    /// The event number of the row that ends or began it.
    pub partner: Option<u64>,
    /// On an answer, the time since its ask.
    pub round_trip: Option<Latency>,
    /// On an ask, whether it is known to have had no end so far.
    pub is_open: bool,
}

impl Row {
    pub fn message(&self) -> Option<&Message> {
        if let What::Message(message) = &self.what { Some(message) } else { None }
    }

    pub fn message_mut(&mut self) -> Option<&mut Message> {
        if let What::Message(message) = &mut self.what { Some(message) } else { None }
    }

    pub fn id(&self) -> Option<MessageId> {
        self.message()?.event.message
    }

    /// Equal for rows that repeat each other. What must be seen is like no other row.
    pub fn likeness(&self, is_outlier: bool) -> u64 {
        let mut hasher = DefaultHasher::new();
        match &self.what {
            What::Message(Message { event, from, to, fate, exchange, .. }) if !is_outlier => {
                let subject = (event.channel, event.context, event.role.map(|role| role as u8));
                let part = exchange.map(|it| (it.stage as u8, it.is_open));
                let shape = (discriminant(&event.kind), from, to, fate, event.injected);
                (subject, part, shape, self.is_match).hash(&mut hasher);
            }
            What::Event(event @ Event { kind: Kind::Refuse(_) | Kind::Call(..), .. }) => {
                let subject = (event.core, event.channel, event.pool, event.context);
                (event.kind.name(), subject, self.is_match).hash(&mut hasher);
            }
            _ => (self.at.event, self.at.time_ns).hash(&mut hasher),
        }
        hasher.finish()
    }
}

impl Message {
    pub fn is_answer(&self) -> bool {
        self.exchange.is_some_and(|it| matches!(it.stage, Stage::Answer | Stage::Done))
    }
}
