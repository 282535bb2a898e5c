//! Each bug of the gallery gives its own finding, and its fixed twin gives none.

mod buffers;
#[path = "../../../src/scenarios/bugs.rs"]
#[expect(dead_code, reason = "the rest is for the program and its assets")]
mod bugs;
#[path = "../../../src/scenarios/choice.rs"]
mod choice;
mod false_alarms;
mod latency;
mod lifecycle;
mod peers;
mod repeats;
mod tasks;
mod waits;

use std::collections::BTreeMap;
use std::sync::Mutex;

use ipcscope_trace::FindingKind;
use tempfile::NamedTempFile;

use crate::demo::source_line;
use crate::support::{CHIP, Finding, Recording, elf, ipcscope};
use bugs::BUGS;

/// By the target's clock, from its reset.
const DEADLINE_NS: u64 = 2_000_000_000;
const TO_DEADLINE: &str = "--duration=2s";

/// The images of one bug, set to run it or its twin.
fn firmware(bug: &str, fixed: bool) -> Vec<NamedTempFile> {
    static BUILT: Mutex<BTreeMap<&str, Vec<u8>>> = Mutex::new(BTreeMap::new());
    let listed = BUGS.iter().find(|it| it.name == bug).expect("`ipcscope demo` lists it");
    let image = |&name: &&'static str| {
        let build = || std::fs::read(elf(name)).unwrap();
        let mut bytes = BUILT.lock().unwrap().entry(name).or_insert_with(build).clone();
        choice::choose(&mut bytes, bug, fixed);
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        file
    };
    listed.images[usize::from(fixed)].iter().map(image).collect()
}

/// Runs a bug or its twin until `options` end the run.
fn record(bug: &str, fixed: bool, options: &[&str]) -> Recording {
    let (firmware, recording) = (firmware(bug, fixed), Recording::unmade());
    let mut run = ipcscope(&["run", CHIP, "--record", &recording.path]);
    let ended = run.args(firmware.iter().map(|it| it.path())).args(options).output().unwrap();
    assert!(matches!(ended.status.code(), Some(0 | 1)), "{ended:?}");
    recording
}

/// By how much a busy host has made core 0's ticks late, by a time. No sleep outlasts a tick.
fn overslept_ns(recording: &Recording, until_ns: u64) -> u64 {
    const TICK_NS: u64 = 1_000_000;
    let mut events = recording.events();
    events.retain(|it| it.core == 0 && it.time_ns <= until_ns);
    let sleeps = events.windows(2).filter(|pair| pair[0].kind == "idle" && pair[1].kind == "wake");
    sleeps.map(|pair| (pair[1].time_ns - pair[0].time_ns).saturating_sub(TICK_NS)).sum()
}

/// Runs a bug until its finding comes at its kind's severity, and its twin for as long as that may
/// take. Whatever else is wrong must be shown as a consequence.
fn diagnose(bug: &str) -> Finding {
    let severity = FindingKind::ALL.iter().find(|it| it.name() == bug).unwrap().severity().name();
    let until = format!("--until=finding == {bug} and severity == {severity}");
    let (recording, twin) = std::thread::scope(|scope| {
        let twin = scope.spawn(|| record(bug, true, &[TO_DEADLINE]).report());
        (record(bug, false, &[&until, "--duration=20s"]), twin.join().unwrap())
    });
    let mut buggy = recording.report();
    assert!(twin.findings.iter().all(|it| it.severity == "note" && it.kind != bug), "{twin:#?}");
    let place = buggy.findings.iter().position(|it| it.kind == bug && it.severity == severity);
    let place = place.unwrap_or_else(|| panic!("{buggy:#?}"));
    let cause = |it: &&Finding| Some(&buggy.findings[it.rest["cause"].as_u64()? as usize]);
    for finding in buggy.findings.iter().filter(|it| it.severity != "note") {
        let root = std::iter::successors(Some(finding), cause).last().unwrap();
        assert_eq!(root.kind, bug, "it is not under the bug's finding: {:#?}", buggy.findings);
    }
    let finding = buggy.findings.remove(place);
    let late_ns = finding.time_ns.saturating_sub(DEADLINE_NS);
    assert!(late_ns == 0 || late_ns <= overslept_ns(&recording, finding.time_ns), "{finding:#?}");
    finding
}

/// The line of the gallery that a finding names.
fn line_of(finding: &Finding) -> String {
    source_line(finding.source.as_ref().unwrap()).trim().into()
}
