//! Recordings that were made long ago, or never finished.

use crate::support::{Recording, Running, committed, ipcscope, success};

#[test]
fn recordings_of_each_released_format_give_the_same_report() {
    let v1 = ["pipeline", "flood", "trap", "tour"].map(|name| ("v1", name));
    let v2 = ["pipeline", "debugged", "trap", "tour"].map(|name| ("v2", name));
    for (version, name) in v1.into_iter().chain(v2) {
        let file = committed(&format!("{version}/{name}.mcap"));
        insta::assert_snapshot!(
            format!("{version}-{name}"),
            success(ipcscope(&["report", "--json"]).arg(file)).0
        );
    }
}

/// It is of `c-fixtures/inspected`, with `--type 'refunds=struct order'`.
#[test]
fn a_snapshot_of_format_1_gives_the_same_text() {
    let file = committed("snapshot-v1/hung.snap");
    insta::assert_snapshot!("snapshot-v1", success(&mut ipcscope(&["inspect", &file])).0);
}

/// A note that no longer parses is skipped, and a report does not show what all of them say.
#[test]
fn the_notes_of_format_2_give_the_same_events() {
    for (name, filter) in [
        ("debugged", "halt or fault or injected or put and time < 30ms"),
        ("tour", "log or (ask or answer) and time < 300ms"),
    ] {
        let file = committed(&format!("v2/{name}.mcap"));
        insta::assert_snapshot!(
            format!("v2-{name}-events"),
            success(ipcscope(&["export", "--format=jsonl", "--filter", filter]).arg(file)).0
        );
    }
}

#[test]
fn a_killed_recorder_leaves_a_file_that_opens_and_no_emulator() {
    let scratch = tempfile::tempdir().unwrap();
    let mut seen = 0;
    let (recording, recorder) =
        Recording::start(ipcscope(&["demo"]).env("TMPDIR", scratch.path()), |report| {
            seen = report.events;
            report.has_received("audio", 100)
        });
    #[cfg(target_os = "linux")]
    let processes = || {
        let marker = format!("TMPDIR={}\0", scratch.path().display());
        let environments = std::fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| std::fs::read(entry.ok()?.path().join("environ")).ok());
        environments
            .filter(|environment| String::from_utf8_lossy(environment).contains(&marker))
            .count()
    };
    #[cfg(target_os = "linux")]
    assert!(processes() >= 2, "the program and QEMU are both marked");
    drop(recorder);

    let report = recording.report();
    assert!(report.truncated && report.events >= seen && report.lost == 0, "{report:?}");
    assert!(recording.events().iter().any(|event| event.is("get", "audio")));
    #[cfg(target_os = "linux")]
    crate::support::wait_for("QEMU to end", || (processes() == 0).then_some(()));
    crate::support::wait_for("its files to go", || {
        scratch.path().read_dir().unwrap().next().is_none().then_some(())
    });
}

#[test]
fn a_reader_that_stops_early_is_no_error() {
    let file = committed("v1/pipeline.mcap");
    let mut export = Running::new(ipcscope(&["export", "--format=jsonl"]).arg(file));
    assert!(export.first_line().contains("boot"));
    assert_eq!(export.wait(0).1, "");
}
