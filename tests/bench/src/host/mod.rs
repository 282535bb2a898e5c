//! The program itself, on recordings of real runs under QEMU, beside babeltrace2.

mod ctf;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ipcscope_cost::{Goal, Measurement};

/// Each command is timed this often, and its best time is taken.
const REPEATS: usize = 3;

pub fn measure(quick: bool) -> Result<Vec<Measurement>> {
    let program = std::env::current_exe()?
        .with_file_name(format!("ipcscope{}", std::env::consts::EXE_SUFFIX));
    let scratch = tempfile::tempdir()?;
    let duration = if quick { "--duration=200ms" } else { "--duration=15s" };
    let mut figures = Vec::new();
    for (label, firmware) in [("one channel, payloads", "flood"), ("200 channels", "crowd")] {
        let (recording, ctf) =
            (scratch.path().join(format!("{firmware}.mcap")), scratch.path().join(firmware));
        let options = ["--chip=qemu-an521", "--headless", duration, "--record"];
        run(Command::new(&program).arg("run").arg(build(firmware)?).args(options).arg(&recording))?;
        let millions = ctf::convert(&recording, &ctf)? as f64 / 1e6;
        let rate = |program: &OsStr, input: &Path, before: &[&str], after: &[&str]| {
            let times = (0..REPEATS)
                .map(|_| run(Command::new(program).args(before).arg(input).args(after)));
            anyhow::Ok(
                millions / times.collect::<Result<Vec<_>>>()?.into_iter().fold(f64::MAX, f64::min),
            )
        };
        let decodes = rate("babeltrace2".as_ref(), &ctf, &[], &["-o", "dummy"])?;
        let prints = rate("babeltrace2".as_ref(), &ctf, &[], &[])?;
        let mut add = |what: &str, value, peer: f64, times: f64| {
            let name = format!("{what}, {label} (million events/s)");
            figures.push(Measurement {
                name,
                value,
                peer: Some(peer),
                goal: Some(Goal::AtLeast(times * peer)),
            });
        };
        add("report", rate(program.as_ref(), &recording, &["report"], &[])?, decodes, 10.0);
        if cfg!(target_os = "linux") {
            let pinned =
                ["--cpu-list", "0", program.to_str().context("the path is not text")?, "report"];
            add(
                "report on one CPU",
                rate("taskset".as_ref(), &recording, &pinned, &[])?,
                decodes,
                6.0,
            );
        }
        add(
            "export jsonl",
            rate(program.as_ref(), &recording, &["export"], &["--format=jsonl"])?,
            prints,
            5.0,
        );
    }
    Ok(figures)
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
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(began.elapsed().as_secs_f64())
}
