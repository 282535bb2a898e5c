//! Work that takes long. A pipe whose writer has paused makes it take as long as a test likes.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use nix::sys::signal::Signal;
use nix::sys::stat::Mode;

use crate::pty::Terminal;
use crate::{TRAP_RECORDING, ipcscope};

/// Runs a command on `slow.mcap`, of which half has come. It gives the pipe, and the rest.
fn stalled(folder: &Path, arguments: &[&str]) -> (Terminal, File, Vec<u8>) {
    let (path, mut bytes) = (folder.join("slow.mcap"), fs::read(TRAP_RECORDING).unwrap());
    nix::unistd::mkfifo(&path, Mode::S_IRWXU).unwrap();
    let mut command = ipcscope(arguments);
    command.cwd(folder);
    let mut terminal = Terminal::run(command);
    terminal.wait_for(&["Opening slow.mcap"]);
    let (mut pipe, rest) = (File::create(path).unwrap(), bytes.split_off(bytes.len() / 2));
    pipe.write_all(&bytes).unwrap();
    terminal.wait_for(&["Reading slow.mcap"]);
    (terminal, pipe, rest)
}

#[test]
fn progress_is_shown_and_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["export", "slow.mcap", "--format=csv", "--filter=len > 9999", "-o", "out"];
    let (mut terminal, mut pipe, rest) = stalled(folder.path(), &arguments);
    pipe.write_all(&rest).unwrap();
    drop(pipe);
    terminal.wait_for(&["No event matches"]);
    assert!(terminal.wait_until_restored().success());
    assert_eq!(terminal.screen().contents().trim(), "No event matches the filter.");
}

#[test]
fn ctrl_c_leaves_no_file() {
    let commands: [&[&str]; 2] = [
        &["cut", "slow.mcap", "--from=1000s", "-o", "out"],
        &["export", "slow.mcap", "--format=ctf", "-o", "out"],
    ];
    for arguments in commands {
        let folder = tempfile::tempdir().unwrap();
        let (mut terminal, mut pipe, rest) = stalled(folder.path(), arguments);
        terminal.signal(Signal::SIGINT);
        _ = pipe.write_all(&rest);
        drop(pipe);
        terminal.wait_for(&["was interrupted"]);
        assert_eq!(terminal.wait_until_restored().exit_code(), 2);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1, "{arguments:?}");
    }
}
