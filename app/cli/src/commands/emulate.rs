//! `ipcscope emulate`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use ipcscope_link::{Emulator, ProbeOptions};

use crate::firmware::{Firmware, read_all};
use crate::output::{emit, tell};
use crate::project::{Project, Purpose};
use crate::stop::Stop;

/// How soon it notices that it should stop.
const NAP: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// The firmware: one ELF for all cores, or one for each [default: the project's]
    #[arg(value_name = "ELF")]
    elfs: Vec<PathBuf>,

    #[command(flatten, next_help_heading = "Probe")]
    probe: ProbeOptions,
}

pub fn run(mut args: Args) -> Result<()> {
    let project = Project::find()?;
    project.complete(&mut args.probe, Purpose::Load)?;
    let stop = Stop::on_signal()?;
    let elfs = project.firmware(args.elfs)?;
    let images = read_all(&elfs)?;
    if !args.probe.emulation.mishaps.is_empty() {
        // Firmware with no agent can have every mishap but a wild write over one.
        args.probe.emulation.agents = Firmware::open(&elfs).unwrap_or_default().places();
    }
    let emulator =
        Emulator::start(&args.probe, &images.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    tell("The board is running; Ctrl-C ends it. Pass this to `ipcscope attach` as --probe:");
    emit(format!("{}\n", emulator.selector()))?;
    loop {
        let stopping = stop.is_set();
        match emulator.next_event(NAP)? {
            Some(event) => tell(format_args!("debugger: {event}")),
            None if stopping => return Ok(()),
            None => {}
        }
    }
}
