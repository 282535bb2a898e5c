//! Exports and recordings, as readers that this project did not write see them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Recording, Running, failure, ipcscope, repository, success};

const PROGRAM: &str = env!("CARGO_BIN_EXE_ipcscope");
const FORMATS: [&str; 4] = ["jsonl", "csv", "perfetto", "ctf"];

fn committed(name: &str) -> PathBuf {
    repository().join(format!("tests/recordings/{name}.mcap"))
}

fn export(recording: impl AsRef<Path>, format: &str, output: &Path) -> Command {
    let mut command = ipcscope(&["export", "--format", format, "--output"]);
    command.arg(output).arg(recording.as_ref());
    command
}

/// One of the scripts in `tests/readers`.
fn reader(name: &str) -> Command {
    let python = repository().join("target/readers/bin/python");
    assert!(python.exists(), "the Python readers are missing; run `cargo xtask test`");
    let mut command = Command::new(python);
    command.arg("-B").arg(repository().join(format!("tests/readers/{name}.py")));
    command
}

/// Has each format's reader compare it with the JSONL export, event by event.
fn read_back(recording: &Path, filter: Option<&str>) {
    let folder = tempfile::tempdir().unwrap();
    success(&mut export(recording, "jsonl", &folder.path().join("unfiltered")));
    for format in FORMATS {
        let filter = filter.map(|filter| format!("--filter={filter}"));
        success(export(recording, format, &folder.path().join(format)).args(filter));
    }
    for script in ["read_csv", "read_perfetto", "read_ctf"] {
        success(reader(script).arg(folder.path()));
    }
}

/// Every file under `path`, with its content.
fn contents(path: &Path) -> Vec<(PathBuf, Option<Vec<u8>>)> {
    let entries = path.read_dir().into_iter().flatten();
    let mut all = Vec::from_iter(entries.flat_map(|entry| contents(&entry.unwrap().path())));
    all.push((path.to_owned(), fs::read(path).ok()));
    all.sort();
    all
}

#[test]
fn tasks_calls_logs_halts_and_traps_are_read_back() {
    for name in ["calls", "typed", "explained"] {
        read_back(&repository().join(format!("dashboards/tests/recordings/{name}.mcap")), None);
    }
}

#[test]
fn gaps_are_read_back() {
    read_back(&committed("v1/flood"), Some("time < 300ms"));
}

#[test]
fn a_filter_may_leave_out_either_end_of_anything() {
    for filter in ["put or enter or wake", "get or exit or wait", "time < 0"] {
        read_back(&committed("v2/debugged"), Some(filter));
    }
}

#[test]
fn a_fresh_recording_with_odd_text_is_read_back() {
    let recording = Recording::unmade();
    let odd = ["--inject=echo=hex:001e10", "--inject=echo=text:=1,\"ü\"", "--label=board=ü 7"];
    success(ipcscope(&["demo", "--duration=200ms", "--record", &recording.path]).args(odd));
    read_back(recording.path.as_ref(), None);
    let (said, _) = success(reader("read_mcap").arg(&recording.path));
    assert!(said.contains(r#""labels": {"board": "\u00fc 7"}"#), "{said}");
}

#[test]
fn the_mcap_reader_accepts_committed_recordings_and_notices_damage() {
    let files = contents(&repository().join("tests/recordings"));
    let files = files.iter().filter(|(path, _)| path.extension().is_some_and(|it| it == "mcap"));
    success(reader("read_mcap").args(files.map(|(path, _)| path)));

    let (damaged, mut bytes) = (Recording::unmade(), fs::read(committed("v2/trap")).unwrap());
    // A chunk's CRC comes just before the length and the name of its compression.
    let compression = bytes.windows(8).position(|it| it == b"\x04\0\0\0zstd").unwrap();
    bytes[compression - 1] ^= 1;
    fs::write(&damaged.path, bytes).unwrap();
    let (_, stderr) = Running::new(reader("read_mcap").arg(&damaged.path)).wait(1);
    assert!(stderr.contains("CRCValidationError"), "{stderr}");
}

#[test]
fn a_failed_export_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for format in FORMATS {
        let earlier = folder.path().join(format);
        success(&mut export(committed("v2/debugged"), format, &earlier));
        let before = contents(folder.path());
        for output in [earlier, folder.path().join("new")] {
            let mut again = export(committed("v2/pipeline"), format, &output);
            again.arg("--force");
            // As on a full disk, a write fails part of the way.
            let mut limited = Command::new("sh");
            limited.args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$@\"", "sh", PROGRAM]);
            failure(limited.args(again.get_args()), &["cannot write", "left as it was"]);
            // This mistake is certain only at the end.
            Running::new(again.arg("--filter=time >= 0 or channel == audi")).wait(2);
            assert!(contents(folder.path()) == before, "{format} to {output:?}");
        }
    }
}

#[test]
fn a_ctf_folder_replaces_only_an_earlier_export_and_only_by_force() {
    let folder = tempfile::tempdir().unwrap();
    let (path, recording) = (folder.path(), committed("v2/debugged"));
    failure(ipcscope(&["export", "--format=ctf"]).arg(&recording), &["folder", "--output"]);
    success(&mut export(&recording, "ctf", path));
    failure(&mut export(&recording, "ctf", path), &["already exists", "--force"]);

    fs::write(path.join(".notes"), "mine").unwrap();
    let before = contents(path);
    fs::copy(path.join("core0"), path.join("core9")).unwrap();
    success(export(&recording, "ctf", path).arg("--force"));
    assert!(contents(path) == before);

    fs::write(path.join("core9"), "mine").unwrap();
    let before = contents(path);
    failure(export(&recording, "ctf", path).arg("--force"), &["core9", "new folder"]);
    assert!(contents(path) == before);
}
