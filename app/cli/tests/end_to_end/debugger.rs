//! Breakpoints, watches and semihosting, from the command line.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use ipcscope_link::{Link, ProbeOptions};
use ipcscope_model::{RunState, Target};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Board, Chip, Recording, Running, elf, failure, success, wait_for};

const SOURCE: &str = include_str!("../../../../target-agent/firmware/fixtures/src/bin/debuggee.rs");
const GO: &str = "--inject=go=hex:00";
/// How many messages a channel holds on either board.
const DEPTH: u64 = 16;

fn run(options: &[&str]) -> Command {
    Chip::Arm.run("debuggee", options)
}

fn line(remark: &str) -> usize {
    SOURCE.lines().position(|line| line.ends_with(&format!("// {remark}"))).unwrap() + 1
}

/// The lines under `heading`, without their indentation.
fn section<'a>(told: &'a str, heading: &str) -> Vec<&'a str> {
    let after = told.lines().skip_while(|line| *line != heading).skip(1);
    after.take_while(|line| line.starts_with(' ')).map(str::trim).collect()
}

#[track_caller]
fn assert_begins_at(told: &str, function: &str, remark: &str) {
    let frame = format!("debuggee::{function} at fixtures/src/bin/debuggee.rs:{}", line(remark));
    assert_eq!(section(told, "Backtrace:")[0], frame, "{told}");
    let marked = section(told, "Source:").into_iter().find(|line| line.starts_with('>'));
    assert!(marked.unwrap().ends_with(remark), "{told}");
}

pub fn a_function_breakpoint_is_set_before_the_first_instruction(chip: Chip) {
    let recording = Recording::unmade();
    let (_, told) =
        success(&mut chip.run("debuggee", &["--break=main", "--record", &recording.path]));
    assert!(told.contains("core 0 halted at breakpoint 1, in main at"), "{told}");
    let pc = chip.pick("pc 0x1000", "pc 0x8000");
    assert!(section(&told, "Registers:").concat().contains(pc), "{told}");
    assert!(recording.events().iter().map(|event| &event.kind).eq(["halt"]));
}

pub fn panic_names_the_panic_handler(chip: Chip) {
    let options = ["--inject=trap=hex:702d", "--break=panic"];
    let (_, told) = success(&mut chip.run("traps", &options));
    assert!(section(&told, "Backtrace:")[0].contains("rust_begin_unwind"), "{told}");
}

/// On RISC-V the first goes through the board's own entry, and the second through riscv-rt's.
pub fn a_core_that_is_halted_in_a_handler_shows_what_that_interrupted(chip: Chip) {
    for order in ["--inject=trap=text:-i", "--inject=trap=text:-f"] {
        let (_, told) = success(&mut chip.run("traps", &[order, "--break=outer"]));
        let rows = section(&told, "Backtrace:");
        let frame =
            rows.iter().position(|row| row.starts_with(chip.pick("<PendSV", "<interrupt 1>")));
        let [_, interrupted, caller, .., last] = rows[frame.expect(&told)..] else {
            panic!("{told}")
        };
        assert!(interrupted.starts_with("traps::arch::interrupt at"), "{told}");
        assert!(caller.starts_with("traps::obey at") && !last.starts_with('('), "{told}");
    }
}

pub fn a_line_breakpoint_shows_the_calls_the_source_and_the_watches(chip: Chip) {
    let (recording, at) = (Recording::unmade(), format!("debuggee.rs:{}", line("the third line")));
    let options = [GO, "--break", &at, "--watch=PROGRESS.done", "--record", &recording.path];
    let (_, told) = success(&mut chip.run("debuggee", &options));
    assert!(told.contains("core 1 (worker) halted at breakpoint 1"), "{told}");
    assert_begins_at(&told, "work", "the third line");
    assert!(section(&told, "Backtrace:")[1].starts_with("debuggee::serve at"), "{told}");
    assert_eq!(section(&told, "Watches:"), ["PROGRESS.done = 0"]);
    assert!(recording.report().findings.is_empty());
    assert_eq!(recording.events().iter().rfind(|event| event.core == 1).unwrap().kind, "halt");
}

