//! The `ipcscope` program: it wires the probes, the recording, the trace and the views together.

mod absence;
mod commands;
mod cut;
mod failure;
mod firmware;
mod input;
mod live;
mod output;
mod playback;
mod project;
mod results;
mod scenarios;
mod screen;
mod stop;
mod usage;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use ipcscope_model::printable;

use project::Project;

/// What one thread decodes another frees, and the system's allocator makes them wait for each other.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A debugger for messages between cores
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Start with `ipcscope demo leak`, which needs no board. Each command's --help has examples.
With no command, it traces the firmware that the project's ipcscope.toml names."
)]
enum Command {
    /// Trace the bundled firmware on an emulated board
    Demo(commands::demo::Args),
    /// Load firmware, reset the chip and trace it; works as a cargo runner
    Run(commands::target::Args),
    /// Trace firmware that is already running, without halting or resetting it
    Attach(commands::target::Args),
    /// Keep an emulated board running, and print the --probe value that reaches it
    Emulate(commands::emulate::Args),
    /// Play a recording in the terminal interface
    Replay(commands::replay::Args),
    /// Sum up a recording: totals, latencies and findings
    Report(commands::report::Args),
    /// Test recordings against rules
    Check(commands::check::Args),
    /// Compare a recording's behaviour with that of a good one
    Diff(commands::diff::Args),
    /// Write a recording's events in another format
    Export(commands::export::Args),
    /// Save a range of a recording as a smaller one that stands alone
    Cut(commands::cut::Args),
    /// Run a Rhai script over a recording, or against a live target
    Script(commands::script::Args),
    /// Read the queues of firmware that has no agent, from a running board or from dumps
    Inspect(commands::inspect::Args),
    /// Show what each image takes of flash and RAM, and what it shares, exports and hides
    Images(commands::images::Args),
    /// Check the probe, the chip, the firmware and QEMU, and say what the link can carry
    Doctor(commands::doctor::Args),
    /// Print a script that completes commands, options and scenarios in a shell
    Completions(commands::completions::Args),
    /// Write the man pages
    Man(commands::man::Args),
}

/// Trace the project's firmware
#[derive(Parser)]
struct Bare {
    #[command(flatten)]
    args: commands::target::Args,
}

fn run() -> Result<()> {
    if usage::has_no_command() {
        let project = Project::find()?;
        if project.has_firmware() {
            return commands::target::usual(usage::parse::<Bare>().args, &project);
        }
    }
    match usage::parse() {
        Command::Demo(args) => commands::demo::run(args),
        Command::Run(args) => commands::target::run(args),
        Command::Attach(args) => commands::target::attach(args),
        Command::Emulate(args) => commands::emulate::run(args),
        Command::Replay(args) => commands::replay::run(args),
        Command::Report(args) => commands::report::run(args),
        Command::Check(args) => commands::check::run(args),
        Command::Diff(args) => commands::diff::run(args),
        Command::Export(args) => commands::export::run(args),
        Command::Cut(args) => commands::cut::run(args),
        Command::Script(args) => commands::script::run(args),
        Command::Inspect(args) => commands::inspect::run(args),
        Command::Images(args) => commands::images::run(args),
        Command::Doctor(args) => commands::doctor::run(args),
        Command::Completions(args) => commands::completions::run(args, Command::command()),
        Command::Man(args) => commands::man::run(args, Command::command()),
    }
}

fn main() -> ExitCode {
    match &run() {
        Err(error) if let Some(status) = failure::status(error) => {
            output::tell(error);
            ExitCode::from(status)
        }
        Err(error) if let Some(mistake) = error.downcast_ref::<ipcscope_query::Error>() => {
            let _ = writeln!(io::stderr(), "{}", mistake.drawn());
            ExitCode::from(2)
        }
        Err(error) if !reader_has_gone(error) => {
            let _ = writeln!(io::stderr(), "error: {}", printable(&format!("{error:#}")));
            ExitCode::from(2)
        }
        _ => ExitCode::SUCCESS,
    }
}

/// As when the output is piped to `head`, which is no error.
fn reader_has_gone(error: &anyhow::Error) -> bool {
    error.downcast_ref::<output::Closed>().is_some()
}
