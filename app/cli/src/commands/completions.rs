//! `ipcscope completions`.

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

use crate::output::emit;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load them
    shell: Shell,
}

pub fn run(args: Args, mut program: Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "ipcscope", &mut script);
    emit(script)
}