pub fn the_agent_stops_a_core_at_the_very_put_or_get(chip: Chip) {
    for (kind, core, function, watch) in
        [("put", 0, "dispatch", "sent"), ("get", 1, "serve", "done")]
    {
        let filter = format!("{kind} and channel == \"jobs\" and payload[0] == 200");
        let (recording, watch) = (Recording::unmade(), format!("PROGRESS.{watch}"));
        let options = [GO, "--break-when", &filter, "--watch", &watch, "--record", &recording.path];
        let (_, told) = success(&mut chip.run("debuggee", &options));
        assert_begins_at(&told, function, &format!("the {kind}"));
        assert_eq!(section(&told, "Watches:"), [format!("{watch} = 200")]);

        let events = recording.events();
        let own = Vec::from_iter(events.iter().filter(|event| event.core == core));
        let [.., event, halt] = own[..] else { panic!("{own:?}") };
        assert!(event.is(kind, "jobs") && halt.kind == "halt", "{event:?} {halt:?}");
        let message = event.message.unwrap();
        let put = events.iter().find(|put| put.kind == "put" && put.message == Some(message));
        assert_eq!(put.unwrap().words(), [200]);
        let named = format!("halted by breakpoint 1 at the {kind} of message {message} on `jobs`");
        assert!(told.contains(&named), "{told}");
    }
}

#[test]
fn the_agent_has_its_breakpoint_before_the_first_injected_message() {
    let (_, told) = success(&mut run(&[GO, "--break-when=put and channel == \"go\""]));
    assert!(told.contains("halted by breakpoint 1 at the put of message"), "{told}");
}

pub fn the_host_halts_for_other_filters_and_says_how_late(chip: Chip) {
    let (recording, filter) =
        (Recording::unmade(), "put and (payload[0] == 9 or payload[0] == 10)");
    let (_, told) = success(
        &mut chip.run("debuggee", &[GO, "--break-when", filter, "--record", &recording.path]),
    );
    let events = recording.events();
    let own = events.iter().filter(|event| event.core == 0);
    let since = Vec::from_iter(own.skip_while(|it| !(it.is("put", "jobs") && it.words() == [9])));
    let [put, between @ .., halt] = &since[..] else { panic!("{told}") };
    assert_eq!(halt.kind, "halt");
    let late = match between.len() {
        0 => "(with no event in between)".into(),
        events => format!("`jobs` ({events} event"),
    };
    let named = format!(
        "halted by breakpoint 1 after the put of message {} on `jobs`",
        put.message.unwrap()
    );
    assert!(told.contains(&late) && told.contains(&named), "{told}");
}

pub fn a_watch_touches_no_core(chip: Chip) {
    let elf = chip.elf("debuggee");
    let board = Board::of(chip, &[&elf]);
    let (_, recorder) =
        Recording::start(board.attach(&[&elf]).args([GO, "--watch=PROGRESS"]), |it| {
            it.has_received("jobs", 2)
        });
    let (_, told) = recorder.interrupt();
    let [watch] = section(&told, "Watches at the end:")[..] else { panic!("{told}") };
    assert!(watch.contains("sent: ") && !watch.contains("sent: 0"), "{told}");
    assert_eq!(board.log(), [""; 0]);
}

/// As another debugger would.
fn halt_core_1(chip: Chip, board: &Board) -> Link {
    let probe = Some(board.probe.parse().unwrap());
    let mut other =
        Link::attach(&ProbeOptions { probe, ..ProbeOptions::for_chip(chip.name()) }).unwrap();
    other.halt(1).unwrap();
    other
}

