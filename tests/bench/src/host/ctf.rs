//! The events of a recording in the Common Trace Format, for the peer to read.
//!
//! The writer is that of `export --format ctf`. Its names and payloads would slow the peer down,
//! so the classes here are as lean as a tracer's own.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use ipcscope_export::{CtfWriter, Pending, Type};
use ipcscope_model::{Event, Kind};
use ipcscope_recording::Reader;
use ipcscope_trace::{Decoder, Trace};

/// Each class has only the fields that its events need. Its place here is its id.
const CLASSES: [(&str, &[&str]); 5] = [
    ("put", &["channel", "descriptor", "len"]),
    ("get", &["channel"]),
    ("alloc", &["descriptor"]),
    ("free", &["descriptor"]),
    ("other", &[]),
];

/// Writes a stream for each core into `folder`, and gives the number of events.
pub fn convert(recording: &Path, folder: &Path) -> Result<u64> {
    let mut ctf = CtfWriter::default();
    for (name, fields) in CLASSES {
        ctf.declare(name, fields.iter().map(|&field| (field, Type::U16)));
    }
    let mut reader = Reader::new(File::open(recording)?)?;
    let (mut decoder, mut trace) = (Decoder::new(reader.manifest()), Trace::new(reader.manifest()));
    while let Some(round) = reader.next_round()? {
        trace.push(decoder.decode(round), |_, event| write(&mut ctf, event));
    }
    trace.finish(&mut decoder, |_, event| write(&mut ctf, event));
    ctf.finish([].into_iter(), trace.state().now_ns);
    std::fs::create_dir(folder)?;
    for Pending { file, bytes } in ctf.pending() {
        File::create(folder.join(file))?.write_all(bytes)?;
    }
    Ok(trace.state().events())
}

fn write(ctf: &mut CtfWriter, event: &Event) {
    let channel = event.channel.map_or(0, |id| id.index() as u16).to_le_bytes();
    let descriptor = event.descriptor.unwrap_or(0).to_le_bytes();
    let len = (event.len.unwrap_or(0) as u16).to_le_bytes();
    let (class, fields): (_, &[_]) = match event.kind {
        Kind::Put => (0, &[channel, descriptor, len]),
        Kind::Get => (1, &[channel]),
        Kind::Alloc => (2, &[descriptor]),
        Kind::Free => (3, &[descriptor]),
        _ => (4, &[]),
    };
    ctf.event(Some(event.core), event.time_ns, class, fields.as_flattened());
}
