//! Programs that one core loads into another, and the files and console that they are served.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::Command;

use nix::sys::stat::Mode;
use serde_json::Value;
use tempfile::tempdir;

use crate::support::{
    Board, CHIP, Event, PATIENCE, Recording, Report, Running, elf, failure, ipcscope,
};

const DENIED: &str = "the server does not allow it";

fn is_done(report: &Report) -> bool {
    report.has_received("passed", 1)
}

/// Records until the firmware is done, and also gives what was told on standard error.
fn until_done(command: &mut Command) -> (Recording, String) {
    let (recording, recorder) = Recording::start(command, |report| {
        let main_traps = report.findings.iter().find(|it| it.kind == "trap" && it.core == 0);
        assert!(main_traps.is_none(), "{main_traps:?}");
        is_done(report)
    });
    let (_, told) = recorder.interrupt();
    (recording, told)
}

/// What `core` printed, of all that was told.
fn printed<'a>(told: &'a str, core: &str) -> Vec<&'a str> {
    told.lines().filter_map(|line| line.strip_prefix(&format!("[{core}] "))).collect()
}

fn exit_codes(recording: &Recording) -> Vec<i64> {
    let finishes = recording.matching::<Value>("finish");
    finishes.iter().map(|event| event["value"].as_i64().unwrap()).collect()
}

fn input(text: &str) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file.rewind().unwrap();
    file
}

fn hosted_shell() -> Command {
    ipcscope(&["run", CHIP, &elf("hosted-shell"), &elf("shell")])
}

/// Types each command at the shell, checks the result that it prints, and gives all that was told.
fn converse(run: &mut Command, dialogue: &[(&str, &str)]) -> String {
    let typed = String::from_iter(dialogue.iter().map(|(command, _)| format!("{command}\n")));
    let (_, told) = until_done(run.stdin(input(&typed)));
    let results = dialogue.iter().map(|(command, result)| format!("{command}: {result}"));
    assert_eq!(printed(&told, "shell")[1..], Vec::from_iter(results));
    told
}

fn assert_served_by_main(recording: &Recording, told: &str) {
    assert_eq!(exit_codes(recording), [-2, 0, 42, -1, -1, -1, -1, -7]);
    let lines = printed(told, "shell");
    let too_many = "hoard a: too many files are open";
    assert_eq!(
        Vec::from_iter(lines.iter().copied().filter(|&line| line != "ready")),
        [
            "copy a b: done",
            "show b -4: wxyz",
            "show c 0: no file has that path",
            too_many,
            too_many
        ]
    );
    assert_eq!(lines.iter().filter(|&&line| line == "ready").count(), 8);
    let report = recording.report();
    assert_eq!((report.lost, &*report.channel("io").kind), (0, "io"));
    let findings = Vec::from_iter(report.findings.iter().map(|it| (&*it.kind, it.core)));
    assert!(!findings.is_empty() && findings.iter().all(|&it| it == ("trap", 1)), "{report:?}");
}

#[test]
fn the_main_core_loads_serves_and_relaunches_an_image_that_only_it_holds() {
    let (main, shell) = (elf("served-shell"), elf("shell"));
    let board = Board::new(&[&main]);
    until_done(&mut board.attach(&[&main]));
    let (recording, told) = until_done(&mut board.attach(&[&main, &shell]));
    assert_served_by_main(&recording, &told);
    // Each trap replaced the one before, while no host read that core.
    let findings = recording.report().findings;
    assert!(findings[0].message.ends_with("(3 earlier traps were not read)"), "{findings:?}");
}

#[test]
fn run_traces_each_launch_and_leaves_unwanted_input_alone() {
    for options in [&[][..], &["--parallel"]] {
        let mut unwanted = input("exit 9\n");
        let mut run = ipcscope(&["run", CHIP, &elf("served-shell"), &elf("shell")]);
        let (recording, told) = until_done(run.args(options).stdin(unwanted.try_clone().unwrap()));
        assert_served_by_main(&recording, &told);
        assert_eq!(recording.matching::<Value>("launch").len(), 8);
        assert_eq!(unwanted.stream_position().unwrap(), 0);
    }
}

#[test]
fn the_main_image_takes_the_core_over_from_a_program() {
    let mut run = ipcscope(&["run", CHIP, &elf("load-then-spawn")]);
    let (recording, recorder) =
        Recording::start(&mut run, |report| report.has_received("numbers", 10));
    assert_eq!(printed(&recorder.interrupt().1, "main"), ["Hello from core 1"; 2]);
    assert_eq!(exit_codes(&recording), [0, 0]);
    let events = recording.events();
    let gets = events.iter().filter(|event| event.is("get", "numbers") && event.core == 1);
    assert_eq!(Vec::from_iter(gets.flat_map(Event::words)), Vec::from_iter(0..10));
    assert!(recording.report().findings.is_empty());
}

