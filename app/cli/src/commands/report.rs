//! `ipcscope report`.

use std::path::PathBuf;

use anyhow::Result;
use ipcscope_export::Report;
use ipcscope_model::MessageId;

use super::message;
use crate::output::emit;
use crate::playback::Recording;

#[derive(clap::Args)]
pub struct Args {
    /// The recording
    file: PathBuf,

    /// Write JSON instead of text
    #[arg(long)]
    json: bool,

    /// Say only why this message took as long as it did, what caused it and what it led to
    #[arg(long, value_name = "NUMBER", value_parser = message::parse)]
    message: Option<MessageId>,
}

pub fn run(args: Args) -> Result<()> {
    let recording = Recording::open(&args.file)?;
    match args.message {
        Some(number) => message::print(recording, number, args.json),
        None => print(recording, args.json),
    }
}

pub fn print(mut recording: Recording, json: bool) -> Result<()> {
    let trace = recording.analyse(&mut (), |(), _, _| {}, |()| Ok(()))?;
    let report = Report::new(recording.manifest(), trace.state(), recording.is_truncated());
    emit(if json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_string() })
}
