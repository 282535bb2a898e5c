//! Healthy firmware gives no error or warning, however badly it is watched.

use std::path::Path;

use super::{BUGS, firmware};
use crate::support::{Board, Recording, elf, ipcscope, success};

/// The halt is as long as the most patient lint waits.
const SCRIPT: &str =
    "sleep(ms(200)); halt(cores().len() - 1); sleep(ms(1000)); resume(); sleep(ms(1000));
    assert(now() > 0);";

/// Attaches late over the slow link, and halts a core for a while. It gives what was raised.
fn alarms(name: &str, elfs: &[&str], script: &Path) -> Vec<String> {
    let board = Board::new(elfs);
    success(board.attach(elfs).arg("--duration=300ms"));
    let recording = Recording::unmade();
    let mut watch = ipcscope(&["script", "--attach", "--chip=qemu-an521", "--link=slow"]);
    watch.args(["--probe", &board.probe, "--record", &recording.path]).arg(script).args(elfs);
    let ended = watch.output().unwrap();
    assert!(String::from_utf8_lossy(&ended.stderr).contains("Resumed."), "{name}: {ended:?}");
    let report = recording.report();
    assert!(report.events > 0 && !report.truncated, "{name}: {report:?}");
    let raised = report.findings.iter().filter(|finding| finding.severity != "note");
    raised.map(|it| format!("{name}: [{}] {}", it.kind, it.message)).collect()
}

#[test]
fn none_after_a_late_attach_over_the_slow_link_and_a_halt() {
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, SCRIPT).unwrap();
    let twins = Vec::from_iter(BUGS.iter().map(|bug| (bug.name, firmware(bug.name, true))));
    let paths = |files: &[tempfile::NamedTempFile]| {
        Vec::from_iter(files.iter().map(|file| file.path().display().to_string()))
    };
    let mut demos = ["tour", "pipeline", "flood"].map(|name| (name, vec![elf(name)]));
    demos[0].1.push(elf("tour") + "-dsp");
    let all = demos.into_iter().chain(twins.iter().map(|(name, files)| (*name, paths(files))));
    // All at once, which is quick as their cores mostly sleep, and makes for a busy host.
    let raised: Vec<_> = std::thread::scope(|scope| {
        let script = script.path();
        let runs = Vec::from_iter(all.map(|(name, elfs)| {
            scope.spawn(move || alarms(name, &Vec::from_iter(elfs.iter().map(|it| &**it)), script))
        }));
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    assert!(raised.is_empty(), "{raised:#?}");
}
