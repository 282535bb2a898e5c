//! Typing at the firmware.

use portable_pty::CommandBuilder;

use crate::pty::Terminal;
use crate::support::{CHIP, elf};
use crate::{CTRL_C, ESC, ipcscope};

#[test]
fn a_line_typed_in_the_console_view_reaches_the_firmware() {
    let mut terminal = Terminal::run(ipcscope(&["run", CHIP, &elf("hosted-shell"), &elf("shell")]));
    terminal.wait_until_taken();
    terminal.press("c");
    terminal.wait_for(&["ready"]);
    terminal.press("\rshow notes 0\r");
    terminal.wait_for(&["show notes 0: the server does not allow it"]);
    terminal.press(ESC);
    terminal.wait_for(&["--host-dir"]);
    assert!(!terminal.screen().contents().contains("Injected"));
}

#[test]
fn a_trace_in_the_background_goes_on_and_reads_the_terminal_once_it_is_in_front() {
    // The tour asks for input between its prompt and its first count of alarms.
    let script = r#"set -m; "$0" demo tour --headless & read line; fg"#;
    let mut shell = CommandBuilder::new("bash");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_ipcscope")]);
    shell.env("IPCSCOPE_CONFIG", "");
    let mut terminal = Terminal::run(shell);
    terminal.wait_for(&["alarms; the peak is"]);
    terminal.press("\r1234\r");
    terminal.wait_for(&["the limit is now 1234"]);
    terminal.press(CTRL_C);
    terminal.wait_for(&["The console's last line"]);
}
