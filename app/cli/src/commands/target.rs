//! `ipcscope run` and `ipcscope attach`, and a bare `ipcscope`, which is one or the other.

use std::path::PathBuf;

use anyhow::Result;
use ipcscope_link::ProbeOptions;

use crate::firmware::Firmware;
use crate::live;
use crate::output::Progress;
use crate::project::{Project, Purpose};

#[derive(clap::Args)]
pub struct Args {
    /// The firmware: one ELF for all cores, or one for each, in the cores' order [default: the project's]
    #[arg(value_name = "ELF")]
    elfs: Vec<PathBuf>,

    #[command(flatten)]
    live: live::Options,

    #[command(flatten, next_help_heading = "Rules")]
    rules: live::rules::Options,

    /// Leave out the project's rules
    #[arg(long, conflicts_with = "rules", help_heading = "Rules")]
    no_rules: bool,

    #[command(flatten, next_help_heading = "Probe")]
    probe: ProbeOptions,
}

pub fn run(args: Args) -> Result<()> {
    trace(args, &Project::find()?, Purpose::Load)
}

pub fn attach(args: Args) -> Result<()> {
    trace(args, &Project::find()?, Purpose::Attach)
}

pub fn usual(args: Args, project: &Project) -> Result<()> {
    let purpose = project.usual_purpose(&args.probe)?;
    trace(args, project, purpose)
}

fn trace(mut args: Args, project: &Project, purpose: Purpose) -> Result<()> {
    let elfs = project.firmware(args.elfs)?;
    project.complete(&mut args.probe, purpose)?;
    if !args.no_rules {
        args.rules.rules = project.rules(args.rules.rules)?;
    }
    let connect = if purpose == Purpose::Load { Firmware::load } else { Firmware::attach };
    let progress = Progress::new("Reading the firmware");
    let firmware = Firmware::open(&elfs)?;
    drop(progress);
    live::trace(args.live, args.rules, project, &elfs, firmware, |firmware| {
        connect(firmware, &args.probe)
    })
}
