//! The sequence of packets, and the names that it has interned.

use std::mem;

use foldhash::HashMap;
use ipcscope_model::{Place, SourceId, slot};
use ipcscope_values::Value;
use prost::Message;

use super::protos::{
    Argument, DebugAnnotation, Interned, InternedData, SEQ_INCREMENTAL_STATE_CLEARED,
    SEQ_NEEDS_INCREMENTAL_STATE, Trace, TracePacket, TrackDescriptor, TrackEvent,
};
use crate::Pending;
use crate::fields::{Key, Visitor};
use crate::text::Append;

/// Any but 1, which is that of Perfetto's own service.
const SEQUENCE_ID: u32 = 2;

/// Arguments with a number below this are encoded once: lengths, descriptors, flags and names' ids.
const MAX_KEPT: u64 = 4096;

/// What can be interned. Each has ids of its own.
#[derive(Clone, Copy)]
pub enum Table {
    Categories,
    Names,
    Keys,
    Values,
}

/// As a [`Visitor`], it gathers the arguments of the next event.
pub struct Sequence {
    pub out: Pending,
    tables: [HashMap<String, u64>; 4],
    /// By [`SourceId`]. 0 is no id.
    sources: Vec<u64>,
    /// Encoded arguments, by key and then by number. Those not yet seen are empty.
    kept: [Vec<Vec<u8>>; Key::ALL.len()],
    /// What there is of the next event.
    event: Vec<u8>,
    /// Kept for its memory.
    text: Vec<u8>,
}

impl Default for Sequence {
    fn default() -> Self {
        let (out, tables, sources, kept, event, text) = Default::default();
        let mut sequence = Self { out, tables, sources, kept, event, text };
        sequence.send(TracePacket { sequence_flags: SEQ_INCREMENTAL_STATE_CLEARED, ..packet() });
        Key::ALL.iter().for_each(|key| _ = sequence.intern(Table::Keys, key.name()));
        sequence
    }
}

#[inline(always)]
fn packet() -> TracePacket {
    TracePacket {
        trusted_packet_sequence_id: SEQUENCE_ID,
        sequence_flags: SEQ_NEEDS_INCREMENTAL_STATE,
        ..TracePacket::default()
    }
}

/// prost writes to a slice twice as fast as to a vector.
#[inline(always)]
fn append(out: &mut Vec<u8>, message: &impl Message) {
    let start = out.len();
    out.resize(start + message.encoded_len(), 0);
    message.encode_raw(&mut &mut out[start..]);
}

/// Appends an argument, and gives back its text, for its memory.
#[inline(always)]
fn argue(out: &mut Vec<u8>, name_iid: u64, value: DebugAnnotation) -> Option<Vec<u8>> {
    let argument = Argument { debug_annotation: DebugAnnotation { name_iid, ..value } };
    append(out, &argument);
    argument.debug_annotation.string_value
}

/// The keys are the first in their table.
const fn iid(key: Key) -> u64 {
    key as u64 + 1
}

impl Sequence {
    pub fn describe(&mut self, track: TrackDescriptor) {
        self.send(TracePacket { track_descriptor: Some(track.into()), ..packet() });
    }

    /// Writes `event`, with the parts and arguments that have been gathered.
    #[inline(always)]
    pub fn event(&mut self, time_ns: u64, event: TrackEvent) {
        append(&mut self.event, &event);
        let track_event = mem::take(&mut self.event);
        self.event = self.send(TracePacket { timestamp: Some(time_ns), track_event, ..packet() });
        self.event.clear();
    }

    /// Adds a part of a [`TrackEvent`] that is already encoded.
    #[inline(always)]
    pub fn join(&mut self, part: &[u8]) {
        self.event.extend_from_slice(part);
    }

    /// Adds an argument that is not one of an event's fields.
    pub fn note(&mut self, key: &str, text: &str) {
        let key = self.intern(Table::Keys, key);
        self.written(key, |to| to.raw(text));
    }

    #[inline]
    pub fn intern(&mut self, table: Table, text: &str) -> u64 {
        self.tables[table as usize].get(text).copied().unwrap_or_else(|| self.define(table, text))
    }

