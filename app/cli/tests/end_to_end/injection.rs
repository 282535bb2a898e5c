//! Typed, repeated and replayed messages.

use std::process::Command;

use crate::support::{
    Board, CHIP, Chip, Event, Recording, Report, elf, failure, ipcscope, success,
};

/// A message is taken at the agent's tick, which is also what the host times it by.
const TICK_NS: u64 = 1_000_000;

fn run(options: &[&str]) -> Command {
    Chip::Arm.run("stimulated", options)
}

fn has_digests(count: u64) -> impl Fn(&Report) -> bool {
    move |report| report.has_received("digests", count)
}

fn puts(recording: &Recording, channel: &str) -> Vec<Event> {
    recording.events().into_iter().filter(|event| event.is("put", channel)).collect()
}

fn payloads(events: &[Event]) -> Vec<&str> {
    events.iter().map(|event| event.payload.as_deref().unwrap()).collect()
}

fn offsets(events: &[Event]) -> impl Iterator<Item = u64> {
    events.iter().map(|event| event.time_ns - events[0].time_ns)
}

pub fn values_files_and_repeats_arrive_in_order_and_marked(chip: Chip) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [9, 0, 8, 0]).unwrap();
    let mut command =
        chip.run("stimulated", &["--inject", "readings=Reading { sensor: 1, value: -2 }"]);
    command.args(["--inject", "readings=times:3 { sensor: 0x102, value: 3 }"]);
    command.arg(format!("--inject=readings=file:{}", file.path().display()));
    let (recording, recorder) = Recording::start(&mut command, has_digests(5));
    let (_, told) = recorder.interrupt();
    let sent = puts(&recording, "readings");
    assert_eq!(payloads(&sent), ["0100feff", "02010300", "02010300", "02010300", "09000800"]);
    assert!(sent.iter().all(|put| put.injected == Some(true)));
    assert!(told.contains("Injected Reading { sensor: 258, value: 3 } into `readings` 3 times."));
}

pub fn a_rate_is_kept_by_the_targets_clock_beside_later_messages(chip: Chip) {
    let mut command =
        chip.run("stimulated", &["--inject=readings=rate:50Hz hex:01000000", "--inject=unread=7"]);
    let ready = |report: &Report| has_digests(10)(report) && report.channel("unread").sent == 1;
    let sent = puts(&Recording::until(&mut command, ready), "readings");
    for (offset, index) in offsets(&sent).zip(0..) {
        assert!(offset + TICK_NS >= index * 20_000_000, "{index} came after {offset} ns");
    }
}

pub fn a_stimulus_reproduces_the_recorded_replies_and_never_runs_ahead(chip: Chip) {
    let field =
        Recording::until(&mut chip.run("stimulated", &["--inject=sense=40"]), has_digests(40));
    let mut replay =
        chip.run("stimulated", &["--stimulus", &field.path, "--stimulus-channel=readings"]);
    let bench = Recording::until(&mut replay, has_digests(40));

    let [expected, found] = [&field, &bench].map(|recording| puts(recording, "digests"));
    assert_eq!((found.len(), payloads(&found)), (40, payloads(&expected)));
    let [recorded, replayed] = [&field, &bench].map(|recording| puts(recording, "readings"));
    assert!(replayed.iter().all(|put| put.injected == Some(true)));
    assert!(offsets(&recorded).zip(offsets(&replayed)).all(|(due, sent)| sent + TICK_NS >= due));

    let from = |channel| {
        chip.run("stimulated", &["--stimulus", &field.path, "--stimulus-channel", channel])
    };
    failure(&mut from("reading"), &["no such channel", "`readings`"]);
    failure(&mut from("unread"), &["no message on that channel"]);
    failure(from("readings").args(["--force", "--record", &field.path]), &["is also an input"]);
}

#[test]
fn a_stimulus_starts_where_the_hosts_capture_began() {
    let firmware = elf("pipeline");
    let (board, field) = (Board::new(&[&firmware]), Recording::unmade());
    Recording::until(&mut board.attach(&[&firmware]), |report| report.has_received("audio", 5));
    let is_whole = "--until=put and channel == audio and payload.samples[191] >= -32768";
    success(board.attach(&[&firmware]).args([
        "--capture=audio=all",
        is_whole,
        "--record",
        &field.path,
    ]));
    let mut replay = ipcscope(&["run", CHIP, &firmware, "--stimulus-channel=audio"]);
    let (_, told) = success(replay.args(["--stimulus", &field.path, "--until=get and injected"]));
    assert!(told.contains("from before the capture began"), "{told}");
}

#[test]
fn a_stimulus_of_cut_messages_is_refused_before_anything_is_sent() {
    let old = crate::support::repository().join("tests/recordings/v1/pipeline.mcap");
    let mut replay = run(&["--stimulus-channel=audio", "--stimulus", old.to_str().unwrap()]);
    failure(&mut replay, &["not captured whole", "--capture audio=all"]);
}

