//! A full disk, output that stalls or closes, and signals.

use std::io::{PipeReader, PipeWriter, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::signal::Signal;
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::support::rounds::{Rounds, chunks};
use crate::support::{
    Board, CHIP, Recording, Running, committed, elf, failure, ipcscope, on_full_disk, wait_for,
};

fn file(text: &str) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file
}

fn neighbours(recording: &Recording) -> usize {
    Path::new(&recording.path).parent().unwrap().read_dir().unwrap().count() - 1
}

fn closed_pipe() -> PipeWriter {
    std::io::pipe().unwrap().1
}

/// A pipe that is full until it is read.
fn stalled_pipe() -> (PipeReader, PipeWriter) {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut filler = writer.try_clone().unwrap();
    std::thread::spawn(move || filler.write_all(&vec![b'\n'; 2 << 20]));
    reader.read_exact(&mut [0]).unwrap();
    (reader, writer)
}

#[test]
fn a_full_disk_ends_a_trace_with_an_error_and_what_fitted_opens() {
    let pipeline = elf("pipeline");
    // Its RAM is a file, so the board has a disk of its own.
    let board = Board::new(&[&pipeline]);
    for options in [&[][..], &["--keep=60s"]] {
        let (recording, mut attach) = (Recording::unmade(), board.attach(&[&pipeline]));
        attach.args(options).args(["--record", &recording.path]);
        failure(&mut on_full_disk(400, &attach), &["cannot write", &recording.path]);
        let report = recording.report();
        assert!(report.truncated && report.events > 0 && neighbours(&recording) == 0, "{report:?}");
    }
}

#[test]
fn a_full_disk_leaves_an_earlier_cut_or_junit_file_as_it_was() {
    let (earlier, trap) = (Recording::unmade(), committed("v2/trap.mcap"));
    std::fs::write(&earlier.path, "precious").unwrap();
    let cut = ipcscope(&["cut", &trap, "--from=1", "--force", "-o", &earlier.path]);
    failure(&mut on_full_disk(1, &cut), &["cannot write", &earlier.path]);

    let mut check = ipcscope(&["check", &trap, "--force", "--junit", &earlier.path]);
    check.args(["--rules", &committed("trap.rules")]);
    let (results, told) = Running::new(&mut on_full_disk(0, &check)).wait(2);
    assert!(results.contains("passed") && told.contains("left as it was"), "{results}{told}");
    assert_eq!(std::fs::read_to_string(&earlier.path).unwrap(), "precious");
    assert_eq!(neighbours(&earlier), 0);

    let mut report = on_full_disk(0, &ipcscope(&["report", &trap]));
    report.stdout(tempfile::tempfile().unwrap()).stderr(Stdio::piped());
    assert!(Running::as_piped(&mut report).wait(2).1.contains("cannot write to standard output"));
}

#[test]
fn closed_pipes_change_no_exit_status() {
    let (trap, rules) = (committed("v2/trap.mcap"), file("rule \"sound\": never trap"));
    let script = file("print(1); assert_eq(count(\"trap\"), 0)");
    let [rules, script] = [&rules, &script].map(|file| file.path().to_str().unwrap());
    let cases: [(&[&str], _); 8] = [
        (&["report", &trap], 0),
        (&["check", &trap, "--rules", rules], 1),
        (&["diff", &committed("v2/pipeline.mcap"), &trap], 1),
        (&["script", script, &trap], 1),
        (&["doctor", "--chip=qemu-an521", "missing.elf"], 1),
        (&["report", "missing.mcap"], 2),
        (&["demo", "--duration=20ms", "--until=trap"], 1),
        (&["run", CHIP, &elf("pipeline"), "--duration=20ms", "--halt-to-read"], 0),
    ];
    for (arguments, status) in cases {
        println!("{arguments:?}");
        let mut command = ipcscope(arguments);
        Running::as_piped(command.stdout(closed_pipe()).stderr(closed_pipe())).wait(status);
    }
}

#[test]
fn junit_is_written_although_standard_output_fails() {
    let (junit, trap) = (Recording::unmade(), committed("v2/trap.mcap"));
    let mut check = ipcscope(&["check", &trap, "--junit", &junit.path]);
    check.args(["--rules", &committed("trap.rules")]);
    // A socket with no peer refuses each write, and not as a closed pipe does.
    let unwritable = OwnedFd::from(UnixDatagram::unbound().unwrap());
    let (_, told) = Running::as_piped(check.stdout(unwritable).stderr(Stdio::piped())).wait(2);
    assert!(told.contains("cannot write to standard output"), "{told}");
    assert!(std::fs::read_to_string(&junit.path).unwrap().contains("</testsuites>"));
}

#[test]
fn ctrl_c_ends_a_script_that_only_waits_to_print() {
    let (trap, script) = (committed("v2/trap.mcap"), file("assert(cores().len() > 0)"));
    for target in [trap.as_str(), "--demo=pipeline"] {
        let (junit, (_reader, writer)) = (Recording::unmade(), stalled_pipe());
        let mut command = ipcscope(&["script", script.path().to_str().unwrap(), target]);
        command.args(["--timeout=4min", "--junit", &junit.path]);
        let mut running = Running::as_piped(command.stdout(writer).stderr(Stdio::piped()));
        wait_for("the results", || {
            running.assert_alive();
            std::fs::metadata(&junit.path).ok()
        });
        running.signal(Signal::SIGINT);
        assert_eq!(running.end().0, None, "{target}");
    }
}

