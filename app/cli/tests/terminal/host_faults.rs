//! A terminal that stalls or goes away, and a disk with no room for the history.

use nix::sys::signal::Signal;

use crate::pty::Terminal;
use crate::support::{Board, Recording, elf, on_full_disk, wait_for};
use crate::{for_terminal, ipcscope};

#[test]
fn a_stalled_terminal_costs_no_event_and_holds_up_no_ending() {
    let recording = Recording::unmade();
    let mut terminal = Terminal::run(ipcscope(&["demo", "--record", &recording.path]));
    terminal.wait_for(&["echo.reply"]);
    terminal.stall();
    let before = wait_for("the recording", || recording.report_so_far());
    let until_ns = before.duration_ns + 1_500_000_000;
    wait_for("the trace to go on", || {
        recording.report_so_far().filter(|it| it.duration_ns > until_ns)
    });
    terminal.signal(Signal::SIGTERM);
    let report = wait_for("it to end", || recording.report_so_far().filter(|it| !it.truncated));
    assert!(report.lost == 0 && terminal.is_running(), "{report:?}");
    terminal.flow();
    assert!(terminal.wait_until_restored().success());
}

#[test]
fn a_terminal_that_goes_away_leaves_a_whole_recording_and_running_cores() {
    let (firmware, recording) = (elf("pipeline"), Recording::unmade());
    let board = Board::new(&[&firmware]);
    let mut attach = ipcscope(&["attach", board.chip, "--probe", &board.probe, &firmware]);
    attach.args(["--record", &recording.path]);
    let mut terminal = Terminal::run(attach);
    terminal.wait_for(&["echo.reply"]);
    terminal.press("p");
    terminal.wait_for(&["HALTED"]);
    let status = terminal.hang_up();
    assert!(status.signal().is_none() && status.exit_code() != 101, "{status}");
    assert!(!recording.report().truncated);
    let log = board.log();
    let count = |word| log.iter().filter(|line| line.ends_with(word)).count();
    assert!(count(": halt") != 0 && count(": halt") == count(": resume"), "{log:#?}");
}

#[test]
fn a_trace_goes_on_when_its_past_finds_no_room() {
    let firmware = elf("flood");
    let board = Board::new(&[&firmware]);
    let attach = for_terminal(&on_full_disk(0, &board.attach(&[&firmware])));
    let mut terminal = Terminal::run(attach);
    terminal.wait_for(&["its past cannot be kept"]);
    terminal.wait_for(&["LIVE"]);
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}
