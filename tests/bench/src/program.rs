//! Running `ipcscope` and its peers, and seeing what they take.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::{ResUse, Wait4};

/// The rules and the script that the benchmarks run.
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/host");

const CHECKS: [&str; 3] = ["check", "diff", "script"];

/// The `ipcscope` that was built with this program.
pub fn program() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(format!("ipcscope{}", std::env::consts::EXE_SUFFIX)))
}

/// The command in `line`, with each word that has one of `values` replaced by it.
pub fn command(line: &str, values: &[(&str, &dyn AsRef<OsStr>)]) -> Result<Command> {
    let program = program()?;
    let mut words = line.split(' ').map(|word| match values.iter().find(|it| it.0 == word) {
        Some((_, value)) => value.as_ref(),
        None if word == "ipcscope" => program.as_os_str(),
        None => word.as_ref(),
    });
    let mut command = Command::new(words.next().context("no command")?);
    command.args(words);
    Ok(command)
}

/// The command that traces one of the firmware workspace's programs under QEMU, and records it.
pub fn recorder(firmware: &str, duration: Duration, to: &Path) -> Result<Command> {
    let (elf, duration) = (build(firmware)?, format!("{}ms", duration.as_millis()));
    let line = "ipcscope run ELF --chip=qemu-an521 --headless --duration TIME --record FILE";
    command(line, &[("ELF", &elf), ("TIME", &duration), ("FILE", &to)])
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
pub fn run(command: &mut Command) -> Result<f64> {
    Ok(spend(command)?[0])
}

/// The seconds that a command takes, and its peak memory in megabytes.
pub type Cost = [f64; 2];

/// Runs `command` from a new copy of this program. Linux starts a child's peak at its parent's, and
/// this process may have held a long recording's history.
pub fn cost(command: &Command) -> Result<Cost> {
    let mut copy = Command::new(std::env::current_exe()?);
    let output = copy.arg("--cost").arg(command.get_program()).args(command.get_args()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// What that copy does.
pub fn print_cost(program: &OsStr, args: &[OsString]) -> Result<()> {
    println!("{}", serde_json::to_string(&spend(Command::new(program).args(args))?)?);
    Ok(())
}

fn spend(command: &mut Command) -> Result<Cost> {
    let (began, child) = (Instant::now(), start(command)?);
    let peak_bytes = finish(command, child)?;
    Ok([began.elapsed().as_secs_f64(), peak_bytes as f64 / 1e6])
}

/// What `command` had used after each `period`. Only Linux tells that.
pub fn watch(command: &mut Command, period: Duration) -> Result<Vec<Usage>> {
    let child = start(command)?;
    let (process, (running, ended)) = (child.id(), mpsc::channel::<()>());
    let sampler = std::thread::spawn(move || {
        let is_running = || ended.recv_timeout(period) == Err(RecvTimeoutError::Timeout);
        Vec::from_iter(std::iter::from_fn(|| is_running().then(|| Usage::of(process))?))
    });
    finish(command, child)?;
    drop(running);
    Ok(sampler.join().expect("sampling does not panic"))
}

fn start(command: &mut Command) -> Result<Child> {
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    child.with_context(|| format!("cannot run {command:?}"))
}

/// Waits for `child` to succeed, and gives its peak memory in bytes.
fn finish(command: &Command, mut child: Child) -> Result<u64> {
    let mut complaint = Vec::new();
    child.stderr.take().expect("`start` pipes it").read_to_end(&mut complaint)?;
    let ResUse { status, rusage } = child.wait4()?;
    // A check may come to any verdict.
    let is_check =
        command.get_args().next().is_some_and(|it| CHECKS.iter().any(|check| it == *check));
    ensure!(
        status.success() || is_check && matches!(status.code(), Some(1 | 3)),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&complaint)
    );
    Ok(rusage.maxrss)
}

/// What a process has used so far, without its children.
#[derive(Clone, Copy)]
pub struct Usage {
    pub at: Instant,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

impl Usage {
    pub fn of(process: u32) -> Option<Self> {
        /// Of the times in `/proc`.
        const HZ: f64 = 100.0;
        let read = |file| fs::read_to_string(format!("/proc/{process}/{file}")).ok();
        let (status, stat) = (read("status")?, read("stat")?);
        let kibibytes: f64 =
            status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
        // The time in the program and in the kernel, counted from the field after its name.
        let times = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
        let ticks: f64 = times.map(|it| it.parse::<f64>().ok()).sum::<Option<_>>()?;
        Some(Self {
            at: Instant::now(),
            cpu_seconds: ticks / HZ,
            peak_megabytes: kibibytes * 1024.0 / 1e6,
        })
    }
}