pub fn one_core_goes_on_while_the_other_is_halted_and_no_message_is_lost(chip: Chip) {
    let elf = chip.elf("debuggee");
    let board = Board::of(chip, &[&elf]);
    let mut attach = board.attach(&[&elf]);
    let (recording, recorder) = Recording::start(attach.arg(GO), |it| it.has_received("jobs", 5));
    let mut other = halt_core_1(chip, &board);
    let jobs = || {
        let report = recording.report();
        (report.channel("jobs").received, report.channel("jobs").depth)
    };
    // Only a core that runs can fill the channel.
    let before =
        wait_for("the jobs to pile up", || Some(jobs()).filter(|it| it.1 >= Some(DEPTH))).0;
    assert_eq!(
        [0, 1].map(|core| other.run_state(core).unwrap()),
        [RunState::Running, RunState::Halted]
    );
    other.resume(1).unwrap();
    wait_for("the jobs to be done", || (jobs().0 > before + 2 * DEPTH).then_some(()));
    recorder.interrupt();

    let events = recording.events();
    let halts = events.iter().filter(|event| event.kind == "halt");
    assert_eq!(Vec::from_iter(halts.map(|halt| halt.core)), [1]);
    let got =
        Vec::from_iter(events.iter().filter(|it| it.is("get", "jobs")).flat_map(|it| it.words()));
    assert_eq!(got, Vec::from_iter(0..got.len() as u32));
    assert_eq!(recording.report().lost, 0);
}

#[test]
fn the_halt_that_gives_a_running_hart_a_breakpoint_is_in_the_trace() {
    let (elf, recording) = (Chip::Riscv.elf("debuggee"), Recording::unmade());
    let board = Board::of(Chip::Riscv, &[&elf]);
    Recording::until(&mut board.attach(&[&elf]), |it| it.cores.iter().all(|core| core.events > 0));
    success(board.attach(&[&elf]).args([GO, "--break=work", "--record", &recording.path]));
    let events = recording.events();
    let own = events.iter().filter(|event| event.core == 1).map(|event| &*event.kind);
    let changes = Vec::from_iter(own.filter(|kind| ["halt", "continue"].contains(kind)));
    assert_eq!(changes, ["halt", "continue", "halt"]);
}

#[test]
fn a_second_signal_does_not_leave_a_breakpoint_behind() {
    let elf = elf("debuggee");
    let board = Board::new(&[&elf]);
    let _other = halt_core_1(Chip::Arm, &board);
    let mut attach = board.attach(&[&elf]);
    attach.arg("--break=work").stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = attach.spawn().unwrap();
    let mut told = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(told.any(|line| line.unwrap().contains("was found halted")));
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        kill(Pid::from_raw(child.id() as i32), signal).unwrap();
    }
    assert_eq!(child.wait().unwrap().code(), Some(0));
    let log = board.log();
    assert_eq!(log.last().unwrap(), "core 0: DHCSR = 0xa05f0000", "{log:#?}");
}

#[test]
fn a_breakpoint_in_the_second_cores_image_never_touches_the_first() {
    let (first, second) = (elf("split-core0"), elf("split-core1"));
    let board = Board::new(&[&first, &second]);
    success(board.attach(&[&first, &second]).arg("--until=core == 1"));
    let (_, told) = success(board.attach(&[&second]).args(["--break=main", "--duration=20ms"]));
    assert!(told.contains("was not hit"), "{told}");
    let log = board.log();
    assert!(!log.is_empty() && log.iter().all(|line| line.starts_with("core 1")), "{log:#?}");
}

pub fn quitting_removes_breakpoints_and_resumes_only_the_cores_that_the_tool_halted(chip: Chip) {
    let elf = chip.elf("debuggee");
    let board = Board::of(chip, &[&elf]);
    success(board.attach(&[&elf]).args([GO, "--until=get and channel == \"jobs\""]));
    let mut other = halt_core_1(chip, &board);

    let put = format!("--break=debuggee.rs:{}", line("the put"));
    let (_, told) = success(board.attach(&[&elf]).arg(put));
    assert_begins_at(&told, "dispatch", "the put");
    // Once more, ended by a signal with nothing hit.
    let mut attach = board.attach(&[&elf]);
    let (_, recorder) = Recording::start(attach.arg("--break=work"), |report| report.events > 0);
    assert!(recorder.interrupt().1.contains("Breakpoint 1 (work) was not hit."));
    let states = [0, 1].map(|core| other.run_state(core).unwrap());
    assert_eq!(states, [RunState::Running, RunState::Halted]);

    chip.pick(assert_arm_is_restored as fn(&_), assert_riscv_is_restored)(&board.log());
}

