//! The Common Trace Format, version 1.8: a folder with a stream for each core.

mod metadata;
mod writer;

use foldhash::HashMap;
use ipcscope_model::{Event, Kind, Place, SourceId, printable};
use ipcscope_trace::{Finding, State};
use ipcscope_values::Value;

use crate::fields::{Key, Type, Visitor, core_id, visit};
use crate::gaps::GapEnds;
use crate::text::Append;
use crate::{Format, Pending};
pub use metadata::METADATA;
pub use writer::{CtfWriter, is_ctf_file};

/// Every field of every event, as CTF.
#[derive(Default)]
pub struct Ctf {
    writer: CtfWriter,
    /// CTF has no optional fields, so a kind has a class for each set of keys that it comes with.
    classes: HashMap<(&'static str, u32), u16>,
    fields: Fields,
    gap_ends: GapEnds,
}

impl Format for Ctf {
    fn write(&mut self, state: &State, event: &Event) {
        self.end_losses(state);
        self.fields.bytes.clear();
        self.fields.keys = 0;
        visit(state, event, &mut self.fields);
        let (name, keys) = (event.kind.name(), self.fields.keys);
        let class = *self.classes.entry((name, keys)).or_insert_with(|| {
            let present = Key::ALL.iter().filter(|&&key| keys & bit(key) != 0);
            self.writer.declare(name, present.map(|key| (key.name(), key.ty())))
        });
        self.writer.event(core_id(state, event), event.time_ns, class, &self.fields.bytes);
        self.count_loss(state, event);
    }

    fn pass_over(&mut self, state: &State, event: &Event) {
        self.end_losses(state);
        self.count_loss(state, event);
    }

    fn finish(&mut self, state: &State, _: &[&Finding]) {
        self.end_losses(state);
        self.writer.finish(state.cores.iter().map(|core| core.id), state.now_ns);
    }

    fn pending(&mut self) -> impl Iterator<Item = &mut Pending> {
        self.writer.pending()
    }
}

impl Ctf {
    #[inline]
    fn end_losses(&mut self, state: &State) {
        for gap in self.gap_ends.take(state) {
            self.writer.end_loss(state.cores[gap.core].id, gap.until_ns);
        }
    }

    fn count_loss(&mut self, state: &State, event: &Event) {
        if let Kind::Gap(lost) = event.kind {
            self.writer.lose(state.cores[usize::from(event.core)].id, event.time_ns, lost);
        }
    }
}

const fn bit(key: Key) -> u32 {
    const { assert!(Key::ALL.len() <= u32::BITS as usize) };
    1 << key as u32
}

/// One event's fields.
#[derive(Default)]
struct Fields {
    bytes: Vec<u8>,
    keys: u32,
}

impl Fields {
    #[inline(always)]
    fn add(&mut self, key: Key) -> &mut Vec<u8> {
        self.keys |= bit(key);
        &mut self.bytes
    }
}

impl Visitor for Fields {
    #[inline(always)]
    fn number(&mut self, key: Key, number: impl Into<i128>) {
        let size = match key.ty() {
            Type::U8 => 1,
            Type::U16 => 2,
            Type::U32 => 4,
            _ => 8,
        };
        self.add(key).extend_from_slice(&number.into().to_le_bytes()[..size]);
    }

    #[inline(always)]
    fn flag(&mut self, key: Key, flag: bool) {
        self.number(key, u8::from(flag));
    }

    #[inline(always)]
    fn text(&mut self, key: Key, text: &str) {
        open_string(self.add(key), text).push(0);
    }

    #[inline(always)]
    fn bytes(&mut self, key: Key, bytes: &[u8]) {
        self.add(key).extend_from_slice(&(bytes.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn decoded(&mut self, value: Value<'_>) {
        self.add(Key::Decoded).value(value).push(0);
    }

    #[inline(always)]
    fn source(&mut self, _: SourceId, place: &Place) {
        open_string(self.add(Key::Source), &place.file).raw(":").decimal(place.line).push(0);
    }
}

/// Appends a string but for the zero that ends it. Another zero would shift all that follows.
fn open_string<'a>(out: &'a mut Vec<u8>, text: &str) -> &'a mut Vec<u8> {
    if text.contains('\0') { out.raw(&printable(text)) } else { out.raw(text) }
}
