//! One JSON object for each event, on a line of its own.
//!
//! Keys are written as literals, which is several times faster than a serialiser that escapes them.

use std::io::{self, Write};

use ipcscope_model::setting::fault_text;
use ipcscope_model::{Event, Kind, refusal_text, role_text};
use ipcscope_trace::{Accessor, State};
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter};

/// Appends `event`, with the names that it has in `state`.
pub fn write_jsonl(out: &mut Vec<u8>, state: &State, event: &Event) {
    let mut line = Line(out);
    line.number("{\"time_ns\":", Some(event.time_ns));
    let log = matches!(event.kind, Kind::Log(_)).then(|| state.console.latest_log()).flatten();
    match log {
        Some(log) if log.is_shared => line.raw(",\"core\":null"),
        _ => line.number(",\"core\":", Some(state.cores[usize::from(event.core)].id)),
    };
    line.raw(",\"kind\":\"").raw(event.kind.name()).raw("\"");
    line.text(",\"channel\":", event.channel.map(|id| &*state.channels[id.index()].name));
    line.text(",\"role\":", event.role.map(role_text));
    line.number(",\"message\":", event.message.map(u64::from));
    line.number(",\"len\":", event.len);
    let is_text = log.is_some() || event.kind == Kind::Halt;
    line.hex(",\"payload\":", event.payload.as_deref().filter(|_| !is_text));
    line.json(",\"decoded\":", state.payload_value(event), Ascii);
    line.hex(",\"checksum\":", event.checksum.map(|sum| sum.value.to_be_bytes()));
    line.text(",\"pool\":", event.pool.map(|id| &*state.pools[id.index()].name));
    line.number(",\"descriptor\":", event.descriptor);
    line.text(",\"name\":", event.context.map(|id| &*state.contexts[id.index()].name));
    line.number(",\"latency_ns\":", event.latency.map(|latency| latency.ns));
    line.number(
        ",\"uncertainty_ns\":",
        event.latency.map(|latency| latency.uncertainty_ns).filter(|&ns| ns != 0),
    );
    if event.injected {
        line.raw(",\"injected\":true");
    } else if matches!(event.kind, Kind::Put | Kind::Get) {
        line.raw(",\"injected\":false");
    }
    match event.kind {
        Kind::Gap(lost) => line.number(",\"lost\":", Some(lost)),
        Kind::Mark(value) => line.number(",\"value\":", Some(value)),
        Kind::Refuse(why) => line.text(",\"cause\":", Some(refusal_text(why))),
        Kind::Trap(index) => line.text(",\"cause\":", Some(&state.traps[index as usize].cause)),
        Kind::Fault(strike) => line.text(",\"fault\":", Some(&fault_text(strike.fault()))),
        Kind::Halt => line
            .text(",\"cause\":", event.payload.as_deref().and_then(|it| str::from_utf8(it).ok())),
        Kind::Log(level) => line
            .text(",\"level\":", level.map(|level| level.name()))
            .text(",\"text\":", log.map(|log| &*log.text))
            .text(",\"timestamp\":", log.and_then(|log| log.timestamp.as_deref())),
        Kind::Copy(pool, index) | Kind::Chain(pool, index) => line
            .text(",\"from_pool\":", Some(&state.pools[pool.index()].name))
            .number(",\"from_descriptor\":", Some(index)),
        Kind::Read(value, _) | Kind::Write(value, _) => {
            line.number(",\"value\":", Some(value)).accessor(state, state.accessor(event))
        }
        Kind::Finish(peer, code) => {
            line.number(",\"peer\":", Some(peer)).number(",\"value\":", Some(code))
        }
        kind => line.number(",\"peer\":", kind.peer()),
    };
    line.text(
        ",\"source\":",
        event.source.map(|id| state.sources[id.index()].to_string()).as_deref(),
    );
    line.raw("}\n");
}

struct Line<'a>(&'a mut Vec<u8>);

impl Line<'_> {
    fn accessor(&mut self, state: &State, accessor: Option<Accessor>) -> &mut Self {
        let Some(Accessor { context, atomic, .. }) = accessor else { return self };
        self.text(",\"context\":", context.map(|id| &*state.contexts[id.index()].name));
        self.raw(if atomic { ",\"atomic\":true" } else { ",\"atomic\":false" })
    }

    #[inline]
    fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    #[inline]
    fn number(&mut self, key: &str, value: Option<impl itoa::Integer>) -> &mut Self {
        match value {
            Some(value) => self.raw(key).raw(itoa::Buffer::new().format(value)),
            None => self,
        }
    }

    #[inline]
    fn hex(&mut self, key: &str, bytes: Option<impl AsRef<[u8]>>) -> &mut Self {
        let Some(bytes) = bytes else { return self };
        let start = self.raw(key).raw("\"").0.len();
        self.0.resize(start + 2 * bytes.as_ref().len(), 0);
        hex::encode_to_slice(bytes, &mut self.0[start..]).expect("two digits for each byte");
        self.raw("\"")
    }

    #[inline]
    fn text(&mut self, key: &str, value: Option<&str>) -> &mut Self {
        self.json(key, value, CompactFormatter)
    }

    #[inline]
    fn json(
        &mut self,
        key: &str,
        value: Option<impl Serialize>,
        style: impl Formatter,
    ) -> &mut Self {
        if let Some(value) = value {
            let mut to = serde_json::Serializer::with_formatter(&mut *self.raw(key).0, style);
            value.serialize(&mut to).expect("a vector takes any bytes");
        }
        self
    }
}

/// Escapes all but printable ASCII, since a message's characters may be ones that steer a terminal.
struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        text.encode_utf16().try_for_each(|unit| match unit {
            ..0x7f => to.write_all(&[unit as u8]),
            _ => write!(to, "\\u{unit:04x}"),
        })
    }
}
