//! Each bug of the gallery gives its own finding, and its fixed twin gives none.

mod buffers;
#[path = "../../../src/scenarios/choice.rs"]
mod choice;
mod lifecycle;
mod waits;

use std::sync::LazyLock;

use tempfile::NamedTempFile;

use crate::support::{CHIP, Finding, Recording, Report, elf, ipcscope, repository};

/// By the target's clock, from its reset.
const DEADLINE_NS: u64 = 2_000_000_000;

/// The gallery's firmware, set to run one bug.
fn firmware(bug: &str, fixed: bool) -> NamedTempFile {
    static GALLERY: LazyLock<Vec<u8>> = LazyLock::new(|| std::fs::read(elf("gallery")).unwrap());
    let (mut bytes, file) = (GALLERY.clone(), NamedTempFile::new().unwrap());
    choice::choose(&mut bytes, bug, fixed);
    std::fs::write(&file, bytes).unwrap();
    file
}

fn record(bug: &str, fixed: bool, options: &[&str], ready: impl Fn(&Report) -> bool) -> Recording {
    let firmware = firmware(bug, fixed);
    Recording::until(ipcscope(&["run", CHIP]).arg(firmware.path()).args(options), ready)
}

/// Runs a bug until its finding comes, and its twin for as long as that may take.
fn diagnose(bug: &str) -> Finding {
    let is_late = |report: &Report| report.duration_ns > DEADLINE_NS;
    let is_over =
        |report: &Report| is_late(report) || report.findings.iter().any(|it| it.kind == bug);
    let (mut buggy, twin) = std::thread::scope(|scope| {
        let twin = scope.spawn(|| record(bug, true, &[], is_late).report());
        (record(bug, false, &[], is_over).report(), twin.join().unwrap())
    });
    assert!(twin.findings.iter().all(|it| it.severity == "note" && it.kind != bug), "{twin:#?}");
    let place = buggy.findings.iter().position(|it| it.kind == bug);
    let finding = buggy.findings.remove(place.unwrap_or_else(|| panic!("{buggy:#?}")));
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
