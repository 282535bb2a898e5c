//! `ipcscope inspect`.

mod dumps;

use std::path::PathBuf;

use anyhow::Result;
use ipcscope_inspect::{Inspection, Located, Ring, Snapshot, Sureness};

use crate::output::emit;

#[derive(clap::Args)]
pub struct Args {
    /// A file of raw memory, and the address of its first byte; repeatable
    #[arg(long, value_name = "FILE@ADDRESS", value_parser = dumps::parser())]
    dump: Vec<dumps::Placed>,

    /// Where a ring is; repeatable [default: those that can be found]
    #[arg(long, value_name = "SPEC")]
    ring: Vec<Ring>,

    /// The firmware, for what only its symbols and types can tell; repeatable
    #[arg(long)]
    elf: Vec<PathBuf>,

    /// Write JSON instead of text
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let mut snapshot: Snapshot = dumps::read(&args.dump)?;
    let given = |&ring| Located::new(ring, Sureness::Given, "--ring");
    snapshot.rings = args.ring.iter().map(given).collect();
    emit(format!("{:#?}\n", Inspection::of(&snapshot)))
}
