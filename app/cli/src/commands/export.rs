//! `ipcscope export`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ipcscope_export::{TRUNCATED, write_jsonl};
use ipcscope_model::Event;
use ipcscope_query::Sieve;
use ipcscope_trace::State;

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

    /// Write only the events that match, such as 'get and latency > 200us'
    #[arg(long, value_name = "EXPR")]
    filter: Option<String>,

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
    let sieve = args.filter.map(|text| text.parse().map(Sieve::new)).transpose()?;
    let inputs = [args.file.clone()];
    let destination = args
        .output
        .filter(|path| path.as_os_str() != "-")
        .map(|path| Destination::check(&path, args.force, &inputs))
        .transpose()?;
    let mut recording = Recording::open(&args.file)?;
    let mut output = Output { destination, file: None };
    let sink = match args.format {
        Format::Jsonl => write_jsonl,
    };
    let mut buffer = Vec::new();
    match sieve {
        None => _ = recording.analyse(&mut buffer, sink, |buffer| output.spill(buffer))?,
        Some(sieve) => buffer = sift(&mut recording, sieve, sink, &mut output)?,
    }
    output.write(&mut buffer)?;
    if recording.is_truncated() {
        tell(TRUNCATED);
    }
    Ok(())
}

/// Exports what passes `sieve`, and gives the end of that, which is still to be written.
fn sift(
    recording: &mut Recording,
    sieve: Sieve,
    sink: impl Fn(&mut Vec<u8>, &State, &Event),
    output: &mut Output,
) -> Result<Vec<u8>> {
    let mut work = (sieve, Vec::new());
    let analysed = recording.analyse(
        &mut work,
        |(sieve, buffer), state, event| {
            if sieve.passes(state, event) {
                sink(buffer, state, event);
            }
        },
        |(sieve, buffer)| {
            sieve.check()?;
            output.spill(buffer)
        },
    );
    let (sieve, rest) = work;
    let checked = analysed.and_then(|trace| {
        sieve.filter.check(trace.state())?;
        Ok(sieve.doubts(trace.state()))
    });
    if checked.as_ref().is_err_and(|error| error.is::<ipcscope_query::Error>()) {
        output.discard();
    }
    checked?.iter().for_each(|doubt| tell(format_args!("Matches may be missing: {doubt}.")));
    if sieve.passed() == 0 {
        tell("No event matches the filter.");
    }
    Ok(rest)
}

/// Standard output, or a file that is made at the first write.
struct Output {
    destination: Option<Destination>,
    file: Option<File>,
}

impl Output {
    /// Writes `buffer` if it has grown large.
    fn spill(&mut self, buffer: &mut Vec<u8>) -> Result<()> {
        if buffer.len() < BUFFER_BYTES { Ok(()) } else { self.write(buffer) }
    }

    fn write(&mut self, buffer: &mut Vec<u8>) -> Result<()> {
        if let Some(to) = &self.destination {
            let file = self.file.take().map_or_else(|| to.create(), Ok)?;
            self.file.insert(file).write_all(buffer).with_context(|| to.failure())?;
        } else {
            emit(&buffer)?;
        }
        buffer.clear();
        Ok(())
    }

    /// What a wrong filter let through could pass for the answer.
    fn discard(&self) {
        if let (Some(file), Some(to)) = (&self.file, &self.destination) {
            // A link keeps its place, and so does a device or a pipe.
            _ = file.set_len(0);
            if to.path().symlink_metadata().is_ok_and(|it| it.is_file()) {
                _ = fs::remove_file(to.path());
            }
        }
    }
}
