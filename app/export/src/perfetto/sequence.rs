//! The sequence of packets, and the names that it has interned.

use std::mem;

use foldhash::HashMap;
use ipcscope_model::{Place, SourceId};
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
    /// What there is of the next event.
    event: Vec<u8>,
    /// Kept for its memory.
    text: Vec<u8>,
}

impl Default for Sequence {
    fn default() -> Self {
        let (out, tables, sources, event, text) = Default::default();
        let mut sequence = Self { out, tables, sources, event, text };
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

/// The keys are the first in their table.
const fn iid(key: Key) -> u64 {
    key as u64 + 1
}

impl Sequence {
    pub fn describe(&mut self, track: TrackDescriptor) {
        self.send(TracePacket { track_descriptor: Some(track.into()), ..packet() });
    }

    /// Writes `event`, with the arguments that have been gathered.
    #[inline(always)]
    pub fn event(&mut self, time_ns: u64, event: TrackEvent) {
        event.encode_raw(&mut self.event);
        let track_event = mem::take(&mut self.event);
        self.event = self.send(TracePacket { timestamp: Some(time_ns), track_event, ..packet() });
        self.event.clear();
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
        trace.encode_raw(&mut self.out.bytes);
        trace.packet.track_event
    }

    #[inline(always)]
    fn argue(&mut self, name_iid: u64, value: DebugAnnotation) -> Option<Vec<u8>> {
        let argument = Argument { debug_annotation: DebugAnnotation { name_iid, ..value } };
        argument.encode_raw(&mut self.event);
        argument.debug_annotation.string_value
    }

    #[inline(always)]
    fn interned(&mut self, key: Key, value: u64) {
        self.argue(
            iid(key),
            DebugAnnotation { string_value_iid: Some(value), ..Default::default() },
        );
    }

    /// Adds text that may never come again, which interning would keep for good.
    fn written(&mut self, key: u64, write: impl FnOnce(&mut Vec<u8>) -> &mut Vec<u8>) {
        self.text.clear();
        let string_value = Some(mem::take(write(&mut self.text)));
        let text = self.argue(key, DebugAnnotation { string_value, ..Default::default() });
        self.text = text.unwrap_or_default();
    }
}

impl Visitor for Sequence {
    #[inline(always)]
    fn number(&mut self, key: Key, number: impl Into<i128>) {
        let int_value = Some(number.into() as i64);
        self.argue(iid(key), DebugAnnotation { int_value, ..Default::default() });
    }

    #[inline(always)]
    fn flag(&mut self, key: Key, flag: bool) {
        self.argue(iid(key), DebugAnnotation { bool_value: Some(flag), ..Default::default() });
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
        if self.sources.get(id.index()).is_none_or(|&iid| iid == 0) {
            self.sources.resize(self.sources.len().max(id.index() + 1), 0);
            self.sources[id.index()] = self.intern(Table::Values, &place.to_string());
        }
        self.interned(Key::Source, self.sources[id.index()]);
    }
}
