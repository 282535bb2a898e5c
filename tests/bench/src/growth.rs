//! How each command's time and memory grow from 10 to 100 million events of a real run.
//!
//! A figure is of the long recording, and its peer is the same figure of the short one.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use ipcscope_cost::{Goal, Measurement};

use crate::program::{Cost, SOURCES, command, cost, recorder, run};

/// The firmware makes about 2.4 million events a second.
const FIRMWARE: &str = "crowd";
const LENGTHS: [Duration; 2] = [Duration::from_millis(4200), Duration::from_secs(42)];
const QUICK_LENGTHS: [Duration; 2] = [Duration::from_millis(15), Duration::from_millis(20)];

/// What a figure may grow by and still count as flat. One run differs from the next by less.
const SLACK: f64 = 1.25;

const WORK: [(&str, &str); 13] = [
    ("report", "ipcscope report FILE"),
    ("report --message", "ipcscope report FILE --message=100"),
    ("check", "ipcscope check FILE --rules RULES"),
    ("check --suggest", "ipcscope check FILE --suggest"),
    ("diff", "ipcscope diff FILE FILE"),
    ("script", "ipcscope script SCRIPT FILE"),
    ("export jsonl", "ipcscope export FILE --format=jsonl"),
    ("export csv", "ipcscope export FILE --format=csv"),
    ("export perfetto", "ipcscope export FILE --format=perfetto"),
    ("export ctf", "ipcscope export FILE --format=ctf --force -o FOLDER"),
    ("export, filtered", "ipcscope export FILE --format=jsonl --filter=len>250"),
    ("cut the second half", "ipcscope cut FILE --from HALF --force -o OUTPUT"),
    ("replay --at the middle", "ipcscope replay FILE --at HALF"),
];

pub fn measure(quick: bool) -> Result<Vec<Measurement>> {
    let [short, long] = if quick { QUICK_LENGTHS } else { LENGTHS };
    let ((few, before), (many, after)) = (costs(short)?, costs(long)?);
    let name = "a long recording, beside a short one (million events)".into();
    let mut figures =
        vec![Measurement { name, value: many / 1e6, peer: Some(few / 1e6), goal: None }];
    for (place, unit) in ["ns an event", "peak MB"].into_iter().enumerate() {
        for (((what, _), before), after) in WORK.iter().zip(&before).zip(&after) {
            let (peer, value) = (before[place], after[place]);
            figures.push(Measurement {
                name: format!("{what}, long beside short ({unit})"),
                value,
                peer: Some(peer),
                goal: Some(Goal::AtMost(peer * SLACK)),
            });
        }
    }
    Ok(figures)
}

/// How many events a run of this length has, and each command's cost in ns an event and peak MB.
fn costs(length: Duration) -> Result<(f64, Vec<Cost>)> {
    let (scratch, here) = (tempfile::tempdir()?, Path::new(SOURCES));
    let [recording, output, folder] =
        ["run.mcap", "output", "ctf"].map(|it| scratch.path().join(it));
    run(&mut recorder(FIRMWARE, length, &recording)?)?;
    let report = command("ipcscope report FILE --json", &[("FILE", &recording)])?.output()?;
    let report: serde_json::Value = serde_json::from_slice(&report.stdout)?;
    let events = report["events"].as_u64().context("the report has no count of events")?;

    let (rules, script) = (here.join(format!("{FIRMWARE}.rules")), here.join("gets.rhai"));
    let half = (events / 2).to_string();
    let cost_of = |(_, line): &(_, &str)| {
        let command = command(
            line,
            &[
                ("FILE", &recording),
                ("RULES", &rules),
                ("SCRIPT", &script),
                ("OUTPUT", &output),
                ("FOLDER", &folder),
                ("HALF", &half),
            ],
        )?;
        let [seconds, megabytes] = cost(&command)?;
        Ok([seconds * 1e9 / events as f64, megabytes])
    };
    Ok((events as f64, WORK.iter().map(cost_of).collect::<Result<_>>()?))
}
