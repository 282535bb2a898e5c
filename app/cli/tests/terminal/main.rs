//! The real binary in a real pseudo-terminal, on real firmware.
#![cfg(unix)]

mod console;
mod debugging;
mod host_faults;
mod inspect;
mod panics;
mod progress;
mod pty;
mod rules;
mod saving;
#[path = "../end_to_end/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
mod support;
mod travel;

use std::process::Command;

use nix::sys::signal::Signal;
use portable_pty::CommandBuilder;
use pty::Terminal;

const TRAP_RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/trap.mcap");
const CTRL_C: &str = "\x03";
const CTRL_U: &str = "\x15";
const ESC: &str = "\x1b";

fn ipcscope(arguments: &[&str]) -> CommandBuilder {
    for_terminal(&support::ipcscope(arguments))
}

/// The same program, arguments and environment, with colours.
fn for_terminal(command: &Command) -> CommandBuilder {
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => builder.env(name, value),
            None => builder.env_remove(name),
        }
    }
    builder.env_remove("NO_COLOR");
    builder
}

/// The healthy demo, once it has made its channels.
fn live_demo() -> Terminal {
    let mut terminal = Terminal::run(ipcscope(&["demo"]));
    terminal.wait_until_taken();
    terminal.wait_for(&["LIVE", "pipeline", "qemu-an521"]);
    terminal.wait_for(&["echo.reply"]);
    terminal.wait_for(&["echo ", "dsp"]);
    terminal
}

/// Moves from the top of the Channels view's list to `name`.
fn select_channel(terminal: &mut Terminal, name: &str) {
    let channels = terminal.screen().contents();
    let below_heading = channels.lines().skip_while(|row| !row.contains("│ name")).skip(1);
    let row = below_heading.take_while(|row| !row.contains(&format!("{name} "))).count();
    terminal.press(&"j".repeat(row));
}

#[test]
fn the_header_says_that_the_probe_is_away() {
    let mut terminal =
        Terminal::run(ipcscope(&["demo", "--mishap=unplug@100ms", "--reconnect=1h"]));
    terminal.wait_until_taken();
    terminal.wait_for(&["LIVE", "PROBE AWAY since"]);
    terminal.press("q");
    assert_eq!(terminal.wait_until_restored().exit_code(), 2);
}

#[test]
fn keys_switch_views_and_q_quits() {
    let mut terminal = live_demo();
    for (key, panel) in [
        ("2", "Events of app"),
        ("j", "Events of dsp"),
        ("\t", "spent on"),
        ("3", "latency p99"),
        ("4", "Waiting in"),
        ("5", "allocated at"),
        ("6", "No core has faulted"),
        ("7", "following"),
        ("k", "G follows"),
        ("G", "following"),
        (" ", "PAUSED"),
        ("?", "Previous view"),
    ] {
        terminal.press(key);
        terminal.wait_for(&[panel]);
    }
    terminal.press(ESC);
    terminal.wait_until("the help close", |now| !now.screen().contents().contains("Previous view"));
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}

#[test]
fn an_injected_message_comes_back() {
    let mut terminal = live_demo();
    terminal.press(&format!("i{CTRL_U}echo=hex:c0ffe\r"));
    terminal.wait_for(&["Not sent", "two digits"]);
    terminal.press("e\r");
    terminal.wait_for(&["» Injected", "echo"]);

    // A channel's own events stay in sight, where the whole log would soon scroll them away.
    terminal.resize(200, 60);
    terminal.press("3");
    terminal.wait_for(&["╭ Events of"]);
    select_channel(&mut terminal, "echo.reply");
    terminal.wait_for(&["put", "echo.reply", "c0 ff ee"]);

    terminal.press(&format!("i{CTRL_U}ecoh=text:hi\r"));
    terminal.wait_for(&["no channel is called `ecoh`"]);
}

#[test]
fn resizing_redraws() {
    let mut terminal = live_demo();
    for (columns, rows) in [(200, 60), (60, 12), (80, 24)] {
        terminal.resize(columns, rows);
        terminal.wait_until("the frame and footer at the new edges", |terminal| {
            let cell = |row, column| terminal.screen().cell(row, column).unwrap().contents();
            cell(rows - 3, columns - 1) == "╯" && cell(rows - 1, 1) == "q"
        });
    }
}

#[test]
fn a_replay_plays_to_its_end_and_takes_no_injection() {
    let mut terminal = Terminal::run(ipcscope(&["replay", TRAP_RECORDING]));
    terminal.wait_for(&["REPLAY", "trap.mcap"]);
    terminal.press("e");
    terminal.wait_for(&["■ END"]);
    terminal.wait_for(&["TRAP on core 1"]);
    terminal.press("i");
    terminal.wait_for(&["Injection needs a live target"]);
    terminal.press(CTRL_C);
    assert!(terminal.wait_until_restored().success());
}

#[test]
fn the_mouse_clicks_a_tab_and_can_be_left_to_the_terminal() {
    let mut terminal = Terminal::run(ipcscope(&["replay", TRAP_RECORDING]));
    terminal.wait_for(&["Cores▸"]);
    let tabs = terminal.screen().rows(0, 80).nth(2).unwrap();
    let column = tabs[..tabs.find("Cores▸").unwrap()].chars().count() + 1;
    terminal.press(&format!("\x1b[<0;{column};3M\x1b[<0;{column};3m"));
    terminal.wait_for(&["Events of app"]);
    for is_reported in [false, true] {
        terminal.press("\x14");
        terminal.wait_until("Ctrl-T take effect", |it| it.reports_mouse() == is_reported);
    }
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}

#[test]
fn signals_restore_the_terminal() {
    for signal in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        let mut terminal = live_demo();
        terminal.signal(signal);
        assert_eq!(terminal.wait_until_restored().signal(), None, "{signal}");
    }
}

#[test]
fn no_color_sets_no_colour_and_keeps_emphasis() {
    let mut command = ipcscope(&["replay", TRAP_RECORDING]);
    command.env("NO_COLOR", "1");
    let mut terminal = Terminal::run(command);
    terminal.wait_for(&["TRAP on core 1"]);
    let screen = terminal.screen();
    let places = (0..24).flat_map(|row| (0..80).map(move |column| (row, column)));
    let cells: Vec<_> = places.filter_map(|(row, column)| screen.cell(row, column)).collect();
    let plain = vt100::Color::Default;
    assert!(cells.iter().all(|cell| (cell.fgcolor(), cell.bgcolor()) == (plain, plain)));
    assert!(cells.iter().any(|cell| cell.contents() == "✖" && cell.inverse()));
}
