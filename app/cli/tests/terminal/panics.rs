//! The shipped binary has no way to be made to panic, so each test here runs itself again in the
//! terminal, and that copy shows a scene and panics.

use std::sync::Mutex;
use std::thread;

use ipcscope_dashboards::{Mode, Scene, show};
use ipcscope_model::Manifest;
use portable_pty::CommandBuilder;

use crate::pty::Terminal;

const IS_COPY: &str = "IPCSCOPE_TEST_PANICS";

fn fail() {
    panic!("first line\nsecond line");
}

/// Has the copy of the test called `name` call `panic` while it holds the terminal.
fn check(name: &str, panic: impl Fn()) {
    if std::env::var_os(IS_COPY).is_some() {
        let scene = Mutex::new(Scene::new(Manifest::default(), Mode::Live(None)));
        let shown = show(&scene, Default::default(), |_| panic(), || false);
        std::process::exit(shown.is_err().into());
    }
    let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("panics::{name}"), "--nocapture"]);
    command.env(IS_COPY, "1");
    command.env("RUST_BACKTRACE", "0");
    let mut terminal = Terminal::run(command);
    terminal.wait_until_taken();
    // Asks for a halt.
    terminal.press("p");
    assert!(!terminal.wait_until_restored().success());
    // In raw mode, the second line would start where the first ended.
    terminal.wait_until("the message", |terminal| {
        terminal.screen().contents().contains("\nfirst line\nsecond line")
    });
}

#[test]
fn in_the_thread_that_draws() {
    check("in_the_thread_that_draws", fail);
}

#[test]
fn in_another_thread() {
    check("in_another_thread", || drop(thread::spawn(fail)));
}
