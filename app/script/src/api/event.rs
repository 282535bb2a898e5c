//! An event's properties. One that it lacks is `()`, and one that the trace lacks is unknown.

use std::rc::Rc;

use ipcscope_model::{Kind, Latency, Nanos, Stage};
use rhai::{Array, Dynamic, Engine, INT, Identifier, NativeCallContext};
use serde_json::Value as Json;

use super::unknown::Unknown;
use super::value::Decoded;
use super::{check_property, with};
use crate::feed::Seen;
use crate::run::{Answer, Run};

/// Its type's name in scripts.
pub const EVENT: &str = "event";

/// The properties that are read from an event's line of JSONL.
pub const EXPORTED: [&str; 15] = [
    "atomic",
    "cause",
    "checksum",
    "context",
    "fault",
    "from_descriptor",
    "from_pool",
    "level",
    "lost",
    "peer",
    "role",
    "source",
    "text",
    "timestamp",
    "value",
];

type Getter = fn(&Run, &Seen) -> Dynamic;

const OWN: &[(&str, Getter)] = &[
    ("number", |_, it| int(it.number)),
    ("time", |_, it| int(it.event.time_ns)),
    ("time_ns", |_, it| int(it.event.time_ns)),
    ("kind", |_, it| it.event.kind.name().into()),
    ("core", |run, it| field(run, it, "core", has_core(it).then(|| int(it.core)), true)),
    ("core_name", |run, it| {
        field(run, it, "core", has_core(it).then(|| it.core_name.as_str().into()), true)
    }),
    ("channel", |run, it| {
        let is_hidden = it.event.kind == Kind::Free && it.event.message.is_none();
        field(run, it, "channel", text(&it.channel), is_hidden)
    }),
    ("pool", |run, it| field(run, it, "pool", text(&it.pool), lacks_put(it))),
    ("name", |_, it| text(&it.name).unwrap_or_default()),
    ("message", |run, it| {
        let applies = has_body(it) || it.event.descriptor.is_some();
        field(run, it, "message", it.event.message.map(int), applies)
    }),
    ("descriptor", |run, it| {
        field(run, it, "descriptor", it.event.descriptor.map(int), lacks_put(it))
    }),
    ("len", |run, it| field(run, it, "length", it.event.len.map(int), has_body(it))),
    ("depth", |run, it| field(run, it, "depth", it.depth.map(int), it.channel.is_some())),
    ("injected", |run, it| {
        field(run, it, "origin", (!lacks_put(it)).then(|| it.event.injected.into()), true)
    }),
    ("latency", latency),
    ("latency_ns", measured_latency),
    ("uncertainty_ns", |_, it| int(it.event.latency.map_or(0, |it| it.uncertainty_ns))),
    ("payload", payload),
    ("decoded", payload),
    ("bytes", bytes),
];

#[derive(Clone)]
pub struct Event(pub Rc<Seen>);

pub fn properties() -> impl Iterator<Item = &'static str> {
    OWN.iter().map(|(name, _)| *name).chain(EXPORTED)
}

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    engine.register_type_with_name::<Event>(EVENT);
    for &(name, get) in OWN {
        engine.register_get(name, with!(run, move |it: &mut Event| get(&run, &it.0)));
    }
    for key in EXPORTED {
        engine.register_get(key, with!(run, move |it: &mut Event| exported(&run, &it.0, key)));
    }
    // Rhai tries this for a property that has no getter.
    let other =
        with!(run, move |call: NativeCallContext, _: &mut Event, name: &str| -> Answer<()> {
            let indexed = ("an event has no index".into(), format!("write `.{name}`"));
            let (message, help) = check_property(EVENT, name).err().unwrap_or(indexed);
            Err(run.mistake_in(call.call_position(), name, &message, &help))
        });
    engine.register_indexer_get(other);
    for name in ["to_string", "to_debug"] {
        engine.register_fn(name, |it: &mut Event| it.shown());
    }
    engine.register_fn("==", |a: &mut Event, b: Event| a.0.number == b.0.number);
    engine.register_fn("!=", |a: &mut Event, b: Event| a.0.number != b.0.number);
}

impl Event {
    pub fn shown(&self) -> String {
        let Seen { number, event, core, channel, pool, name, .. } = &*self.0;
        let subject = [channel, pool, name].into_iter().flatten().next();
        let subject = subject.map(|name| format!(", `{name}`")).unwrap_or_default();
        let (time, kind) = (Nanos(event.time_ns), event.kind.name());
        format!("event {number} at {time}: {kind} by core {core}{subject}")
    }
}

