//! Events in words.

use std::fmt;

use ipcscope_model::setting::fault_text;
use ipcscope_model::{Event, Kind, Nanos, SourceId, counted, printable, refusal_text, role_text};
use ipcscope_trace::{Finding, State};
use serde::Serialize;

/// The most characters that are shown of a value, of bytes or of a text.
const WIDTH: usize = 100;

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
        let facts = [
            Some(format!("{} by {}", event.kind.name(), state.core_label(event.core.into()))),
            channel.or(pool).or(context).map(|name| format!("`{name}`")),
            event.message.map(|id| format!("{} {id}", event.role.map_or("message", role_text))),
            event.injected.then(|| "injected by the host".into()),
            event.len.map(|len| counted(len.into(), "byte")),
            content(state, event),
            event.latency.map(|latency| format!("latency {}", Nanos(latency.ns))),
            origin(state, event).filter(|_| event.source.is_none()),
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

/// What its message says, or what its kind carries.
fn content(state: &State, event: &Event) -> Option<String> {
    if let Some(value) = state.payload_value(event) {
        return Some(format!("value {}", printable(&value.line(WIDTH))));
    }
    let bytes = event.payload.as_deref();
    Some(match event.kind {
        Kind::Trap(number) => state.trap(number)?.sentence.clone(),
        Kind::Gap(lost) => format!("{} lost", counted(lost.into(), "event")),
        Kind::Refuse(why) => refusal_text(why).into(),
        Kind::Fault(strike) => fault_text(strike.fault()),
        Kind::Mark(word) | Kind::Read(word, _) | Kind::Write(word, _) => format!("value {word}"),
        Kind::Finish(peer, code) => format!("core {peer} exited {code}"),
        Kind::Log(level) => {
            let level = level.map(|level| format!("{} ", level.name())).unwrap_or_default();
            format!("{level}\"{}\"", shortened(str::from_utf8(bytes?).ok()?))
        }
        Kind::Halt => shortened(str::from_utf8(bytes?).ok()?),
        _ => {
            let bytes = bytes.filter(|bytes| !bytes.is_empty())?;
            let is_part = event.len.is_some_and(|len| len as usize > bytes.len());
            shortened(&format!("hex:{}{}", hex::encode(bytes), if is_part { "…" } else { "" }))
        }
    })
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(WIDTH) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

/// The next best thing to the event's own line.
fn origin(state: &State, event: &Event) -> Option<String> {
    let made_at = place(state, state.channels[event.channel?.index()].source)?;
    Some(format!("its channel was made at {made_at}"))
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
