//! `ipcscope man`.

use std::path::PathBuf;
use std::{fs, iter};

use anyhow::{Context, Result};
use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::output::{Destination, tell};
use crate::usage::examples;

#[derive(clap::Args)]
pub struct Args {
    /// Where ipcscope.1 goes, with a page for each command; it is made if need be
    folder: PathBuf,

    /// Replace pages that exist
    #[arg(long)]
    force: bool,
}

pub fn run(Args { folder, force }: Args, program: Command) -> Result<()> {
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let mut pages = Vec::new();
    for command in iter::once(&program).chain(program.get_subcommands()) {
        let man = Man::new(command.clone()).source(concat!("ipcscope ", env!("CARGO_PKG_VERSION")));
        let to = Destination::check(&folder.join(man.get_filename()), force, &[])?;
        let mut text = Vec::new();
        man.render(&mut text)?;
        example_section(command).to_writer(&mut text)?;
        pages.push((to.stage()?, text));
    }
    for (mut page, text) in pages {
        page.write(&text)?;
        page.complete()?;
    }
    tell(format_args!("The man pages are in {}.", folder.display()));
    Ok(())
}

fn example_section(command: &Command) -> Roff {
    let mut section = Roff::new();
    for (index, (does, line)) in examples::of(command.get_name()).enumerate() {
        if index == 0 {
            section.control("SH", ["EXAMPLES"]);
        }
        section.control("TP", []).text([roman(does)]).text([bold(line)]);
    }
    section
}