#[test]
fn stalled_output_costs_no_event_and_holds_up_no_ending() {
    let (recording, (mut reader, writer)) = (Recording::unmade(), stalled_pipe());
    let start = |mut demo: Command| {
        Running::as_piped(demo.stdout(writer.try_clone().unwrap()).stderr(writer))
    };
    let mut demo = start(ipcscope(&["demo", "trap", "--record", &recording.path]));
    recording.await_report(&mut demo, |report| !report.findings.is_empty());
    demo.signal(Signal::SIGTERM);
    assert_eq!(recording.await_report(&mut demo, |report| !report.truncated).lost, 0);
    let mut said = String::new();
    reader.read_to_string(&mut said).unwrap();
    demo.wait(0);
    assert!(said.trim_start().starts_with("Tracing") && said.contains("error [trap]"));
}

#[test]
fn a_signal_ends_the_recording_whole_and_then_qemu() {
    for signal in [Signal::SIGTERM, Signal::SIGHUP] {
        let scratch = tempfile::tempdir().unwrap();
        let mut demo = ipcscope(&["demo"]);
        let (recording, mut running) =
            Recording::start(demo.env("TMPDIR", scratch.path()), |it| it.has_received("audio", 1));
        running.signal(signal);
        assert!(running.wait(0).0.contains("audio") && !recording.report().truncated, "{signal}");
        // The board's folder is the last thing to go.
        assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_signal_gives_the_target_back_as_it_was_found() {
    let firmware = elf("with-defmt");
    let board = Board::new(&[&firmware]);
    let mut bench = crate::wild::Bench::new(&board, &firmware);
    let modes = wait_for("the channels", || bench.rtt_modes());
    for signal in [Signal::SIGTERM, Signal::SIGHUP] {
        let mut attach = board.attach(&[&firmware]);
        attach.args(["--break=main", "--mute=numbers"]);
        let (_, mut running) = Recording::start(&mut attach, |report| report.events > 0);
        wait_for("the lease", || bench.is_leased().then_some(()));
        running.signal(signal);
        running.wait(0);
        // Settings end with the lease, and without one an agent overwrites its ring.
        assert!(!bench.is_leased() && bench.rtt_modes() == Some(modes), "{signal}");
    }
    let log = board.log();
    let last = log.iter().rfind(|line| line.starts_with("core 0: FP_COMP0"));
    assert_eq!(last.unwrap(), "core 0: FP_COMP0 = 0x00000000");
}

/// Has `command` read a recording that stalls after its manifest, with no whole batch. Once it
/// `is_waiting`, by its process id and its count of files, Ctrl-C must end it and leave no file.
fn interrupt_on_stalled_pipe(mut command: Command, is_waiting: impl Fn(Pid, usize) -> bool) {
    let (folder, file) =
        (tempfile::tempdir().unwrap(), Rounds::committed("tests/recordings/v2/trap").file());
    let (reader, mut writer) = std::io::pipe().unwrap();
    let mut running = Running::new(command.stdin(reader).current_dir(&folder));
    writer.write_all(&file[..chunks(&file)[0].end + 32]).unwrap();
    let files = || folder.path().read_dir().unwrap().count();
    wait_for("it to wait for the pipe", || {
        running.assert_alive();
        is_waiting(running.pid(), files()).then_some(())
    });
    running.signal(Signal::SIGINT);
    let (_, told) = running.wait(2);
    assert!(told.contains("was interrupted") && files() == 0, "{told}");
}

#[test]
fn ctrl_c_ends_an_export_from_a_pipe_that_has_stalled() {
    let export = ipcscope(&["export", "/dev/stdin", "--format=csv", "-o", "out"]);
    interrupt_on_stalled_pipe(export, |_, files| files == 1);
}

/// It has made no file by then, so only `/proc` tells that it is waiting.
#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_ends_a_cut_from_a_pipe_that_has_stalled() {
    let cut = ipcscope(&["cut", "/dev/stdin", "--to=1000s", "-o", "out"]);
    interrupt_on_stalled_pipe(cut, |pid, _| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        // SIGHUP is the last that it catches.
        let is_ready = u128::from_str_radix(caught.trim(), 16).unwrap() & 1 != 0;
        is_ready && status.contains("(sleeping)")
    });
}

/// Opening it twice would hang up on its writer. Here it has none, so an early look would hang.
#[test]
fn a_named_pipe_is_not_opened_before_it_is_read() {
    let folder = tempfile::tempdir().unwrap();
    nix::unistd::mkfifo(&folder.path().join("in"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    std::fs::write(folder.path().join("out"), "mine").unwrap();
    let mut cut = ipcscope(&["cut", "in", "--from=1s", "-o", "out"]);
    let (_, told) = Running::new(cut.current_dir(&folder)).wait(2);
    assert!(told.contains("already exists"), "{told}");
}
