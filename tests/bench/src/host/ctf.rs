//! The events of a recording in the Common Trace Format, for the peer to read.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use ipcscope_model::{Event, Kind};
use ipcscope_recording::Reader;
use ipcscope_trace::{Decoder, Trace};

const PRELUDE: &str = "/* CTF 1.8 */
typealias integer { size = 8; align = 8; } := u8;
typealias integer { size = 16; align = 8; } := u16;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = target; freq = 1000000000; };
stream { event.header := struct { u8 id; integer { size = 64; align = 8; map = clock.target.value; } timestamp; }; };
";

/// Each class has only the fields that its events need, and no payloads.
const CLASSES: [(&str, &[&str]); 5] = [
    ("put", &["channel", "descriptor", "len"]),
    ("get", &["channel"]),
    ("alloc", &["descriptor"]),
    ("free", &["descriptor"]),
    ("other", &[]),
];

/// Writes a stream for each core into `folder`, and gives the number of events.
pub fn convert(recording: &Path, folder: &Path) -> Result<u64> {
    let mut metadata = PRELUDE.to_owned();
    for (id, (name, fields)) in CLASSES.iter().enumerate() {
        let fields = fields.iter().fold(String::new(), |all, field| all + "u16 " + field + "; ");
        writeln!(
            metadata,
            "event {{ name = {name}; id = {id}; fields := struct {{ {fields}}}; }};"
        )?;
    }
    std::fs::create_dir(folder)?;
    std::fs::write(folder.join("metadata"), metadata)?;

    let mut reader = Reader::new(File::open(recording)?)?;
    let (mut decoder, mut trace) = (Decoder::new(reader.manifest()), Trace::new(reader.manifest()));
    let create = |core| File::create(folder.join(format!("core{core}"))).map(BufWriter::new);
    let mut streams = (0..reader.manifest().cores()).map(create).collect::<Result<Vec<_>, _>>()?;
    let mut written = Ok(());
    while let Some(round) = reader.next_round()? {
        trace.push(decoder.decode(round), |_, event| {
            if written.is_ok() {
                written = write(&mut streams[usize::from(event.core)], event);
            }
        });
    }
    written?;
    streams.iter_mut().try_for_each(Write::flush)?;
    Ok(trace.state().events())
}

fn write(stream: &mut impl Write, event: &Event) -> std::io::Result<()> {
    let channel = event.channel.map_or(0, |id| id.0 as u16);
    let (descriptor, len) = (event.descriptor.unwrap_or(0), event.len.unwrap_or(0) as u16);
    let (id, fields): (u8, &[u16]) = match event.kind {
        Kind::Put => (0, &[channel, descriptor, len]),
        Kind::Get => (1, &[channel]),
        Kind::Alloc => (2, &[descriptor]),
        Kind::Free => (3, &[descriptor]),
        _ => (4, &[]),
    };
    stream.write_all(&[id])?;
    stream.write_all(&event.time_ns.to_le_bytes())?;
    fields.iter().try_for_each(|field| stream.write_all(&field.to_le_bytes()))
}
