//! `ipcscope export`.

mod folder;
mod sink;

use std::path::{Path, PathBuf};

use anyhow::Result;
use ipcscope_export::{Csv, Ctf, DAMAGED, Format, Jsonl, Perfetto, TRUNCATED};
use ipcscope_query::{Sieve, Truth};

use crate::output::tell;
use crate::playback::Recording;
use sink::Sink;

/// Output is written in pieces of about this size.
const BUFFER_BYTES: usize = 256 << 10;

/// The names that people give standard output.
const STDOUT: [&str; 3] = ["-", "/dev/stdout", "/dev/fd/1"];

#[derive(clap::Args)]
pub struct Args {
    /// The recording
    file: PathBuf,

    /// What to write
    #[arg(long, ignore_case = true)]
    format: Choice,

    /// Write only the events that match, such as 'get and latency > 200us'
    #[arg(long, value_name = "EXPR")]
    filter: Option<String>,

    /// Where to write it, instead of standard output; for ctf, a folder
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    /// One JSON object for each event
    Jsonl,
    /// One row for each event, for spreadsheets
    Csv,
    /// A timeline for ui.perfetto.dev
    Perfetto,
    /// The Common Trace Format, for babeltrace2 and Trace Compass
    Ctf,
}

pub fn run(args: Args) -> Result<()> {
    let sieve = args.filter.map(|text| text.parse().map(Sieve::new)).transpose()?;
    let mut recording = Recording::open(&args.file)?;
    let is_stdout = |path: &Path| STDOUT.iter().any(|name| path == Path::new(name));
    let (output, force) = (args.output.as_deref().filter(|path| !is_stdout(path)), args.force);
    let sink = match (args.format, output) {
        (Choice::Ctf, _) => Sink::folder(output, force)?,
        (_, Some(path)) => Sink::file(path, force, args.file)?,
        (Choice::Perfetto, None) => Sink::binary()?,
        (_, None) => Sink::Text,
    };
    if let Some(stop) = sink.stop() {
        recording.heed(stop);
    }
    match args.format {
        Choice::Jsonl => export(&mut recording, sieve, Jsonl::default(), sink),
        Choice::Csv => export(&mut recording, sieve, Csv::default(), sink),
        Choice::Perfetto => export(&mut recording, sieve, Perfetto::default(), sink),
        Choice::Ctf => export(&mut recording, sieve, Ctf::default(), sink),
    }?;
    if recording.is_truncated() {
        tell(TRUNCATED);
    }
    Ok(())
}

fn export(
    recording: &mut Recording,
    sieve: Option<Sieve>,
    format: impl Format,
    mut sink: Sink,
) -> Result<()> {
    let mut work = (sieve, format);
    let trace = recording.analyse(
        &mut work,
        |(sieve, format), state, event| {
            if sieve.as_mut().is_none_or(|sieve| sieve.passes(state, event)) {
                format.write(state, event);
            } else {
                format.pass_over(state, event);
            }
        },
        |(sieve, format)| {
            sieve.as_ref().map(Sieve::check).transpose()?;
            sink.take(format.pending().filter(|pending| pending.bytes.len() >= BUFFER_BYTES))
        },
    )?;
    // Before the filter is blamed for a name that had yet to come.
    sink.check()?;
    let ((mut sieve, mut format), state) = (work, trace.state());
    let mut findings = Vec::from_iter(&state.findings);
    if let Some(Sieve { filter, .. }) = &mut sieve {
        filter.check(state)?;
        findings.retain(|finding| filter.test_finding(state, finding) == Truth::Yes);
    }
    format.finish(state, &findings);
    sink.take(format.pending())?;
    sink.complete()?;
    if state.blind_spots.is_damaged() {
        tell(DAMAGED);
    }
    if let Some(sieve) = sieve {
        let doubts = sieve.doubts(state);
        doubts.iter().for_each(|doubt| tell(format_args!("Matches may be missing: {doubt}.")));
        if sieve.passed() == 0 {
            tell("No event matches the filter.");
        }
    }
    Ok(())
}
