//! Events in words.

use std::fmt;

use ipcscope_model::{Event, Kind, Nanos, SourceId, counted};
use ipcscope_trace::{Finding, State};
use serde::Serialize;

/// An event or a finding that a verdict rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Evidence {
    /// The event's number, from 1, which is its line in the unfiltered JSONL export.
    pub event: Option<u64>,
    /// When it happened.
    pub time_ns: u64,
    /// What happened. Safe to print.
    pub text: String,
    /// The firmware's `file:line`. Safe to print.
    pub source: Option<String>,
}

impl Evidence {
    /// `number` is what [`State::events`] gave just after `event`. `state` may be a later one.
    pub fn of_event(state: &State, number: u64, event: &Event) -> Self {
        let channel = event.channel.map(|id| &state.channels[id.index()].name);
        let pool = event.pool.map(|id| &state.pools[id.index()].name);
        let context = event.context.map(|id| &state.contexts[id.index()].name);
        let particular = match event.kind {
            Kind::Trap(index) => state.traps.get(index as usize).map(|it| it.sentence.clone()),
            Kind::Gap(lost) => Some(format!("{} lost", counted(lost.into(), "event"))),
            _ => None,
        };
        let facts = [
            Some(format!("{} by {}", event.kind.name(), state.core_label(event.core.into()))),
            channel.or(pool).or(context).map(|name| format!("`{name}`")),
            event.message.map(|message| format!("message {message}")),
            event.latency.map(|latency| format!("latency {}", Nanos(latency.ns))),
            particular,
        ];
        Self {
            event: Some(number),
            time_ns: event.time_ns,
            text: Vec::from_iter(facts.into_iter().flatten()).join(", "),
            source: place(state, event.source),
        }
    }

    /// A finding, which need not come with an event.
    pub fn of_finding(state: &State, finding: &Finding) -> Self {
        let (time_ns, text) = (finding.time_ns, finding.message.clone());
        Self { event: None, time_ns, text, source: place(state, finding.source) }
    }
}

fn place(state: &State, source: Option<SourceId>) -> Option<String> {
    source.map(|id| state.sources[id.index()].to_string())
}

/// `event 812 at 1.20 ms: get by core 1 (dsp), message 3, dsp.rs:41`.
impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.event {
            Some(number) => write!(f, "event {number}")?,
            None => f.write_str("a finding")?,
        }
        write!(f, " at {}: {}", Nanos(self.time_ns), self.text)?;
        let mut unsaid = self.source.iter().filter(|source| !self.text.contains(*source));
        unsaid.try_for_each(|source| write!(f, ", {source}"))
    }
}
