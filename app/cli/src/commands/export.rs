//! `ipcscope export`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ipcscope_export::{TRUNCATED, write_jsonl};

use crate::output::{Destination, emit, tell};
use crate::playback::Recording;

/// Output is written in pieces of about this size.
const BUFFER_BYTES: usize = 256 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// The recording
    file: PathBuf,

    /// What to write
    #[arg(long)]
    format: Format,

    /// Where to write it, instead of standard output
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One JSON object for each event
    Jsonl,
}

pub fn run(args: Args) -> Result<()> {
    let inputs = [args.file.clone()];
    let destination = args
        .output
        .filter(|path| path.as_os_str() != "-")
        .map(|path| Destination::check(&path, args.force, &inputs))
        .transpose()?;
    let mut recording = Recording::open(&args.file)?;
    let mut file = destination.map(|to| to.create().map(|file| (file, to))).transpose()?;
    let mut write = |buffer: &mut Vec<u8>| {
        let written = match &mut file {
            Some((file, to)) => file.write_all(buffer).with_context(|| to.failure()),
            None => emit(&buffer),
        };
        buffer.clear();
        written
    };
    let sink = match args.format {
        Format::Jsonl => write_jsonl,
    };
    let mut buffer = Vec::new();
    recording.analyse(&mut buffer, sink, |buffer| {
        if buffer.len() < BUFFER_BYTES { Ok(()) } else { write(buffer) }
    })?;
    write(&mut buffer)?;
    if recording.is_truncated() {
        tell(TRUNCATED);
    }
    Ok(())
}