#[test]
fn the_host_serves_files_inside_its_folder() {
    let folder = tempdir().unwrap();
    let inside = |name| folder.path().join(name);
    let text = String::from_iter((0..600).map(|number| format!("{number:03},")));
    fs::create_dir(inside("sub")).unwrap();
    fs::write(inside("from"), &text).unwrap();
    fs::write(inside("log"), "what was here before").unwrap();
    symlink("../from", inside("sub/link")).unwrap();
    let told = converse(
        hosted_shell().arg("--host-dir").arg(folder.path()),
        &[
            ("copy from sub/to", "done"),
            ("show sub/to 400", "100,101,102,103,"),
            ("show sub/link -4", "599,"),
            ("show sub/../from -9999", "the request is invalid"),
            ("create log one", "done"),
            ("append log ,two", "done"),
            ("update log O", "done"),
            ("poke log 3", "done"),
            ("poke log 2000000000", "the server's storage failed"),
            ("update absent x", "no file has that path"),
            ("hoard from", "too many files are open"),
        ],
    );
    assert_eq!(fs::read_to_string(inside("sub/to")).unwrap(), text);
    assert_eq!(fs::read_to_string(inside("log")).unwrap(), "One!two");
    assert!(!told.contains("Injected"), "{told}");
}

#[test]
fn the_host_serves_each_launch_afresh() {
    // More untidy exits than the board has room for channels.
    let typed = input(&("exit 5\n".repeat(30) + "panic\nwhat"));
    let (recording, told) = until_done(hosted_shell().stdin(typed));
    assert_eq!(exit_codes(&recording), [&[5; 30][..], &[-1, 0]].concat());
    assert_eq!(printed(&told, "shell"), [&["ready"; 32][..], &["what: no such command"]].concat());
}

#[test]
fn files_are_denied_without_a_folder() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("here"), "text").unwrap();
    let told = converse(
        hosted_shell().current_dir(&folder),
        &[("show here 0", DENIED), ("create new x", DENIED)],
    );
    assert_eq!(told.matches("--host-dir").count(), 1, "{told}");
    assert!(!folder.path().join("new").exists());
    for bad in ["absent", "here"] {
        let mut run = hosted_shell();
        failure(run.current_dir(&folder).args(["--host-dir", bad]), &[bad, "--host-dir"]);
    }
}

#[test]
fn there_is_no_way_out_of_the_folder() {
    let outside = tempdir().unwrap();
    let (secret, folder) = (outside.path().join("secret"), outside.path().join("served"));
    fs::write(&secret, "untouched").unwrap();
    fs::create_dir_all(folder.join("sub")).unwrap();
    symlink("../secret", folder.join("relative")).unwrap();
    symlink(&secret, folder.join("absolute")).unwrap();
    symlink("..", folder.join("up")).unwrap();
    symlink("../made", folder.join("dangling")).unwrap();
    fs::hard_link(&secret, folder.join("hard")).unwrap();
    nix::unistd::mkfifo(&folder.join("fifo"), Mode::S_IRWXU).unwrap();

    let ways =
        ["../secret", "sub/../../secret", "relative", "absolute", "up/secret", "fifo", "sub"];
    let ways = ways.into_iter().chain(secret.to_str());
    let both = ways.flat_map(|way| [format!("show {way} 0"), format!("create {way} x")]);
    let writes = ["create dangling x", "create ../made x", "create hard x", "append hard x"];
    let commands = Vec::from_iter(both.chain(writes.map(String::from)));
    converse(
        hosted_shell().arg("--host-dir").arg(&folder),
        &Vec::from_iter(commands.iter().map(|command| (&**command, DENIED))),
    );
    assert_eq!(fs::read_to_string(&secret).unwrap(), "untouched");
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 2);
}

#[test]
fn the_recording_and_the_elfs_cannot_be_written() {
    let recording = Recording::unmade();
    let folder = Path::new(&recording.path).parent().unwrap();
    for name in ["hosted-shell", "shell"] {
        fs::copy(elf(name), folder.join(name)).unwrap();
    }
    symlink("t.mcap", folder.join("alias")).unwrap();
    let commands = ["create t.mcap x", "append alias x", "update shell x", "create hosted-shell x"];
    let mut run = ipcscope(&["run", CHIP, "hosted-shell", "shell", "--host-dir=."]);
    run.args(["--record", &recording.path]).current_dir(folder).stdin(input(&commands.join("\n")));
    let mut recorder = Running::new(&mut run);
    recording.await_report(&mut recorder, is_done);
    let (_, told) = recorder.interrupt();
    assert_eq!(printed(&told, "shell")[1..], commands.map(|it| format!("{it}: {DENIED}")));
    assert!(!recording.report().truncated);
    for name in ["hosted-shell", "shell"] {
        assert!(fs::read(folder.join(name)).unwrap() == fs::read(elf(name)).unwrap());
    }
}

#[test]
fn firmware_goes_on_with_no_host_and_a_late_one_serves_only_who_still_waits() {
    let (folder, firmware) = (tempdir().unwrap(), elf("unheard"));
    let socket = folder.path().join("uart");
    let listener = UnixListener::bind(&socket).unwrap();
    let board = Board::new(&[&firmware, &format!("--uart=connect:{}", socket.display())]);
    let (mut uart, _) = listener.accept().unwrap();
    uart.set_read_timeout(Some(PATIENCE)).unwrap();
    uart.read_exact(&mut [0]).expect("the firmware gave up on the host in good time");

    let (_, told) = until_done(board.attach(&[&firmware]).arg("--host-dir").arg(folder.path()));
    assert_eq!(printed(&told, "main"), Vec::from_iter((0..100).map(|it| format!("line {it}"))));
    assert_eq!(fs::read_to_string(folder.path().join("fresh")).unwrap(), "once");
    assert!(!folder.path().join("stale").exists());
}