/// Core 1 is the other debugger's, which has an `ebreak` halt it.
fn assert_riscv_is_restored(log: &[String]) {
    let last = |subject: &str| log.iter().rev().find_map(|line| line.strip_prefix(subject));
    let subjects =
        ["core 0: trigger 0 ", "core 1: trigger 0 ", "core 0: ebreak ", "core 1: ebreak "];
    assert_eq!(subjects.map(last), ["off", "off", "traps", "halts"].map(Some), "{log:#?}");
    assert_eq!((last("core 0: "), last("core 1: resume")), (Some("resume"), None), "{log:#?}");
    assert_eq!([last("core 2"), last("core 3")], [None; 2], "{log:#?}");
}

fn assert_arm_is_restored(log: &[String]) {
    let moves = log.iter().filter(|line| !line.contains('='));
    assert!(moves.eq(["core 1: halt", "core 0: halt", "core 0: resume"]), "{log:#?}");
    for (register, value) in [
        ("core 0: DHCSR", "0xa05f0000"),
        ("core 1: DHCSR", "0xa05f0003"),
        ("core 0: FP_CTRL", "0x00000002"),
        ("core 1: FP_CTRL", "0x00000002"),
        ("core 0: FP_COMP0", "0x00000000"),
        ("core 1: FP_COMP0", "0x00000000"),
    ] {
        let last = log.iter().rfind(|line| line.starts_with(register));
        assert_eq!(last, Some(&format!("{register} = {value}")), "{log:#?}");
    }
    assert!(!log.iter().any(|line| line.contains("DEMCR")));
}

#[test]
fn mistakes_are_named_with_what_to_do() {
    for (option, words) in [
        ("--break=dispach", "did you mean `dispatch`?"),
        ("--break=debugee.rs:40", "did you mean `debuggee.rs`?"),
        ("--break=debuggee.rs:9000", "its last is on line"),
        ("--break=lib.rs:1", "fits several"),
        ("--break=work on 2", "there is no core `2`"),
        ("--break=Register::write", "hardware breakpoints in all, and it has 8"),
        ("--watch=PROGRESS.sant", "did you mean `sent`?"),
        ("--watch=PROGRES", "did you mean `PROGRESS`?"),
    ] {
        failure(&mut run(&[option]), &[words]);
    }
    let misspelt = "--break-when=put and channel == \"job\"";
    let (_, told) = Running::new(&mut run(&[misspelt, "--duration=50ms"])).wait(2);
    assert!(told.contains("did you mean `jobs`?"), "{told}");
}

fn semihosted(chip: Chip, how: u8) -> Command {
    chip.run("semihosted", &[&format!("--inject=how=hex:{how:02x}")])
}

pub fn a_semihosting_exit_ends_the_run_with_the_firmwares_status(chip: Chip) {
    for (status, code) in [(0, 0), (1, 1), (42, 1)] {
        let recording = Recording::unmade();
        let (report, told) =
            Running::new(semihosted(chip, status).args(["--record", &recording.path])).wait(code);
        assert!(told.contains(&format!("The firmware exited with status {status},")), "{told}");
        assert!(told.contains("before the agent\n") && told.contains("half a line\n"), "{told}");
        assert_eq!(told.matches("Semihosting call 0x11").count(), 1, "{told}");
        assert!(report.contains("numbers"), "{report}");
        let events = recording.events();
        assert_eq!(events.iter().filter(|event| event.is("get", "numbers")).count(), 10);
        assert_eq!(events.iter().position(|event| event.kind == "halt"), Some(events.len() - 1));
        let cause = events[events.len() - 1].cause.as_deref().unwrap();
        assert!(cause.starts_with(&format!("exited with status {status}, in ")), "{cause}");
        assert_eq!(recording.report().rest["exit_status"], status);
    }
}

#[test]
fn a_line_that_semihosting_has_begun_is_shown_at_the_end() {
    let (_, told) = success(semihosted(Chip::Arm, 0).arg("--break=Agent::start"));
    assert!(told.contains("] before the agent\n") && told.contains("] half a \n"), "{told}");
}

pub fn any_other_breakpoint_instruction_traps_as_it_would_with_no_probe(chip: Chip) {
    let (_, told) = success(semihosted(chip, 0xFF).arg("--until=trap"));
    assert!(!told.contains("halted"), "{told}");
}
