//! An emulated board's UART, tied to a socket.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

use crate::support::{
    CHIP, Event, PATIENCE, Recording, Running, elf, failure, ipcscope, success, wait_for,
};

/// A relative path that would trip QEMU's options or a shell.
const SOCKET: &str = "-a b,server=on:$c";

/// `subcommand` with the echoing firmware, run in `folder`.
fn echo(subcommand: &str, folder: &Path, uart: &str) -> Command {
    let mut command = ipcscope(&[subcommand, CHIP, &elf("uart-echo"), "--uart", uart]);
    command.current_dir(folder);
    command
}

/// An echoing board, once it listens at [`SOCKET`] in `folder`.
fn listening(subcommand: &str, folder: &Path) -> Running {
    let mut board = Running::new(&mut echo(subcommand, folder, &format!("listen:{SOCKET}")));
    wait_for("the socket", || {
        board.assert_alive();
        folder.join(SOCKET).exists().then_some(())
    });
    board
}

fn assert_echoes(mut stream: UnixStream, count: usize) {
    let sent = Vec::from_iter((0..=u8::MAX).cycle().take(count));
    let mut received = vec![0; count];
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(&sent).unwrap();
    stream.read_exact(&mut received).unwrap();
    assert!(received.iter().map(|byte| !byte).eq(sent), "{received:?}");
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

#[test]
fn a_listening_board_serves_one_host_program_after_another() {
    let folder = tempdir().unwrap();
    let (board, socket) = (listening("emulate", folder.path()), folder.path().join(SOCKET));
    for count in [4096, 1] {
        assert_echoes(UnixStream::connect(&socket).unwrap(), count);
    }
    let home = fs::canonicalize(&socket).unwrap().parent().unwrap().metadata().unwrap();
    assert_eq!(home.permissions().mode() & 0o077, 0, "other users can reach the socket");
    board.interrupt();
    assert!(is_empty(folder.path()));
}

#[test]
fn a_board_connects_to_a_host_program_and_leaves_its_socket_alone() {
    for options in [&[][..], &["--parallel"]] {
        let folder = tempdir().unwrap();
        let listener = UnixListener::bind(folder.path().join(SOCKET)).unwrap();
        let mut emulate = echo("emulate", folder.path(), &format!("connect:{SOCKET}"));
        let mut board = Running::new(emulate.args(options));
        board.first_line();
        assert_echoes(listener.accept().unwrap().0, 4096);
        board.interrupt();
        assert!(folder.path().join(SOCKET).exists());
    }
}

#[test]
fn two_boards_are_joined() {
    let folder = tempdir().unwrap();
    let _echo = listening("run", folder.path());
    let mut caller = ipcscope(&["run", CHIP, &elf("uart-caller")]);
    caller.arg(format!("--uart=connect:{}", folder.path().join(SOCKET).display()));
    let events =
        Recording::until(&mut caller, |report| report.has_received("answers", 256)).events();
    let answers = events.iter().filter(|event| event.is("get", "answers")).flat_map(Event::words);
    assert_eq!(Vec::from_iter(answers), Vec::from_iter((0..256).rev()));
}

#[test]
fn the_socket_goes_even_if_ipcscope_is_killed() {
    let folder = tempdir().unwrap();
    drop(listening("emulate", folder.path()));
    wait_for("the socket to go", || is_empty(folder.path()).then_some(()));
}

#[test]
fn a_file_that_has_taken_the_sockets_place_is_kept() {
    let folder = tempdir().unwrap();
    let (board, path) = (listening("emulate", folder.path()), folder.path().join(SOCKET));
    fs::remove_file(&path).unwrap();
    fs::write(&path, "mine").unwrap();
    board.interrupt();
    assert_eq!(fs::read_to_string(path).unwrap(), "mine");
}

#[test]
fn a_path_that_cannot_be_used_is_explained_and_left_alone() {
    let folder = tempdir().unwrap();
    let at = |name| folder.path().join(name);
    let _board = listening("emulate", folder.path());
    fs::write(at("file"), "mine").unwrap();
    symlink("nowhere", at("link")).unwrap();
    drop(UnixListener::bind(at("stale")).unwrap());
    for (uart, words) in [
        ("listen:file", ["file already exists", "another path"]),
        ("listen:link", ["link already exists", "another path"]),
        (&format!("listen:{SOCKET}"), ["already exists", "another path"]),
        ("listen:no/folder", ["cannot listen at no/folder", "a folder that"]),
        (&format!("listen:{}", "x".repeat(108)), ["too long", "relative"]),
        ("connect:absent", ["nobody listens at absent", "--uart listen:"]),
        ("connect:stale", ["nobody listens at stale", "refused"]),
        ("connect:file", ["nobody listens at file", "--uart listen:"]),
    ] {
        failure(&mut echo("run", folder.path(), uart), &words);
    }
    assert_eq!(fs::read_to_string(at("file")).unwrap(), "mine");
    assert_eq!(fs::read_link(at("link")).unwrap(), Path::new("nowhere"));
    assert_echoes(UnixStream::connect(at(SOCKET)).unwrap(), 1);

    for uart in ["file", "listen:", "tcp:file"] {
        let (_, error) = Running::new(&mut echo("run", folder.path(), uart)).wait(2);
        assert!(error.contains("write listen:PATH or connect:PATH"), "{error}");
    }
}

#[test]
fn the_demo_takes_the_option() {
    let folder = tempdir().unwrap();
    let listener = UnixListener::bind(folder.path().join("host")).unwrap();
    let mut demo = ipcscope(&["demo", "--duration=10ms", "--uart=connect:host"]);
    success(demo.current_dir(&folder));
    listener.set_nonblocking(true).unwrap();
    listener.accept().expect("the board never connected");
}
