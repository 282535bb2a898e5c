//! The program itself, on recordings of real runs under QEMU, beside babeltrace2.

mod ctf;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use ipcscope_cost::{Goal, Measurement};

use crate::program::{SOURCES, command, recorder, run};

/// A shared machine's speed drifts. So the commands that have goals take this many turns with their
/// peer, each of at least a second, and a rate is the mean of all its runs.
const TURNS: usize = 5;
const TURN_SECONDS: f64 = 1.0;

/// What babeltrace2 does with the same events.
#[derive(Clone, Copy)]
enum Peer {
    Decodes,
    Prints,
}

const PEERS: [&str; 2] = ["babeltrace2 CTF -o dummy", "babeltrace2 CTF"];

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
    let (turns, turn_seconds) = if quick { (1, 0.0) } else { (TURNS, TURN_SECONDS) };
    let can_run = |work: &Work| cfg!(target_os = "linux") || !work.1.starts_with("taskset");
    let (works, here) = (Vec::from_iter(WORK.into_iter().filter(can_run)), Path::new(SOURCES));
    let mut figures = Vec::new();
    for (label, firmware) in [("one channel, payloads", "flood"), ("200 channels", "crowd")] {
        let (recording, ctf) =
            (scratch.path().join(format!("{firmware}.mcap")), scratch.path().join(firmware));
        run(&mut recorder(firmware, duration, &recording)?)?;
        let millions = ctf::convert(&recording, &ctf)? as f64 / 1e6;
        let (rules, script) = (here.join(format!("{firmware}.rules")), here.join("gets.rhai"));
        let output = scratch.path().join("output");
        let places: [(_, &dyn AsRef<OsStr>); _] = [
            ("FILE", &recording),
            ("CTF", &ctf),
            ("RULES", &rules),
            ("SCRIPT", &script),
            ("OUTPUT", &output),
        ];
        // By command: its runs, and their seconds.
        let mut spent = HashMap::<&str, (f64, f64)>::new();
        for turn in 0..turns {
            // The peer that prints is slow enough to be steady.
            let peers = &PEERS[..if turn == 0 { 2 } else { 1 }];
            let own = works.iter().filter(|work| turn == 0 || work.3.is_some());
            for line in peers.iter().copied().chain(own.map(|work| work.1)) {
                let (runs, seconds) = spent.entry(line).or_default();
                let end = *seconds + turn_seconds;
                while *seconds <= end {
                    (*runs, *seconds) =
                        (*runs + 1.0, *seconds + run(&mut command(line, &places)?)?);
                }
            }
        }
        let rate = |line: &str| {
            let ((runs, seconds), files) = (spent[line], line.matches("FILE").count().max(1));
            millions * files as f64 * runs / seconds
        };
        for &(what, line, peer, times) in &works {
            let peer = rate(PEERS[peer as usize]);
            figures.push(Measurement {
                name: format!("{what}, {label} (million events/s)"),
                value: rate(line),
                peer: Some(peer),
                goal: times.map(|times| Goal::AtLeast(times * peer)),
            });
        }
    }
    Ok(figures)
}
