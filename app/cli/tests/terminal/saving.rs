//! `:save`.

use crate::pty::Terminal;
use crate::{TRAP_RECORDING, ipcscope, support};

fn save(terminal: &mut Terminal, command: &str, answer: &str) {
    terminal.press(&format!(":save {command}\r"));
    terminal.wait_for(&[answer]);
}

fn quit(mut terminal: Terminal) {
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}

fn report(folder: &tempfile::TempDir, file: &str) -> String {
    let mut command = support::ipcscope(&["report", file]);
    support::success(command.current_dir(folder)).0
}

#[test]
fn a_range_of_a_replay_is_saved_but_not_over_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(TRAP_RECORDING, folder.path().join("a.mcap")).unwrap();
    let mut command = ipcscope(&["replay", "a.mcap", "--at=1"]);
    command.cwd(folder.path());
    let mut terminal = Terminal::run(command);
    terminal.wait_until_taken();
    save(&mut terminal, "a.mcap 200ms..400ms --force", "is also an input");
    save(&mut terminal, "b.mcap 200ms..400ms", "Saved 200 ms to 400 ms");
    save(&mut terminal, "b.mcap 200ms..400ms", "already exists");
    terminal.press(":save c.mcap 100s..200s\rq");
    terminal.wait_for(&["The range was not saved: the trace ends before"]);
    assert!(terminal.wait_until_restored().success());
    assert!(report(&folder, "b.mcap").contains("error [trap]"));
}

#[test]
fn a_range_of_a_live_trace_is_saved_with_no_recording() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = ipcscope(&["demo", "trap"]);
    command.cwd(folder.path());
    let mut terminal = Terminal::run(command);
    terminal.wait_until_taken();
    terminal.wait_for(&["TRAP on core 1"]);
    save(&mut terminal, "b.mcap 300ms..", "Saved 300 ms to");
    quit(terminal);
    let report = report(&folder, "b.mcap");
    assert!(
        ["cut.offset_ns", "error [trap]", "Frame"].iter().all(|it| report.contains(it)),
        "{report}"
    );
}
