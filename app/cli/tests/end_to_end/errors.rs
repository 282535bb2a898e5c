//! Each mistake gets one error, which says what to do next, and costs the user nothing.

use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSection};
use tempfile::NamedTempFile;

use crate::support::{CHIP, Recording, committed, elf, failure, ipcscope, success};

#[test]
fn an_elf_that_cannot_be_traced() {
    let folder = tempfile::tempdir().unwrap();
    let (pipeline, stripped) =
        (elf("pipeline"), folder.path().join("stripped").display().to_string());
    let (libraries, _) = success(Command::new("rustc").args(["--print", "target-libdir"]));
    let objcopy = Path::new(libraries.trim()).with_file_name("bin/rust-objcopy");
    success(
        Command::new(objcopy)
            .env("LD_LIBRARY_PATH", Path::new(libraries.trim()).join("../../.."))
            .args(["--strip-all", &pipeline, &stripped]),
    );

    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    for (file, words) in [
        ("missing.elf", ["cannot open missing.elf", "build the firmware"]),
        (&stripped, ["stripped of its symbols", "strip = false"]),
        (&elf("untraced"), ["no ipcscope agent", "agent!"]),
        (manifest, ["not an ELF file", "linker"]),
        ("/", ["not a file", "linker"]),
    ] {
        for command in ["run", "attach"] {
            failure(&mut ipcscope(&[command, CHIP, file]), &words);
        }
    }
    failure(&mut ipcscope(&["run", CHIP, &pipeline, &pipeline]), &["given twice"]);
    failure(&mut ipcscope(&["run", CHIP, &pipeline, &elf("flood")]), &["overlap", "link each"]);
}

/// The same layout, with other code.
pub fn other_build(name: &str) -> NamedTempFile {
    let mut bytes = std::fs::read(elf(name)).unwrap();
    let text = object::File::parse(&*bytes).unwrap().section_by_name(".text").unwrap().file_range();
    let (start, len) = text.unwrap();
    bytes[(start + len / 2) as usize] ^= 1;
    let other = NamedTempFile::new().unwrap();
    std::fs::write(&other, bytes).unwrap();
    other
}

#[test]
fn an_elf_of_another_build_than_the_program_that_is_loaded() {
    let (host, other) = (elf("hosted-shell"), other_build("shell"));
    let other = other.path().to_str().unwrap();
    failure(&mut ipcscope(&["run", CHIP, &host, other]), &["core 1 runs another build", other]);
}

#[test]
fn a_chip_or_a_probe_that_is_not_there() {
    let pipeline = elf("pipeline");
    failure(&mut ipcscope(&["run", &pipeline]), &["pass --chip"]);
    failure(
        &mut ipcscope(&["run", &pipeline, "--chip=qemu-an512"]),
        &["qemu-an512", "did you mean qemu-an521"],
    );
    failure(&mut ipcscope(&["attach", &pipeline, CHIP]), &["ipcscope emulate"]);
    let mut attach = ipcscope(&["attach", &pipeline, "--chip=RP2040"]);
    if probe_rs::probe::list::Lister::new().list_all().is_empty() {
        failure(&mut attach, &["no debug probe was found", "ipcscope demo"]);
    } else {
        // One that happens to be plugged in is left alone.
        failure(attach.arg("--probe=0000:0002"), &["no connected probe matches"]);
    }
}

#[test]
fn a_file_that_is_no_recording() {
    let empty = Recording::unmade();
    std::fs::write(&empty.path, "").unwrap();
    for command in [&["report"][..], &["replay"], &["export", "--format=jsonl"]] {
        for file in [&elf("pipeline"), &empty.path] {
            failure(ipcscope(command).arg(file), &["not an ipcscope recording", "--record"]);
        }
        failure(
            ipcscope(command).arg("missing\x1b[2J.mcap"),
            &[r"cannot open missing\u{1b}[2J.mcap", "check the path"],
        );
    }
}

#[test]
fn a_recording_from_a_later_release() {
    let (later, mut bytes) =
        (Recording::unmade(), std::fs::read(committed("v1/trap.mcap")).unwrap());
    let version = bytes.windows(10).position(|bytes| bytes == b"ipcscope/1").unwrap() + 9;
    bytes[version] = b'9';
    std::fs::write(&later.path, bytes).unwrap();
    failure(&mut ipcscope(&["report", &later.path]), &["version 9", "upgrade ipcscope"]);
}

#[test]
fn an_existing_file_is_replaced_only_by_force_and_only_once_there_is_something_to_write() {
    let kept = Recording::unmade();
    std::fs::write(&kept.path, "precious").unwrap();
    let trap = committed("v1/trap.mcap");
    let export = || {
        let mut command = ipcscope(&["export", "--format=jsonl", "--output", &kept.path]);
        command.arg(&trap);
        command
    };
    failure(&mut ipcscope(&["demo", "--record", &kept.path]), &["already exists", "--force"]);
    failure(&mut export(), &["already exists", "--force"]);
    failure(
        &mut ipcscope(&["attach", CHIP, &elf("pipeline"), "--record", &kept.path, "--force"]),
        &["ipcscope emulate"],
    );
    let own = Recording::unmade();
    std::fs::copy(&trap, &own.path).unwrap();
    failure(
        &mut ipcscope(&["export", "--format=jsonl", &own.path, "--output", &own.path, "--force"]),
        &["also an input"],
    );
    failure(&mut ipcscope(&["demo", "--record", "-"]), &["standard output", "name a file"]);
    assert_eq!(std::fs::read_to_string(&kept.path).unwrap(), "precious");

    success(export().arg("--force"));
    assert!(
        std::fs::read_to_string(&kept.path)
            .unwrap()
            .starts_with(r#"{"time_ns":0,"core":0,"kind":"boot"}"#)
    );
    success(&mut ipcscope(&["demo", "--duration=100ms", "--record", &kept.path, "--force"]));
    assert!(kept.report().events > 0);
}

#[test]
fn a_misplaced_option_and_an_unquoted_value_each_get_their_tip() {
    let tip = |arguments| crate::support::Running::new(&mut ipcscope(arguments)).wait(2).1;
    assert!(tip(&["replay", "t.mcap", "--until", "trap"]).contains("`export` takes --filter"));
    assert!(tip(&["demo", "--inject", "control=SetGain", "{", "db:", "6", "}"]).contains("quotes"));
}
