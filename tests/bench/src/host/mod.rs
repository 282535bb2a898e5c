//! The program itself, on recordings of real runs under QEMU, beside babeltrace2.

mod ctf;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use ipcscope_cost::{Goal, Measurement};

use crate::program::{SOURCES, command, recorder, run};

/// Each command is timed this often, and its best time is taken, unless it is long enough to be steady.
const REPEATS: usize = 3;
const LONG_SECONDS: f64 = 5.0;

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
    let scratch = tempfile::tempdir()?;
    let duration = Duration::from_millis(if quick { 40 } else { 15_000 });
    let (repeats, here) = (if quick { 1 } else { REPEATS }, Path::new(SOURCES));
    let mut figures = Vec::new();
    for (label, firmware) in [("one channel, payloads", "flood"), ("200 channels", "crowd")] {
        let (recording, ctf) =
            (scratch.path().join(format!("{firmware}.mcap")), scratch.path().join(firmware));
        run(&mut recorder(firmware, duration, &recording)?)?;
        let millions = ctf::convert(&recording, &ctf)? as f64 / 1e6;
        let (rules, script) = (here.join(format!("{firmware}.rules")), here.join("gets.rhai"));
        let output = scratch.path().join("output");
        let rate = |line: &str| {
            let mut command = command(
                line,
                &[
                    ("FILE", &recording),
                    ("CTF", &ctf),
                    ("RULES", &rules),
                    ("SCRIPT", &script),
                    ("OUTPUT", &output),
                ],
            )?;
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