#[test]
fn what_cannot_be_sent_is_an_error_and_none_of_it_arrives() {
    let firmware = elf("stimulated");
    let board = Board::new(&[&firmware]);
    let is_ready = |report: &Report| report.channels.len() == 4;
    Recording::until(&mut board.attach(&[&firmware]), is_ready);
    for (message, words) in [
        ("readings={ sensor: 1, value: 40000 }", &["40000", "i16"][..]),
        ("readings={ sensor: 1, valve: 0 }", &["column 14", "`valve`", "`value`"]),
        ("readings=hex:0102", &["size is wrong", "has 2 bytes", "`Reading` has 4"]),
        ("readings=ask:hex:01020304", &["are for ports and calls"]),
        ("readings=file:absent.bin", &["absent.bin", "check the path"]),
        ("reading=1", &["no channel is called `reading`", "`readings`"]),
        ("unread=times:9 1", &["after 4 messages", "the queue is full"]),
    ] {
        failure(board.attach(&[&firmware]).args(["--duration=1ms", "--inject", message]), words);
    }
    let report = Recording::until(&mut board.attach(&[&firmware]), is_ready).report();
    assert_eq!(["readings", "unread"].map(|name| report.channel(name).sent), [0, 4]);
}

#[test]
fn a_channel_whose_reader_has_trapped_takes_nothing() {
    let firmware = elf("trap");
    let board = Board::new(&[&firmware]);
    Recording::until(&mut board.attach(&[&firmware]), |report| !report.findings.is_empty());
    let inject = |message| {
        let mut command = board.attach(&[&firmware]);
        command.args(["--duration=1ms", "--inject", message]);
        command
    };
    let (_, told) = crate::support::Running::new(&mut inject("control=SetGain { db: -6 }")).wait(2);
    assert!(told.contains("core 1 (dsp) has trapped, so nothing would get the message"), "{told}");
    success(&mut inject("echo.reply=text:x"));
}

#[test]
fn a_stimulus_from_another_build_is_converted_by_name_or_refused() {
    let record = |firmware, values: &[&str]| {
        let mut run = ipcscope(&["run", CHIP, &elf(firmware)]);
        run.args(values.iter().map(|value| format!("--inject=readings={value}")));
        Recording::until(&mut run, |report| report.has_received("readings", values.len() as u64))
    };
    let old = record("stimulated", &["{ sensor: 1, value: -2 }", "{ sensor: 3, value: 4 }"]);
    let mut replay = ipcscope(&["run", CHIP, &elf("relaid"), "--stimulus-channel=readings"]);
    replay.args(["--stimulus", &old.path]);
    let bench = Recording::until(&mut replay, |report| report.has_received("readings", 2));
    assert_eq!(payloads(&puts(&bench, "readings")), ["feffffff01000000", "0400000003000000"]);

    let new = record("relaid", &["{ sensor: 1, value: 2 }", "{ sensor: 1, value: 40000 }"]);
    let mut replay = run(&["--stimulus-channel=readings", "--stimulus", &new.path]);
    failure(&mut replay, &["message 2 of the stimulus", "40000 is out of range for `i16`"]);
}

#[test]
fn each_repeat_of_a_call_is_answered_and_answers_are_never_mixed_up() {
    let asked = |options: &[&str]| {
        let mut run = ipcscope(&["run", CHIP, &elf("asked")]);
        run.args(options);
        run
    };
    let until = "--until=answer and injected and name == count_from";
    let calls = ["--inject=not=times:3 true", "--inject=sums=times:2 ask:[1, 2, 3]"];
    let (_, told) = success(asked(&calls).args(["--inject=count_from=5", until]));
    let answers = ["`not` answered false", "`sums` answered [6, 0, 0]", "answered [5, 6, 7,"];
    assert_eq!(answers.map(|answer| told.matches(answer).count()), [3, 2, 1], "{told}");

    let mut both = asked(&["--inject=not=every:1h true", "--inject=not=false", "--duration=60s"]);
    let (_, told) = crate::support::Running::new(&mut both).wait(2);
    assert!(told.contains("could not be told apart") && !told.contains("answered true"), "{told}");
}

#[test]
fn what_the_trace_ends_before_is_not_passed_over_in_silence() {
    let endless = ["--inject=readings=times:1000000 ..", "--inject=unread=1", "--until=put"];
    let (_, told) = success(&mut run(&endless));
    assert!(told.contains("messages for `unread` still unsent"), "{told}");
}

#[test]
fn the_trap_that_stops_the_repeats_still_meets_until() {
    let mut run = ipcscope(&["run", CHIP, &elf("trap"), "--until=trap"]);
    let (_, told) = success(run.arg("--inject=control=every:20ms SetGain { db: 1 }"));
    assert!(told.contains("`trap` matched"), "{told}");
}

#[test]
fn a_name_that_never_appeared_fails_a_trace_that_until_ends() {
    for option in ["--inject=readngs=..", "--fault=readngs=drop", "--type=readngs=[f64]"] {
        failure(&mut run(&[option, "--until=time > 100ms"]), &["`readngs`", "`readings`"]);
    }
}

#[test]
fn settings_come_first_and_a_fault_strikes_the_injected_message() {
    let mut run = ipcscope(&["run", CHIP, &elf("pipeline"), "--capture=echo=1"]);
    run.args(["--fault=echo=duplicate", "--fault=echo=drop", "--inject=echo=hex:c0ffee"]);
    let (recording, recorder) = Recording::start(&mut run, |it| it.has_received("echo", 2));
    let (_, told) = recorder.interrupt();
    assert_eq!(payloads(&puts(&recording, "echo"))[0], "c0");
    assert!(
        told.contains("echo=drop:1` never struck") && !told.contains("duplicate:1` never"),
        "{told}"
    );
}

#[test]
fn the_guides_minimal_firmware_takes_a_typed_value() {
    let mut run = ipcscope(&["run", CHIP, &elf("minimal"), "--inject=samples=4000000000"]);
    success(run.arg("--until=get and injected and payload == 4000000000"));
}
