//! `ipcscope report`.

use std::path::PathBuf;

use anyhow::Result;
use ipcscope_export::Report;

use crate::output::emit;
use crate::playback::Recording;

#[derive(clap::Args)]
pub struct Args {
    /// The recording
    file: PathBuf,

    /// Write JSON instead of text
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    print(Recording::open(&args.file)?, args.json)
}

pub fn print(mut recording: Recording, json: bool) -> Result<()> {
    let trace = recording.analyse(&mut (), |(), _, _| {}, |()| Ok(()))?;
    let report = Report::new(recording.manifest(), trace.state(), recording.is_truncated());
    emit(if json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_string() })
}
