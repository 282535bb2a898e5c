//! What an event's fields are. Every format is a [`Visitor`] of them.

use ipcscope_model::setting::fault_text;
use ipcscope_model::{Event, Kind, Place, SourceId, refusal_text, role_text};
use ipcscope_trace::{Accessor, State};
use ipcscope_values::Value;

macro_rules! keys {
    ($($key:ident $name:literal $ty:ident,)*) => {
        /// The fields, in the order that they are visited.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Key { $($key,)* }

        impl Key {
            pub const ALL: &[Self] = &[$(Self::$key,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$key => $name,)* }
            }

            pub const fn ty(self) -> Type {
                match self { $(Self::$key => Type::$ty,)* }
            }

            /// What leads up to it in a JSON object.
            pub const fn json(self) -> &'static str {
                match self { $(Self::$key => concat!(",\"", $name, "\":"),)* }
            }
        }
    };
}

keys! {
    Channel "channel" Text,
    Role "role" Text,
    Message "message" U64,
    Len "len" U32,
    Payload "payload" Bytes,
    Decoded "decoded" Text,
    Checksum "checksum" Bytes,
    Pool "pool" Text,
    Descriptor "descriptor" U16,
    Name "name" Text,
    Latency "latency_ns" U64,
    Uncertainty "uncertainty_ns" U32,
    Injected "injected" U8,
    Lost "lost" U32,
    Peer "peer" U8,
    Value "value" I64,
    Context "context" Text,
    Atomic "atomic" U8,
    Cause "cause" Text,
    Fault "fault" Text,
    Level "level" Text,
    Text "text" Text,
    Timestamp "timestamp" Text,
    FromPool "from_pool" Text,
    FromDescriptor "from_descriptor" U16,
    Source "source" Text,
}

/// What holds a field, in a format that declares its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Type {
    U8,
    U16,
    U32,
    U64,
    I64,
    Text,
    Bytes,
}

/// Takes the fields that an event has. Keys are constants, so what depends on them costs nothing.
pub trait Visitor {
    fn number(&mut self, key: Key, number: impl itoa::Integer + Into<i128>);
    fn flag(&mut self, key: Key, flag: bool);
    fn text(&mut self, key: Key, text: &str);
    fn bytes(&mut self, key: Key, bytes: &[u8]);
    fn decoded(&mut self, value: Value<'_>);
    fn source(&mut self, id: SourceId, place: &Place);
}

/// The id of the event's core. A log line has none if several cores run its image.
#[inline]
pub fn core_id(state: &State, event: &Event) -> Option<u8> {
    let is_shared = matches!(event.kind, Kind::Log(_))
        && state.console.latest_log().is_some_and(|log| log.is_shared);
    (!is_shared).then(|| state.cores[usize::from(event.core)].id)
}

/// Gives `to` all that follows the event's time, core and kind.
#[inline(always)]
pub fn visit(state: &State, event: &Event, to: &mut impl Visitor) {
    // A macro, since a closure that is not inlined would make its key a variable.
    macro_rules! give {
        ($sort:ident, $key:ident, $value:expr) => {
            if let Some(value) = $value {
                to.$sort(Key::$key, value);
            }
        };
    }
    let is_text = matches!(event.kind, Kind::Log(_) | Kind::Halt);
    give!(text, Channel, event.channel.map(|id| &state.channels[id.index()].name));
    give!(text, Role, event.role.map(role_text));
    give!(number, Message, event.message.map(u64::from));
    give!(number, Len, event.len);
    give!(bytes, Payload, event.payload.as_deref().filter(|_| !is_text));
    if let Some(value) = state.payload_value(event) {
        to.decoded(value);
    }
    give!(bytes, Checksum, &event.checksum.map(|sum| sum.value.to_be_bytes()));
    give!(text, Pool, event.pool.map(|id| &state.pools[id.index()].name));
    give!(number, Descriptor, event.descriptor);
    give!(text, Name, event.context.map(|id| &state.contexts[id.index()].name));
    if let Some(latency) = event.latency {
        to.number(Key::Latency, latency.ns);
        give!(number, Uncertainty, Some(latency.uncertainty_ns).filter(|&ns| ns != 0));
    }
    if event.injected || matches!(event.kind, Kind::Put | Kind::Get) {
        to.flag(Key::Injected, event.injected);
    }
    match event.kind {
        Kind::Gap(lost) => to.number(Key::Lost, lost),
        Kind::Mark(value) | Kind::Pause(value) => to.number(Key::Value, value),
        Kind::Refuse(why) => to.text(Key::Cause, refusal_text(why)),
        Kind::Trap(number) => to.text(Key::Cause, state.trap(number).map_or("", |it| &it.cause)),
        Kind::Fault(strike) => to.text(Key::Fault, &fault_text(strike.fault())),
        Kind::Halt => {
            give!(text, Cause, event.payload.as_deref().and_then(|it| str::from_utf8(it).ok()));
        }
        Kind::Log(level) => {
            let log = state.console.latest_log();
            give!(text, Level, level.map(|level| level.name()));
            give!(text, Text, log.map(|log| &*log.text));
            give!(text, Timestamp, log.and_then(|log| log.timestamp.as_deref()));
        }
        Kind::Copy(pool, index) | Kind::Chain(pool, index) => {
            to.text(Key::FromPool, &state.pools[pool.index()].name);
            to.number(Key::FromDescriptor, index);
        }
        Kind::Read(value, _) | Kind::Write(value, _) => {
            to.number(Key::Value, value);
            if let Some(Accessor { context, atomic, .. }) = state.accessor(event) {
                give!(text, Context, context.map(|id| &state.contexts[id.index()].name));
                to.flag(Key::Atomic, atomic);
            }
        }
        Kind::Finish(peer, code) => {
            to.number(Key::Peer, peer);
            to.number(Key::Value, code);
        }
        kind => give!(number, Peer, kind.peer()),
    }
    if let Some(id) = event.source {
        to.source(id, &state.sources[id.index()]);
    }
}
