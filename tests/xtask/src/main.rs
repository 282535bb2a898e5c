//! Sets up, builds, tests and measures ipcscope: `cargo xtask --help`.

mod assets;
mod c;
mod checks;
mod gallery;
mod packages;
mod readers;
mod release;
mod targets;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use xshell::{Shell, cmd};

use packages::{ARM_GCC, BABELTRACE, FONT, QEMU, QEMU_RISCV, WIDE_FONT};
use targets::{ARM_TARGETS, BOARD_TARGET, RISCV_TARGET};

/// The firmware's workspace.
const FIRMWARE: &str = "target-agent/firmware";

/// Each task first installs what it needs.
#[derive(Parser)]
enum Task {
    /// Build a scenario's firmware and trace it live on an emulated board
    Demo {
        /// As `ipcscope demo --list` names them
        #[arg(default_value = "pipeline", value_parser = scenarios())]
        scenario: String,
        /// Run the scenario without its bug
        #[arg(long)]
        fixed: bool,
        /// Passed on to `ipcscope run`
        #[arg(allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Build the tests, while installing all that they and the lints need
    Prepare,
    /// Run every test
    Test,
    /// Trace real firmware through seeded schedules of mishaps, and check each trace
    Mishaps {
        /// How many
        #[arg(default_value_t = 1000)]
        count: u32,
        /// The seed of the first
        #[arg(long, default_value_t = 0)]
        first: u32,
    },
    /// Fuzz the parsers for longer than the tests do
    Fuzz {
        /// Only the targets with this in their names, such as wire, rules or rings
        #[arg(default_value = "fuzz::")]
        target: String,
        /// For each target. 0 runs just the first seed.
        #[arg(long, default_value_t = 60)]
        seconds: u64,
        /// The first seed
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// Check the formatting and the lints of all code, tests and firmware
    Lint,
    /// Measure ipcscope beside its peers
    Bench {
        /// Only check that the benchmarks run, in a build that is not optimised fully
        #[arg(long)]
        quick: bool,
        /// Also write the figures to this file
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
        /// Measure only these: target, messages, adapters, link, host, history, draw, growth or live;
        /// or hour, which is live for an hour
        parts: Vec<String>,
    },
    /// Rebuild the firmware and the recordings that the program carries
    Assets,
    /// Make the crates' packages, and try installing from them and from git; publishes nothing
    Package {
        /// Do not also build each package alone
        #[arg(long)]
        quick: bool,
    },
    /// Build the archive from which a C project takes the agent
    CArchive,
    /// Generate the C interface's header from its Rust sources
    CHeader,
    /// Draw the pictures in screenshots/, or one screen: try `-- --help`
    Screenshots {
        /// A recording, keys to press, and options
        #[arg(allow_hyphen_values = true)]
        screen: Vec<String>,
    },
}

fn scenarios() -> PossibleValuesParser {
    let own = assets::SCENARIOS.iter().map(|scenario| scenario.name);
    PossibleValuesParser::new(own.chain(gallery::BUGS.iter().map(|bug| bug.name)))
}

/// Gives its chip, and its ELF files.
fn build_scenario(sh: &Shell, name: &str, fixed: bool) -> Result<(&'static str, Vec<PathBuf>)> {
    if let Some(bug) = gallery::BUGS.iter().find(|bug| bug.name == name) {
        return Ok((assets::AN521, gallery::build(sh, bug, fixed)?));
    }
    ensure!(!fixed || name == "trap", "`{name}` has no bug to fix; leave out --fixed");
    let name = if fixed { "pipeline" } else { name };
    let named = assets::SCENARIOS.iter().find(|known| known.name == name);
    let scenario = named.expect("clap has checked the name");
    Ok((scenario.chip, scenario.elfs(sh)?))
}

fn main() -> ExitCode {
    let result = run(Task::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(task: Task) -> Result<()> {
    let sh = Shell::new()?;
    let started_in = sh.current_dir();
    sh.change_dir(
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("it is in tests/xtask"),
    );
    match task {
        Task::Demo { scenario, fixed, options } => {
            packages::install(&sh, &[QEMU, QEMU_RISCV])?;
            targets::install(&sh, &[BOARD_TARGET, RISCV_TARGET])?;
            let (chip, elfs) = build_scenario(&sh, &scenario, fixed)?;
            let manifest = sh.current_dir().join("Cargo.toml");
            sh.change_dir(started_in);
            let run = cmd!(
                sh,
                "cargo run --manifest-path {manifest} -p ipcscope -- run {elfs...} --chip {chip} {options...}"
            );
            // Unlike xshell's own `run`, this keeps the terminal's input.
            std::process::exit(std::process::Command::from(run).status()?.code().unwrap_or(2))
        }
        Task::Prepare => checks::prepare(&sh),
        Task::Test => checks::test(&sh),
        Task::Mishaps { count, first } => {
            packages::install(&sh, &[QEMU])?;
            targets::install(&sh, &[BOARD_TARGET])?;
            let seeds = format!("{first}..{}", u64::from(first) + u64::from(count));
            let test = cmd!(sh, "cargo test --workspace --test end_to_end -- mishaps::campaign");
            Ok(test.arg("--nocapture").env("MISHAP_SEEDS", seeds).run()?)
        }
        Task::Fuzz { target, seconds, seed } => checks::fuzz(&sh, &target, seconds, seed),
        Task::Lint => checks::lint(&sh),
        Task::Bench { quick, json, parts } => {
            packages::install(&sh, &[QEMU, ARM_GCC, BABELTRACE])?;
            targets::install(&sh, &ARM_TARGETS)?;
            // With the same features as the tests, a quick run builds nothing again.
            let (options, folder) = match quick {
                true => {
                    (&["--workspace", "--bin=ipcscope-bench", "--test=end_to_end"][..], "debug")
                }
                false => (&["--release", "-pipcscope", "-pipcscope-bench"][..], "release"),
            };
            cmd!(sh, "cargo build {options...}").run()?;
            let bench =
                std::env::current_exe()?.with_file_name(format!("../{folder}/ipcscope-bench"));
            let json = json.map(|path| format!("--json={}", started_in.join(path).display()));
            Ok(sh.cmd(bench).args(quick.then_some("--quick")).args(json).args(parts).run()?)
        }
        Task::Assets => {
            packages::install(&sh, &[QEMU, QEMU_RISCV])?;
            targets::install(&sh, &[BOARD_TARGET, RISCV_TARGET])?;
            assets::rebuild(&sh)
        }
        Task::Package { quick } => {
            packages::install(&sh, &[QEMU])?;
            targets::install(&sh, &[BOARD_TARGET])?;
            release::try_out(&sh, quick)
        }
        Task::CArchive => {
            packages::install(&sh, &[ARM_GCC])?;
            targets::install(&sh, &ARM_TARGETS)?;
            c::write_archive(&sh)
        }
        Task::CHeader => c::write_header(&sh),
        Task::Screenshots { screen } => {
            packages::install(&sh, &[FONT, WIDE_FONT])?;
            let manifest = sh.current_dir().join("tests/screenshots/Cargo.toml");
            sh.change_dir(started_in);
            Ok(cmd!(sh, "cargo run --manifest-path {manifest} -- {screen...}").run()?)
        }
    }
}
