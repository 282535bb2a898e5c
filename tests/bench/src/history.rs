//! Opening a long recording of a real run, and jumping about in it.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ipcscope_cost::{Goal, Measurement};
use ipcscope_history::{At, Cancel, History, Key, Options, Source};
use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use crate::program::{Usage, program, recorder, run};

/// The firmware makes about 2.4 million events a second.
const FIRMWARE: &str = "crowd";
/// The name of one of its cores, which no frame can show before it has a state.
const LANDMARK: &str = "writer";
const PATIENCE: Duration = Duration::from_secs(120);

pub fn measure(quick: bool) -> Result<Vec<Measurement>> {
    let scratch = tempfile::tempdir()?;
    let recording = scratch.path().join("long.mcap");
    let (ms, jumps) = if quick { (100, 3) } else { (42_000, 200) };
    run(&mut recorder(FIRMWARE, Duration::from_millis(ms), &recording)?)?;

    let cancel = Cancel::default();
    let index = |key| {
        let (began, source) = (Instant::now(), Source::file(File::open(&recording)?)?);
        let history = History::open(source, Options { key, ..Options::default() })?;
        history.wait(&cancel)?;
        anyhow::Ok((history, began.elapsed().as_secs_f64()))
    };
    let ((history, checked), (_, rebuilt)) = (index(Key::User)?, index(Key::None)?);
    let events = history.extent().end.events;

    let (mut random, mut times) = (fastrand::Rng::with_seed(8), Vec::new());
    for _ in 0..jumps {
        let (at, began) = (At::Event(random.u64(1..=events)), Instant::now());
        ipcscope_dashboards::state_at(&history, at)?.1.context("an event is missing")?;
        times.push(began.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);

    let (at_start, _) = first_frame(&recording, 1)?;
    let (near_end, megabytes) = first_frame(&recording, events / 10 * 9)?;
    let figures = [
        ("a long recording (million events)", Some(events as f64 / 1e6), None),
        ("opening it to the first frame (s)", Some(at_start), Some(0.3)),
        ("opening it at nine tenths (s)", Some(near_end), Some(0.3)),
        ("peak memory by then (MB)", megabytes, Some(200.0)),
        ("jumping to an event, median (ms)", Some(times[jumps / 2]), None),
        ("jumping to an event, worst (ms)", Some(times[jumps - 1]), Some(50.0)),
        ("checking it for damage, in the background (s)", Some(checked), None),
        ("indexing it without its checkpoints, in the background (s)", Some(rebuilt), None),
    ];
    let measurement = |(name, value, most): (&str, Option<f64>, Option<f64>)| {
        Some(Measurement {
            name: name.into(),
            value: value?,
            peer: None,
            goal: most.map(Goal::AtMost),
        })
    };
    Ok(figures.into_iter().filter_map(measurement).collect())
}

/// The seconds from starting `replay --at` in a terminal to its first frame, and on Linux the
/// program's peak memory by then.
fn first_frame(recording: &Path, event: u64) -> Result<(f64, Option<f64>)> {
    let pty = native_pty_system().openpty(PtySize { rows: 60, cols: 200, ..PtySize::default() })?;
    let mut command = CommandBuilder::new(program()?);
    command.cwd(std::env::current_dir()?);
    command.args(["replay".as_ref(), recording.as_os_str(), format!("--at={event}").as_ref()]);
    let (mut terminal, (send, drawn)) = (pty.master.try_clone_reader()?, mpsc::channel());
    let began = Instant::now();
    let mut child = pty.slave.spawn_command(command)?;
    drop(pty.slave);
    std::thread::spawn(move || {
        let (mut output, mut bytes) = (Vec::new(), [0; 4096]);
        while let Ok(len @ 1..) = terminal.read(&mut bytes) {
            output.extend(&bytes[..len]);
            if String::from_utf8_lossy(&output).contains(LANDMARK) {
                _ = send.send(began.elapsed());
            }
        }
    });
    let (drawn, usage) = (drawn.recv_timeout(PATIENCE), child.process_id().and_then(Usage::of));
    _ = child.kill();
    child.wait()?;
    Ok((drawn.context("`replay` drew no frame")?.as_secs_f64(), usage.map(|it| it.peak_megabytes)))
}
