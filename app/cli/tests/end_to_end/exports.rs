//! Exports and recordings, as readers that this project did not write see them.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::stat::Mode;

use crate::support::{
    CHIP, Recording, Running, committed, elf, failure, ipcscope, on_full_disk, repository, success,
};

const FORMATS: [&str; 4] = ["jsonl", "csv", "perfetto", "ctf"];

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

/// Has each format's reader compare it with the JSONL export, event by event. Gives what the
/// readers of CSV, Perfetto and CTF print.
fn read_back(recording: impl AsRef<Path>, filter: Option<&str>) -> [String; 3] {
    let (recording, folder) = (recording.as_ref(), tempfile::tempdir().unwrap());
    success(&mut export(recording, "jsonl", &folder.path().join("unfiltered")));
    for format in FORMATS {
        let filter = filter.map(|filter| format!("--filter={filter}"));
        success(export(recording, format, &folder.path().join(format)).args(filter));
    }
    ["read_csv", "read_perfetto", "read_ctf"].map(|it| success(reader(it).arg(folder.path())).0)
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
        read_back(repository().join(format!("dashboards/tests/recordings/{name}.mcap")), None);
    }
}

#[test]
fn gaps_are_read_back() {
    let [_, perfetto, ctf] = read_back(committed("v1/flood.mcap"), Some("time < 300ms"));
    assert_eq!(BTreeSet::from_iter(perfetto.lines()), BTreeSet::from_iter(ctf.lines()));
    // The core was heard again 2,850 ns before its next event.
    assert_eq!(ctf.lines().next(), Some("0 3009450 32877400"));
}

#[test]
fn a_filter_may_leave_out_either_end_of_anything() {
    for filter in ["put or enter or wake", "get or exit or wait", "time < 0"] {
        read_back(committed("v2/debugged.mcap"), Some(filter));
    }
}

#[test]
fn a_fresh_recording_with_odd_text_is_read_back() {
    let recording = Recording::unmade();
    let odd = ["--inject=echo=hex:001e10", "--inject=echo=text:=1,\"ü\"", "--label=board=ü 7"];
    success(ipcscope(&["demo", "--duration=200ms", "--record", &recording.path]).args(odd));
    read_back(&recording.path, None);
    let (said, _) = success(reader("read_mcap").arg(&recording.path));
    assert!(said.contains(r#""labels": {"board": "\u00fc 7"}"#), "{said}");
}

#[test]
fn names_that_are_hard_to_quote_are_read_back() {
    let names = [
        "say \"a\", b; c",
        "=1+1",
        "'007",
        "TRUE",
        "größe→音",
        r"back\slash\",
        r"\u{1b}[2Jtwo\r\nlines\t",
        r"zero\u{0}byte",
        r#"}; " ?* \u{202e}"#,
    ];
    let recording = Recording::until(&mut ipcscope(&["run", CHIP, &elf("odd-names")]), |report| {
        names.iter().all(|name| report.has_received(name, 2))
    });
    let events = recording.events();
    assert!(names.iter().all(|name| events.iter().any(|event| event.is("get", name))));
    read_back(&recording.path, None);
}

#[test]
fn a_recording_that_is_cut_short_is_read_back() {
    let (cut, bytes) = (Recording::unmade(), fs::read(committed("v2/pipeline.mcap")).unwrap());
    fs::write(&cut.path, &bytes[..bytes.len() / 4]).unwrap();
    let (lines, stderr) = success(&mut export(&cut.path, "jsonl", "-".as_ref()));
    assert!(!lines.is_empty() && stderr.contains("truncated"), "{stderr}");
    read_back(&cut.path, None);
}

#[test]
fn standard_output_by_name_and_a_named_pipe_are_written_directly() {
    let folder = tempfile::tempdir().unwrap();
    let to = |output: &Path| export(committed("v2/debugged.mcap"), "csv", output);
    let (wanted, _) = success(&mut to("-".as_ref()));

    let file = folder.path().join("redirected");
    let status = to("/dev/stdout".as_ref()).stdout(File::create(&file).unwrap()).status();
    assert!(status.unwrap().success() && fs::read_to_string(file).unwrap() == wanted);

    let pipe = folder.path().join("pipe");
    nix::unistd::mkfifo(&pipe, Mode::S_IRWXU).unwrap();
    let writer = Running::new(&mut to(&pipe));
    assert!(success(Command::new("cat").arg(&pipe)).0 == wanted);
    writer.wait(0);
}

#[test]
fn a_link_keeps_its_place_and_a_file_its_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let [link, file, plain] = ["link", "file", "plain"].map(|name| folder.path().join(name));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let through_link = |format| export(committed("v2/debugged.mcap"), format, &link);
    symlink("file", &link).unwrap();
    success(&mut through_link("csv"));
    File::create(&plain).unwrap();
    assert_eq!(mode(&file), mode(&plain));

    fs::set_permissions(&file, Permissions::from_mode(0o604)).unwrap();
    failure(&mut through_link("jsonl"), &["already exists", "--force"]);
    success(through_link("jsonl").arg("--force"));
    assert!(link.is_symlink() && fs::read(&file).unwrap().starts_with(b"{"));
    assert_eq!(mode(&file), 0o604);

    fs::remove_file(&link).unwrap();
    symlink("missing/file", &link).unwrap();
    failure(&mut through_link("csv"), &["cannot make a file in the folder of", "missing"]);
}

#[test]
fn the_mcap_reader_accepts_committed_recordings_and_notices_damage() {
    let files = contents(&repository().join("tests/recordings"));
    let files = files.iter().filter(|(path, _)| path.extension().is_some_and(|it| it == "mcap"));
    success(reader("read_mcap").args(files.map(|(path, _)| path)));

    let (damaged, mut bytes) = (Recording::unmade(), fs::read(committed("v2/trap.mcap")).unwrap());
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
        success(&mut export(committed("v2/debugged.mcap"), format, &earlier));
        let before = contents(folder.path());
        for output in [earlier, folder.path().join("new")] {
            let mut again = export(committed("v2/pipeline.mcap"), format, &output);
            again.arg("--force");
            failure(&mut on_full_disk(16, &again), &["cannot write", "left as it was"]);
            // This mistake is certain only at the end.
            Running::new(again.arg("--filter=time >= 0 or channel == audi")).wait(2);
            assert!(contents(folder.path()) == before, "{format} to {output:?}");
        }
    }
}

#[test]
fn a_ctf_folder_replaces_only_an_earlier_export_and_only_by_force() {
    let folder = tempfile::tempdir().unwrap();
    let (path, recording) = (folder.path(), committed("v2/debugged.mcap"));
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
