//! `ipcscope run` and `ipcscope attach`.

use std::path::PathBuf;

use anyhow::Result;
use ipcscope_link::ProbeOptions;

use crate::firmware::{Connection, Firmware};
use crate::live;

#[derive(clap::Args)]
pub struct Args {
    /// The firmware: one ELF for all cores, or one for each, in the cores' order
    #[arg(required = true, value_name = "ELF")]
    elfs: Vec<PathBuf>,

    #[command(flatten)]
    live: live::Options,

    #[command(flatten, next_help_heading = "Rules")]
    rules: live::rules::Options,

    #[command(flatten, next_help_heading = "Probe")]
    probe: ProbeOptions,
}

pub fn run(args: Args) -> Result<()> {
    trace(args, Firmware::load)
}

pub fn attach(args: Args) -> Result<()> {
    trace(args, Firmware::attach)
}

fn trace(args: Args, connect: fn(&Firmware, &ProbeOptions) -> Result<Connection>) -> Result<()> {
    live::trace(args.live, args.rules, &args.elfs, Firmware::open(&args.elfs)?, |firmware| {
        connect(firmware, &args.probe)
    })
}
