//! `ipcscope doctor`.

use std::process::Command;

use serde_json::Value;

use crate::support::{Board, CHIP, Running, elf, ipcscope, success};

/// What it prints, with single spaces between the columns.
fn doctor(arguments: &[&str], status: i32) -> String {
    let (stdout, _) = Running::new(ipcscope(&["doctor"]).args(arguments)).wait(status);
    stdout.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ") + "\n").collect()
}

#[track_caller]
fn assert_says(checkup: &str, lines: &[&str]) {
    lines.iter().for_each(|line| assert!(checkup.contains(line), "no `{line}` in:\n{checkup}"));
}

#[test]
fn a_running_board_is_checked_and_measured_without_being_touched() {
    let elfs = [&*elf("split-core0"), &*elf("split-core1")];
    let board = Board::new(&elfs);
    let options = ["doctor", "--json", "--link=slow", CHIP, "--probe", &board.probe];
    let checkup: Value = serde_json::from_str(&success(ipcscope(&options).args(elfs)).0).unwrap();
    let checks = checkup["checks"].as_array().unwrap();
    for subject in ["chip", "QEMU", "split-core0", "split-core1", "target", "core 0", "core 1"] {
        let levels = checks.iter().filter(|it| it["subject"] == subject).map(|it| &it["level"]);
        let levels = Vec::from_iter(levels);
        assert!(!levels.is_empty() && levels.iter().all(|it| *it == "ok"), "{checkup:#}");
    }
    // A busy host makes the link slower than its model. Only single transfers can be faster, as
    // the emulated probe makes up for a stall.
    let figure = |name: &str| checkup["link"][name].as_u64().unwrap();
    assert!((1..=160_000).contains(&figure("bytes_per_second")), "{checkup:#}");
    assert!(figure("round_trip_ns") > 0);
    assert!(figure("messages_per_second") > figure("pooled_messages_per_second"));
    assert_eq!(board.log(), [""; 0]);
}

#[test]
fn a_wrong_rate_and_a_missing_tick_are_named() {
    let checkup = doctor(&[&elf("ailing"), CHIP, "--parallel"], 1);
    assert_says(
        &checkup,
        &[
            "error core 0 its clock states 2,000,000 Hz but counts about",
            "warning core 1 its agent has started, but its time stands still; call the agent's tick",
        ],
    );
}

#[test]
fn firmware_that_outruns_the_link_is_told_what_to_change() {
    let checkup = doctor(&[&elf("flood"), CHIP, "--link=slow"], 0);
    assert_says(&checkup, &["so events will be lost; --mute", "a high-speed USB probe"]);
}

#[test]
fn an_elf_is_checked_against_a_chip_that_is_not_connected() {
    let scratch = tempfile::tempdir().unwrap();
    let bare = scratch.path().join("bare").display().to_string();
    success(Command::new("arm-none-eabi-objcopy").args(["--strip-debug", &elf("minimal"), &bare]));
    // That probe is nowhere, whatever this machine has plugged in.
    let checkup = doctor(&[&bare, "--chip=RP2040", "--probe=ffff:ffff"], 1);
    assert_says(
        &checkup,
        &[
            "ok chip RP2040 with 2 cores",
            "ok bare an agent of wire version 1 for 1 core",
            "warning bare has no debug information",
            "outside the RAM of RP2040, which is 0x20000000..",
        ],
    );
}

#[test]
fn each_fault_is_listed_and_the_rest_is_still_checked() {
    let mut command = ipcscope(&["doctor", &elf("untraced"), CHIP]);
    let (checkup, summary) = Running::new(command.env("PATH", "")).wait(1);
    assert_says(&checkup, &["need qemu-system-arm", "no ipcscope agent", "qemu-an521 with 2"]);
    assert_eq!(summary, "Found 2 errors to put right.\n");
}

#[test]
fn a_board_that_runs_other_firmware_is_still_measured() {
    let board = Board::new(&[&elf("minimal")]);
    let checkup = doctor(&[&elf("flood"), CHIP, "--probe", &board.probe], 1);
    assert_says(&checkup, &["error target the target is not running", "ok link carries about"]);
}