    #[cold]
    fn define(&mut self, table: Table, text: &str) -> u64 {
        let known = &mut self.tables[table as usize];
        let iid = known.len() as u64 + 1;
        known.insert(text.into(), iid);
        let mut data = Box::<InternedData>::default();
        let list = match table {
            Table::Categories => &mut data.event_categories,
            Table::Names => &mut data.event_names,
            Table::Keys => &mut data.debug_annotation_names,
            Table::Values => &mut data.debug_annotation_string_values,
        };
        list.push(Interned { iid, text: text.into() });
        self.send(TracePacket { interned_data: Some(data), ..packet() });
        iid
    }

    /// Gives back the packet's event, for its memory.
    #[inline(always)]
    fn send(&mut self, packet: TracePacket) -> Vec<u8> {
        let trace = Trace { packet };
        append(&mut self.out.bytes, &trace);
        trace.packet.track_event
    }

    /// Adds an argument whose `value` follows from its key and `number`.
    #[inline(always)]
    fn numbered(&mut self, key: Key, number: u64, value: impl FnOnce() -> DebugAnnotation) {
        if number >= MAX_KEPT {
            argue(&mut self.event, iid(key), value());
            return;
        }
        match self.kept[key as usize].get(number as usize) {
            Some(kept) if !kept.is_empty() => self.event.extend_from_slice(kept),
            _ => self.keep(key, number as usize, value()),
        }
    }

    #[cold]
    fn keep(&mut self, key: Key, number: usize, value: DebugAnnotation) {
        let kept = slot(&mut self.kept[key as usize], number);
        argue(kept, iid(key), value);
        self.event.extend_from_slice(kept);
    }

    #[inline(always)]
    fn interned(&mut self, key: Key, value: u64) {
        let string_value_iid = Some(value);
        self.numbered(key, value, || DebugAnnotation { string_value_iid, ..Default::default() });
    }

    /// Adds text that may never come again, which interning would keep for good.
    fn written(&mut self, key: u64, write: impl FnOnce(&mut Vec<u8>) -> &mut Vec<u8>) {
        self.text.clear();
        let string_value = Some(mem::take(write(&mut self.text)));
        let text =
            argue(&mut self.event, key, DebugAnnotation { string_value, ..Default::default() });
        self.text = text.unwrap_or_default();
    }
}

impl Visitor for Sequence {
    #[inline(always)]
    fn number(&mut self, key: Key, number: impl Into<i128>) {
        let number = number.into() as i64;
        let value = || DebugAnnotation { int_value: Some(number), ..Default::default() };
        self.numbered(key, number.cast_unsigned(), value);
    }

    #[inline(always)]
    fn flag(&mut self, key: Key, flag: bool) {
        let value = || DebugAnnotation { bool_value: Some(flag), ..Default::default() };
        self.numbered(key, flag.into(), value);
    }

    #[inline(always)]
    fn text(&mut self, key: Key, text: &str) {
        if let Key::Cause | Key::Fault | Key::Text | Key::Timestamp = key {
            return self.written(iid(key), |to| to.raw(text));
        }
        let value = self.intern(Table::Values, text);
        self.interned(key, value);
    }

    fn bytes(&mut self, key: Key, bytes: &[u8]) {
        self.written(iid(key), |to| to.hex(bytes));
    }

    fn decoded(&mut self, value: Value<'_>) {
        self.written(iid(Key::Decoded), |to| to.value(value));
    }

    fn source(&mut self, id: SourceId, place: &Place) {
        if *slot(&mut self.sources, id.index()) == 0 {
            self.sources[id.index()] = self.intern(Table::Values, &place.to_string());
        }
        self.interned(Key::Source, self.sources[id.index()]);
    }
}

#[cfg(test)]
mod tests {
    use ipcscope_model::types::{Layout, Shape, Type};

    use super::*;

    #[test]
    fn a_payload_that_would_steer_a_terminal_is_written_as_ascii() {
        let (name, shape) = ("char".into(), Shape::Char);
        let layout = Layout { name, size: 4, is_c: false, may_be_unset: false, shape };
        let (ty, bytes) = (Type::new(layout).unwrap(), u32::from('\u{202e}').to_le_bytes());
        let mut sequence = Sequence::default();
        sequence.bytes(Key::Payload, b"\x1b[2J");
        assert!(sequence.event.ends_with(b"1b5b324a"));
        sequence.decoded(Value::new(&ty, &bytes));
        assert!(sequence.event.ends_with(br#""\u202e""#));
    }
}
