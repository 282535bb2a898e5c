//! Injecting, searching and debugging from the keyboard.

use crate::pty::Terminal;
use crate::support::{CHIP, elf, repository};
use crate::{CTRL_U, ipcscope, select_channel};

const UP: &str = "\x1b[A";
const BACKSPACE: &str = "\x7f";

fn pipeline() -> Terminal {
    let mut terminal = Terminal::run(ipcscope(&["run", CHIP, &elf("pipeline")]));
    terminal.wait_until_taken();
    // Both cores have opened it.
    terminal.wait_for(&["control", "app", "dsp"]);
    terminal
}

#[test]
fn a_watch_follows_its_static_while_the_cores_run() {
    let mut terminal = pipeline();
    terminal.press("wframes_p\t\r");
    let count = |terminal: &Terminal| -> Option<u32> {
        let screen = terminal.screen().contents();
        let (_, after) = screen.split_once("FRAMES_PROCESSED ")?;
        after.split_whitespace().next()?.parse().ok()
    };
    terminal.wait_until("a count", |terminal| count(terminal).is_some());
    let first = count(&terminal);
    terminal.wait_until("it rise", |terminal| count(terminal) > first);
    terminal.press("x");
    terminal.wait_for(&["Nothing is watched"]);
}

#[test]
fn a_typed_message_is_completed_sent_found_edited_and_sent_again() {
    let mut terminal = pipeline();
    terminal.press(":cap\tcont\tal\t\r");
    terminal.wait_for(&["Set `capture control=all`"]);

    terminal.press(&format!("i{CTRL_U}cont\t"));
    terminal.wait_for(&["SetReverb"]);
    terminal.press("setg\t");
    terminal.wait_for(&["Inject", "control=Control::SetGain { db: 0 }"]);
    terminal.press(&format!("{}-600 }}\r", BACKSPACE.repeat(3)));
    terminal.wait_for(&["Not sent", "i8"]);
    terminal.press(&format!("{}\r", BACKSPACE.repeat(2)));
    terminal.wait_for(&["» Injected", "db: -6"]);

    terminal.press("/put and injected and payload.db < 0\rf");
    terminal.wait_for(&["match 1 of 1"]);
    terminal.press("r");
    terminal.wait_for(&["Inject", "control=Control::SetGain { db: -6 }"]);
    terminal.press(&format!("{}17 }}\r", BACKSPACE.repeat(3)));
    terminal.wait_for(&["» Injected", "db: -17"]);
    terminal.press("/get and payload.db == -17\r");
    terminal.wait_for(&["▸", "dsp", "get", "control", "INJECTED"]);

    // A pasted line's end sends nothing.
    terminal.press(&format!("i{CTRL_U}\x1b[200~control=SetGain {{\r  db: 3\r}}\r\x1b[201~"));
    terminal.wait_for(&["Inject", "control=SetGain { db: 3 }"]);
    terminal.press(UP);
    terminal.wait_for(&["Inject", "db: -17"]);
}

#[test]
fn a_breakpoint_shows_its_source_and_the_cores_step_and_resume() {
    let source = repository().join("target-agent/firmware/demo/src/dsp.rs");
    let source = std::fs::read_to_string(source).unwrap();
    let (line, text) = (1..).zip(source.lines()).find(|it| it.1.contains("meter.send")).unwrap();
    let is_halted = |terminal: &mut Terminal| terminal.screen().contents().contains("HALTED");

    let mut terminal = pipeline();
    terminal.press("p");
    terminal.wait_for(&["HALTED 2 of 2 cores", "on request"]);
    terminal.press("p");
    terminal.wait_until("the cores resume", |terminal| !is_halted(terminal));

    terminal.press(&format!(":break dsp.rs:{line}\r"));
    terminal.wait_for(&["HALTED", "dsp", "breakpoint 1"]);
    terminal.wait_for(&[&format!("→{line}"), text.trim()]);
    terminal.wait_for(&["▸", "dsp::run", &format!("dsp.rs:{line}")]);
    terminal.press("o");
    terminal.wait_for(&["HALTED", "after a step"]);
    terminal.press("]");
    terminal.wait_for(&["r0 ", "0x"]);
    terminal.press("]");
    terminal.wait_for(&["1 hit", &format!("dsp.rs:{line}")]);
    terminal.press("xp");
    terminal.wait_for(&["None is set"]);
    terminal.wait_until("the core resume", |terminal| !is_halted(terminal));

    terminal.press(":memory FRAMES_PROCESSED\r");
    terminal.wait_for(&["sees it"]);
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}

#[test]
fn a_channel_shows_its_fault_until_that_strikes() {
    let mut terminal = pipeline();
    terminal.press("3");
    terminal.wait_for(&["latency p99"]);
    select_channel(&mut terminal, "echo");
    terminal.press(":fault echo=drop:2:core1\r");
    terminal.wait_for(&["Set `fault"]);
    terminal.wait_for(&["faults", "drop ×2 armed"]);
    terminal.press("i00\r");
    terminal.wait_for(&["faults", "drop ×1 armed, 1 struck"]);
    terminal.press(":mute echo\r");
    terminal.wait_for(&["capture", "MUTED"]);
}