fn int(number: impl Into<u64>) -> Dynamic {
    (number.into() as INT).into()
}

fn text(text: &Option<Identifier>) -> Option<Dynamic> {
    text.as_deref().map(Into::into)
}

/// `value`, which the event has if `applies`.
fn field(run: &Run, it: &Seen, noun: &str, value: Option<Dynamic>, applies: bool) -> Dynamic {
    match value {
        None if applies => {
            Unknown::read(run, &format!("the trace lacks the {noun} of event {}", it.number))
        }
        value => value.unwrap_or_default(),
    }
}

fn has_body(it: &Seen) -> bool {
    matches!(it.event.kind, Kind::Put | Kind::Get | Kind::Retract)
}

fn lacks_put(it: &Seen) -> bool {
    it.event.kind == Kind::Get && it.event.message.is_none()
}

/// A log line of an image that several cores run may be from any.
fn has_core(it: &Seen) -> bool {
    !matches!(it.event.kind, Kind::Log(_)) || !json(it)["core"].is_null()
}

fn measured_latency(run: &Run, it: &Seen) -> Dynamic {
    let applies = match it.event.kind {
        Kind::Call(stage, _) => !matches!(stage, Stage::Ask | Stage::Send),
        kind => kind == Kind::Get,
    };
    field(run, it, "latency", it.event.latency.map(|latency| int(latency.ns)), applies)
}

fn latency(run: &Run, it: &Seen) -> Dynamic {
    let Some(Latency { ns, uncertainty_ns: doubt @ 1.. }) = it.event.latency else {
        return measured_latency(run, it);
    };
    let doubt = u64::from(doubt);
    let why = format!(
        "the latency of event {} is known only to within {}, between separate clocks",
        it.number,
        Nanos(doubt)
    );
    Unknown::between(run, ns.saturating_sub(doubt), ns.saturating_add(doubt), &why)
}

fn uncaptured(it: &Seen) -> String {
    let subject = it.channel.as_ref().or(it.name.as_ref()).map_or("NAME", |name| name);
    format!("event {} lacks bytes that were not captured; try --capture {subject}=all", it.number)
}

fn payload(run: &Run, it: &Seen) -> Dynamic {
    let Some(ty) = it.ty.clone() else { return bytes(run, it) };
    let (bytes, len) = match it.event.kind {
        Kind::Read(word, _) | Kind::Write(word, _) => (word.to_le_bytes().into(), None),
        _ => (it.event.payload.as_deref().unwrap_or_default().into(), it.event.len),
    };
    Decoded { ty, bytes, len, path: None }.into_dynamic(run, &|| uncaptured(it))
}

fn bytes(run: &Run, it: &Seen) -> Dynamic {
    let is_call = matches!(it.event.kind, Kind::Call(Stage::Ask | Stage::Send | Stage::Answer, _));
    if !(has_body(it) || is_call && it.name.is_some()) {
        return Dynamic::UNIT;
    }
    let captured = it.event.payload.as_deref();
    let known = captured.unwrap_or_default();
    let len = it.event.len.map(|len| len as usize).or(captured.filter(|_| is_call).map(<[_]>::len));
    let mut items = Array::from_iter(known.iter().copied().map(int));
    match len {
        Some(len) if len <= known.len() => {}
        Some(len @ ..=0xffff) => items.resize(len, Unknown::lurking(run, &uncaptured(it), None)),
        _ => return Unknown::read(run, &uncaptured(it)),
    }
    items.into()
}

fn json(it: &Seen) -> Json {
    serde_json::from_slice(&it.line).unwrap_or_default()
}

fn exported(run: &Run, it: &Seen, key: &str) -> Dynamic {
    let is_access = matches!(it.event.kind, Kind::Read(..) | Kind::Write(..));
    let typed = (is_access && key == "value").then(|| payload(run, it));
    let line = json(it);
    let value = match &line[key] {
        _ if let Some(number) = typed.filter(|it| it.is_int() || it.is_float()) => Some(number),
        Json::Bool(flag) => Some((*flag).into()),
        Json::String(text) => Some(text.into()),
        other => other.as_i64().map(Into::into),
    };
    // An access says whether it was atomic unless a gap hides where it was made.
    let is_hidden = is_access && ["context", "atomic"].contains(&key) && line["atomic"].is_null();
    field(run, it, key, value, is_hidden)
}
