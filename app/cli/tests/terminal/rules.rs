//! Rules, and the moments that they blame.

use tempfile::TempDir;

use crate::pty::Terminal;
use crate::{TRAP_RECORDING, ipcscope};

/// The file's path is relative, so that what fits beside it on the screen is the same anywhere.
fn with_rules(arguments: &[&str], rules: &str) -> (Terminal, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.rules"), rules).unwrap();
    let mut command = ipcscope(arguments);
    command.args(["--rules", "a.rules"]);
    command.cwd(folder.path());
    (Terminal::run(command), folder)
}

#[test]
fn a_violation_halts_the_cores_shows_its_event_and_outlasts_the_screen() {
    let rules =
        "rule \"no traps\": never trap\nrule \"silence\": never put and channel == \"audio\"";
    let (mut terminal, _folder) = with_rules(&["demo", "--halt-on-violation"], rules);
    terminal.wait_for(&["HALTED 2 of 2", "the rule \"silence\""]);
    terminal.wait_for(&["1 rule failed"]);
    terminal.wait_for(&["▸", "FAIL", "silence"]);
    terminal.wait_for(&["pass so far", "no traps"]);
    terminal.press("v");
    terminal.wait_for(&["▸", "put", "audio"]);
    terminal.press("p");
    terminal.wait_until("the cores run", |now| !now.screen().contents().contains("HALTED"));
    terminal.press("q");
    assert_eq!(terminal.wait_until_restored().exit_code(), 1);
    terminal.wait_for(&["1 passed, 1 failed"]);
}

#[test]
fn a_replay_opens_paused_at_an_event_and_plays_on() {
    let replay = ["replay", TRAP_RECORDING, "--at=1,000"];
    let (mut terminal, _folder) = with_rules(&replay, "rule \"no traps\": never trap");
    terminal.wait_for(&["PAUSED", "event 1,000"]);
    terminal.wait_for(&["╭ Event 1,000 at"]);
    terminal.press("u");
    terminal.wait_for(&["pass so far", "no traps"]);
    terminal.press(" ");
    terminal.wait_for(&["FAIL", "no traps"]);
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}

#[test]
fn a_replay_ends_by_saying_where_a_name_is_misspelt() {
    let rules = "# typo\nrule \"quiet\": never channel == \"audoi\"";
    // After a trap it would be no mistake.
    let healthy = TRAP_RECORDING.replace("trap.mcap", "pipeline.mcap");
    let (mut terminal, _folder) = with_rules(&["replay", &healthy], rules);
    terminal.wait_for(&["REPLAY"]);
    terminal.press("e");
    terminal.wait_for(&[":2:32: no channel"]);
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}
