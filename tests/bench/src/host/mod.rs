//! The program itself, on recordings of real runs under QEMU, beside babeltrace2.

mod ctf;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ipcscope_cost::{Goal, Measurement};

/// Each command is timed this often, and its best time is taken, unless it is long enough to be steady.
const REPEATS: usize = 3;
const LONG_SECONDS: f64 = 5.0;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/host");

const CHECKS: [&str; 3] = ["check", "diff", "script"];

/// What babeltrace2 does with the same events.
#[derive(Clone, Copy)]
enum Peer {
    Decodes,
    Prints,
}

/// A name, a command, its peer, and how many times the peer's rate it should reach.
type Work = (&'static str, &'static str, Peer, Option<f64>);

const WORK: [Work; 9] = [
    ("report", "ipcscope report FILE", Peer::Decodes, Some(10.0)),
    ("report on one CPU", "taskset --cpu-list 0 ipcscope report FILE", Peer::Decodes, Some(6.0)),
    ("check, ten rules", "ipcscope check FILE --rules RULES", Peer::Decodes, Some(5.0)),
    ("diff", "ipcscope diff FILE FILE", Peer::Decodes, None),
    ("script", "ipcscope script SCRIPT FILE", Peer::Decodes, None),
    ("export jsonl", "ipcscope export FILE --format=jsonl", Peer::Prints, Some(5.0)),
    ("export csv", "ipcscope export FILE --format=csv", Peer::Prints, None),
    ("export perfetto", "ipcscope export FILE --format=perfetto", Peer::Prints, None),
    ("export ctf", "ipcscope export FILE --format=ctf --force -o OUTPUT", Peer::Prints, None),
];

pub fn measure(quick: bool) -> Result<Vec<Measurement>> {
    let program = program()?;
    let scratch = tempfile::tempdir()?;
    let duration = if quick { "200ms" } else { "15s" };
    let (repeats, here) = (if quick { 1 } else { REPEATS }, Path::new(SOURCES));
    let mut figures = Vec::new();
    for (label, firmware) in [("one channel, payloads", "flood"), ("200 channels", "crowd")] {
        let (recording, ctf) =
            (scratch.path().join(format!("{firmware}.mcap")), scratch.path().join(firmware));
        record(firmware, duration, &recording)?;
        let millions = ctf::convert(&recording, &ctf)? as f64 / 1e6;
        let (rules, script) = (here.join(format!("{firmware}.rules")), here.join("gets.rhai"));
        let output = scratch.path().join("output");
        let rate = |line: &str| {
            let mut words = line.split(' ').map(|word| match word {
                "ipcscope" => program.as_os_str(),
                "FILE" => recording.as_os_str(),
                "CTF" => ctf.as_os_str(),
                "RULES" => rules.as_os_str(),
                "SCRIPT" => script.as_os_str(),
                "OUTPUT" => output.as_os_str(),
                word => word.as_ref(),
            });
            let mut command = Command::new(words.next().context("no command")?);
            command.args(words);
            let mut best = run(&mut command)?;
            for _ in 1..if best < LONG_SECONDS { repeats } else { 1 } {
                best = best.min(run(&mut command)?);
            }
            anyhow::Ok(millions * line.matches("FILE").count().max(1) as f64 / best)
        };
        let peers = [rate("babeltrace2 CTF -o dummy")?, rate("babeltrace2 CTF")?];
        let can_run = |work: &&Work| cfg!(target_os = "linux") || !work.1.starts_with("taskset");
        for &(what, line, peer, times) in WORK.iter().filter(can_run) {
            let peer = peers[peer as usize];
            figures.push(Measurement {
                name: format!("{what}, {label} (million events/s)"),
                value: rate(line)?,
                peer: Some(peer),
                goal: times.map(|times| Goal::AtLeast(times * peer)),
            });
        }
    }
    Ok(figures)
}

/// The `ipcscope` that was built with this program.
pub fn program() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(format!("ipcscope{}", std::env::consts::EXE_SUFFIX)))
}

/// Runs one of the firmware workspace's programs under QEMU, and records it.
pub fn record(firmware: &str, duration: &str, to: &Path) -> Result<()> {
    let options = ["--chip=qemu-an521", "--headless", "--duration", duration, "--record"];
    run(Command::new(program()?).arg("run").arg(build(firmware)?).args(options).arg(to)).map(drop)
}

/// Builds one of the firmware workspace's programs.
fn build(name: &str) -> Result<PathBuf> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target-agent/firmware");
    run(Command::new(env!("CARGO"))
        .args(["build", "--release", "--target-dir=target", "--bin", name])
        .current_dir(&workspace))?;
    Ok(workspace.join("target/thumbv8m.main-none-eabi/release").join(name))
}

/// The seconds that `command` takes, with its output thrown away.
fn run(command: &mut Command) -> Result<f64> {
    let began = Instant::now();
    let output = command
        .stdout(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    // A check may come to any verdict.
    let is_check =
        command.get_args().next().is_some_and(|it| CHECKS.iter().any(|check| it == *check));
    ensure!(
        output.status.success() || is_check && matches!(output.status.code(), Some(1 | 3)),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(began.elapsed().as_secs_f64())
}
