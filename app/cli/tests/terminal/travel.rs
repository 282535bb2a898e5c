//! Time travel, in a recording and behind a live trace.

use crate::pty::Terminal;
use crate::{TRAP_RECORDING, ipcscope, live_demo};

#[test]
fn a_replay_goes_back_from_its_trap_and_finds_it_again() {
    let mut terminal = Terminal::run(ipcscope(&["replay", TRAP_RECORDING]));
    terminal.wait_for(&["TRAP on core 1"]);
    terminal.press("7s@500\r...,");
    terminal.wait_for(&["PAUSED", "event 502"]);
    terminal.wait_for(&["╭ Event 502 at"]);
    assert!(!terminal.screen().contents().contains("TRAP on core 1"));
    terminal.press("/trap\r");
    terminal.wait_for(&["match 1 of 1"]);
    terminal.wait_for(&["▸", "TRAP"]);
    terminal.wait_for(&["TRAP on core 1"]);
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}

#[test]
fn a_live_trace_is_scrolled_back_with_no_recording() {
    let mut terminal = live_demo();
    terminal.press("7g");
    terminal.wait_for(&["╭ Event 1 at"]);
    terminal.wait_for(&["▸", "boot"]);
    let newer = |terminal: &Terminal| {
        terminal.screen().rows(0, u16::MAX).find(|row| row.contains(" newer;")).unwrap_or_default()
    };
    let before = newer(&terminal);
    terminal.wait_until("capture go on", |now| newer(now) != before);
    terminal.press("{{{{{{{ ");
    terminal.wait_for(&["▶ PAST", "1µs/s"]);
    terminal.press("e");
    terminal.wait_for(&["● NOW"]);
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}

#[test]
fn a_finding_leads_to_the_story_of_its_evidence() {
    let mut terminal = Terminal::run(ipcscope(&["demo", "use-after-free"]));
    terminal.wait_until_taken();
    terminal.press("F");
    terminal.wait_for(&["╭ use-after-free"]);
    terminal.press("Y");
    terminal.wait_for(&["Story of", "on uplink"]);
    terminal.wait_for(&["No alloc was seen since its buffer was freed"]);
}
