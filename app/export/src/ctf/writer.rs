//! Streams of packets, for events of any classes.

use std::mem;

use super::metadata::{self, LAYOUT, METADATA, SIGNATURE};
use crate::fields::Type;
use crate::{Pending, text::Append};

const MAGIC: [u8; 4] = 0xc1fc_1fc1_u32.to_le_bytes();

/// The size of a packet's header and context.
const PREAMBLE_BYTES: usize = 4 + 1 + 5 * 8 + 2;

/// A packet is closed once it has this much. Readers seek by packets.
const PACKET_BYTES: usize = 256 << 10;

/// The `cpu_id` of events that have no core, which is no core's id.
const NO_CORE: u16 = 256;
const NO_CORE_FILE: &str = "shared";
const CORE_FILE: &str = "core";

/// Whether a file with this name, which starts with these bytes, is part of an export.
pub fn is_ctf_file(name: &str, start: &[u8]) -> bool {
    let is_core = name.strip_prefix(CORE_FILE).is_some_and(|id| id.parse::<u8>().is_ok());
    match name {
        METADATA => start.starts_with(SIGNATURE.as_bytes()),
        _ => (is_core || name == NO_CORE_FILE) && start.starts_with(&MAGIC),
    }
}

/// The files of a CTF trace.
pub struct CtfWriter {
    metadata: Pending,
    classes: u16,
    streams: Vec<Stream>,
}

impl Default for CtfWriter {
    fn default() -> Self {
        let metadata =
            Pending { file: METADATA.into(), bytes: [SIGNATURE, LAYOUT].concat().into() };
        Self { metadata, classes: 0, streams: Vec::new() }
    }
}

impl CtfWriter {
    /// Adds a class of events, and gives its id.
    pub fn declare<'a>(
        &mut self,
        name: &str,
        fields: impl Iterator<Item = (&'a str, Type)>,
    ) -> u16 {
        self.metadata.bytes.raw(&metadata::class(self.classes, name, fields));
        self.classes += 1;
        self.classes - 1
    }

    /// Adds an event of the core with this id. `fields` are packed and little-endian.
    #[inline]
    pub fn event(&mut self, core: Option<u8>, time_ns: u64, class: u16, fields: &[u8]) {
        let stream = self.stream(core);
        if stream.is_losing || stream.events.len() >= PACKET_BYTES {
            stream.close_packet(time_ns);
        }
        stream.events.extend_from_slice(&class.to_le_bytes());
        stream.events.extend_from_slice(&time_ns.to_le_bytes());
        stream.events.extend_from_slice(fields);
    }

    /// Says that events of a core are missing from now until its next one, or [`Self::end_loss`].
    ///
    /// Readers place a loss between the ends of two packets, so it gets an empty packet of its own.
    pub(super) fn lose(&mut self, core: u8, time_ns: u64, events: u32) {
        let stream = self.stream(Some(core));
        stream.close_packet(time_ns);
        (stream.discarded, stream.is_losing) = (stream.discarded + u64::from(events), true);
    }

    /// Says that no more of a core's events are missing.
    pub(super) fn end_loss(&mut self, core: u8, time_ns: u64) {
        let stream = self.stream(Some(core));
        if stream.is_losing {
            stream.close_packet(time_ns);
        }
    }

    /// Ends every stream. Each of `cores` gets one, since readers refuse a trace that has none.
    pub fn finish(&mut self, cores: impl Iterator<Item = u8>, time_ns: u64) {
        cores.for_each(|core| _ = self.stream(Some(core)));
        self.streams.iter_mut().for_each(|stream| stream.close_packet(time_ns));
    }

    /// As [`Format::pending`](crate::Format::pending).
    pub fn pending(&mut self) -> impl Iterator<Item = &mut Pending> {
        let streams = self.streams.iter_mut().map(|stream| &mut stream.out);
        [&mut self.metadata].into_iter().chain(streams)
    }

    #[inline]
    fn stream(&mut self, core: Option<u8>) -> &mut Stream {
        let cpu_id = core.map_or(NO_CORE, u16::from);
        match self.streams.iter().position(|stream| stream.cpu_id == cpu_id) {
            Some(place) => &mut self.streams[place],
            None => {
                let file = core.map_or(NO_CORE_FILE.into(), |id| format!("{CORE_FILE}{id}"));
                let out = Pending { file, bytes: Vec::new() };
                self.streams.push_mut(Stream { out, cpu_id, ..Stream::default() })
            }
        }
    }
}

#[derive(Default)]
struct Stream {
    out: Pending,
    cpu_id: u16,
    /// Those of the open packet.
    events: Vec<u8>,
    begin_ns: u64,
    /// Since the start of the stream.
    discarded: u64,
    /// Whether the open packet stands for a gap.
    is_losing: bool,
}

impl Stream {
    #[cold]
    fn close_packet(&mut self, end_ns: u64) {
        let (out, begin_ns) = (&mut self.out.bytes, mem::replace(&mut self.begin_ns, end_ns));
        let bits = 8 * (PREAMBLE_BYTES + self.events.len()) as u64;
        out.extend(MAGIC);
        out.push(0);
        out.extend([begin_ns, end_ns, bits, bits, self.discarded].map(u64::to_le_bytes).concat());
        out.extend(self.cpu_id.to_le_bytes());
        out.append(&mut self.events);
        self.is_losing = false;
    }
}
