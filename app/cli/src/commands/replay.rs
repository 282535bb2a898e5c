//! `ipcscope replay`.

use std::path::PathBuf;

use anyhow::Result;

use super::report;
use crate::playback::Recording;
use crate::screen;

#[derive(clap::Args)]
pub struct Args {
    /// The recording. With no terminal, its report is printed instead
    file: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    let recording = Recording::open(&args.file)?;
    if screen::is_available() { recording.show(None) } else { report::print(recording, false) }
}
