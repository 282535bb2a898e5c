//! Typing at the firmware.

use crate::pty::Terminal;
use crate::{ESC, ipcscope};

#[path = "../end_to_end/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "only its firmware builds are needed here")]
mod support;

use support::{CHIP, elf};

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
