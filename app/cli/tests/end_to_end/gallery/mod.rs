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

use tempfile::NamedTempFile;

use crate::support::{CHIP, Finding, Recording, Report, elf, ipcscope, repository};
use bugs::BUGS;

/// By the target's clock, from its reset.
const DEADLINE_NS: u64 = 2_000_000_000;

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

fn record(bug: &str, fixed: bool, options: &[&str], ready: impl Fn(&Report) -> bool) -> Recording {
    let firmware = firmware(bug, fixed);
    Recording::until(
        ipcscope(&["run", CHIP]).args(firmware.iter().map(|it| it.path())).args(options),
        ready,
    )
}

/// Runs a bug until its finding comes, and its twin for as long as that may take. Whatever else is
/// wrong must be shown as a consequence.
fn diagnose(bug: &str) -> Finding {
    let is_late = |report: &Report| report.duration_ns > DEADLINE_NS;
    let is_over =
        |report: &Report| is_late(report) || report.findings.iter().any(|it| it.kind == bug);
    let (mut buggy, twin) = std::thread::scope(|scope| {
        let twin = scope.spawn(|| record(bug, true, &[], is_late).report());
        (record(bug, false, &[], is_over).report(), twin.join().unwrap())
    });
    assert!(twin.findings.iter().all(|it| it.severity == "note" && it.kind != bug), "{twin:#?}");
    let mut roots = buggy.findings.iter().filter(|it| it.rest["cause"].is_null());
    assert!(roots.all(|it| it.kind == bug || it.severity == "note"), "{buggy:#?}");
    let place = buggy.findings.iter().position(|it| it.kind == bug);
    let place = place.unwrap_or_else(|| panic!("{buggy:#?}"));
    let cause = |it: &&Finding| Some(&buggy.findings[it.rest["cause"].as_u64()? as usize]);
    for finding in buggy.findings.iter().filter(|it| it.severity != "note") {
        let root = std::iter::successors(Some(finding), cause).last().unwrap();
        assert_eq!(root.kind, bug, "it is not under the bug's finding: {:#?}", buggy.findings);
    }
    let finding = buggy.findings.remove(place);
    assert!(finding.time_ns <= DEADLINE_NS, "{finding:#?}");
    finding
}

/// The line of the gallery that a finding names.
fn line_of(finding: &Finding) -> String {
    let (file, line) = finding.source.as_ref().unwrap().rsplit_once(':').unwrap();
    let path = repository().join("target-agent/firmware").join(file);
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap().trim().into()
}
