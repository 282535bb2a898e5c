//! What an event's message says: a value of its type, or else hex.

use ipcscope_model::{ChannelId, Event, Kind, Stage};
use ipcscope_trace::{State, Waiting};
use ipcscope_values::Value;

use crate::words;

/// Whether it sends a message, an ask or a call.
pub fn is_sending(event: &Event) -> bool {
    matches!(event.kind, Kind::Put | Kind::Call(Stage::Ask | Stage::Send, _))
}

/// The put of a message that waits in `queue`, or in one of the channels that it carries.
pub fn put_of(state: &State, queue: ChannelId, waiting: &Waiting) -> Event {
    let carried = ChannelId::all().zip(&state.channels).find(|(_, channel)| {
        channel.carrier == Some(queue)
            && channel.waiting().iter().any(|it| it.message == waiting.message)
    });
    Event {
        channel: Some(carried.map_or(queue, |(id, _)| id)),
        message: Some(waiting.message),
        len: waiting.len,
        payload: waiting.payload.clone(),
        ..Event::new(waiting.since_ns, waiting.writer, Kind::Put)
    }
}

/// The words of a log line or a halt, which have those in place of a message.
pub fn text(event: &Event) -> Option<&str> {
    let bytes = event.payload.as_ref().filter(|_| matches!(event.kind, Kind::Log(_) | Kind::Halt));
    str::from_utf8(bytes?).ok()
}

/// As much of it as a line of `width` has room for.
pub fn line(state: &State, event: &Event, width: usize) -> Option<String> {
    let Some(value) = state.payload_value(event) else {
        let bytes = event.payload.as_deref()?;
        return Some(words::hex(&bytes[..bytes.len().min(width / 3 + 2)]));
    };
    Some(brief(value, width))
}

/// Where not all of `value` fits, its type's name and the spaces in its braces give way to fields.
fn brief(value: Value, width: usize) -> String {
    let line = value.line(width);
    if !line.contains('…') {
        return line;
    }
    let name = value.ty().to_string();
    let shortened = ["::", " "].into_iter().find_map(|joint| {
        let line = value.line(width + name.len() + joint.len() + 2);
        let inner = line.strip_prefix(&name)?.strip_prefix(joint)?.strip_suffix(" }")?;
        Some(inner.replacen("{ ", "{", 1) + "}")
    });
    shortened.unwrap_or(line)
}

/// Why its bytes are not shown as a value.
pub fn why_hex(state: &State, event: &Event) -> String {
    let Some(id) = event.channel else { return "it has no known type of this length".into() };
    match (state.why_untyped(id), state.channel_type(id), event.len) {
        (Some(why), ..) => why.into(),
        (_, None, _) => "no type is known for its channel".into(),
        (_, Some(ty), Some(len)) if len != ty.size => {
            format!("it has {len} bytes, and `{ty}` has {}", ty.size)
        }
        (_, Some(ty), _) => format!("it is not known to be a `{ty}`"),
    }
}

/// How much of it is missing, if any is.
pub fn shortfall(event: &Event) -> Option<String> {
    let captured = event.payload.as_ref().map_or(0, |bytes| bytes.len());
    let len = event.len.filter(|&len| len as usize > captured)?;
    Some(format!("{captured} of its {} were captured", words::counted(len.into(), "byte")))
}
