//! Recordings, and types for their channels.

use std::fs::File;
use std::sync::LazyLock;

use ipcscope_model::types::{Bits, Declared, Field, Layout, Shape, Tag, Type, Variant};
use ipcscope_model::{ChannelId, Event, Kind, Note};
use ipcscope_query::Filter;
use ipcscope_recording::Reader;
use ipcscope_trace::{Decoder, State, Trace};

/// Plays a recording, with `types` given to its channels, and gives its last state.
pub fn play(name: &str, types: Vec<(String, Type)>, sink: impl FnMut(&State, &Event)) -> State {
    play_noted(name, Note::Types(Declared { channels: types, ..Declared::default() }), sink)
}

/// The same, with any note in its first round.
pub fn play_noted(name: &str, note: Note, mut sink: impl FnMut(&State, &Event)) -> State {
    let path = format!("{}/../../tests/recordings/v1/{name}.mcap", env!("CARGO_MANIFEST_DIR"));
    let mut reader = Reader::new(File::open(path).unwrap()).unwrap();
    let (mut decoder, mut trace) = (Decoder::new(reader.manifest()), Trace::new(reader.manifest()));
    let mut note = Some(note);
    while let Some(mut round) = reader.next_round().unwrap() {
        round.cores[0].notes.extend(note.take());
        trace.push(decoder.decode(round), &mut sink);
    }
    trace.finish(&mut decoder, &mut sink);
    trace.state().clone()
}

/// The end of the pipeline. `control` and `audio` have the types below, and `echo` has none.
pub static STATE: LazyLock<State> = LazyLock::new(|| play("pipeline", types(), |_, _| {}));

pub fn types() -> Vec<(String, Type)> {
    vec![("control".into(), control()), ("audio".into(), report())]
}

pub fn filter(text: &str) -> Filter {
    text.parse().unwrap_or_else(|error: ipcscope_query::Error| panic!("{}", error.drawn()))
}

pub fn channel(name: &str) -> ChannelId {
    ChannelId::at(STATE.channels.iter().position(|channel| channel.name == name).unwrap())
}

/// A put of `message`, of which the first `captured` bytes are known.
pub fn put(name: &str, message: &[u8], captured: usize) -> Event {
    Event {
        channel: Some(channel(name)),
        len: Some(message.len() as u32),
        payload: (captured != 0).then(|| message[..captured].into()),
        ..Event::new(0, 0, Kind::Put)
    }
}

fn ty(name: &str, size: u32, shape: Shape) -> Type {
    Type::new(Layout { name: name.into(), size, is_c: name == "Mode", may_be_unset: false, shape })
        .unwrap()
}

fn field(name: &str, offset: u32, ty: Type) -> Field {
    Field { name: name.into(), offset, bits: None, overlaid: false, ty }
}

fn variant(name: &str, tag: Option<u128>, fields: Vec<Field>) -> Variant {
    Variant { name: name.into(), tag, fields }
}

fn byte() -> Type {
    ty("u8", 1, Shape::Unsigned)
}

fn control() -> Type {
    let variants = vec![
        variant("SetGain", Some(0), vec![field("db", 1, ty("i8", 1, Shape::Signed))]),
        variant("SetFilter", Some(1), vec![field("stages", 1, byte())]),
        variant("Mute", Some(2), vec![]),
    ];
    ty("Control", 2, Shape::Variants { tag: Some(Tag { offset: 0, size: 1 }), variants })
}

/// 20 bytes, with a part of every sort.
fn report() -> Type {
    let array =
        |name, item: Type, len| ty(name, item.size * len, Shape::Array { item, len: Some(len) });
    let names = [("Off", 0xff), ("Slow", 0), ("Fast", 1), ("Idle", 0xff)];
    let names = names.map(|(name, bits)| (name.into(), bits)).into();
    let some = vec![field("0", 0, ty("NonZero<u8>", 1, Shape::NonZero { signed: false }))];
    let variants = vec![variant("None", Some(0), vec![]), variant("Some", None, some)];
    let option = Shape::Variants { tag: Some(Tag { offset: 0, size: 1 }), variants };
    let fields = vec![
        field("id", 0, ty("u32", 4, Shape::Unsigned)),
        field("ratio", 4, ty("f32", 4, Shape::Float)),
        field("samples", 8, array("[i16; 2]", ty("i16", 2, Shape::Signed), 2)),
        field("label", 12, array("[u8; 4]", byte(), 4)),
        field("urgent", 16, ty("bool", 1, Shape::Bool)),
        field("mode", 17, ty("Mode", 1, Shape::Enum { signed: true, names })),
        field("retry", 18, ty("Option<NonZero<u8>>", 1, option)),
        Field { bits: Some(Bits { shift: 2, width: 3 }), ..field("lane", 19, byte()) },
    ];
    ty("Report", 20, Shape::Struct(fields))
}
