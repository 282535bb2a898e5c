//! The adapters for embassy-sync and heapless, with what the firmware really took as the witness.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSection};

use crate::support::{
    Board, CHIP, Event, Finding, Recording, Report, build_firmware, elf, failure, ipcscope, success,
};

/// The firmware adds this to the mark of each byte that it reads from `text`.
const TEXT_MARKS: u32 = 5000;

fn run(options: &[&str]) -> Command {
    let mut command = ipcscope(&["run", CHIP, &elf("adapters"), "--capture=*=all"]);
    command.args(options);
    command
}

fn bytes(event: &Event) -> Vec<u8> {
    hex::decode(event.payload.as_deref().unwrap()).unwrap()
}

fn marks(events: &[Event]) -> Vec<u32> {
    events.iter().filter(|event| event.kind == "mark").map(|it| it.value.unwrap()).collect()
}

fn count(events: &[Event], kind: &str, channel: &str) -> usize {
    events.iter().filter(|event| event.is(kind, channel)).count()
}

fn is_over(report: &Report) -> bool {
    let is_done = report.channels.iter().any(|it| it.name == "done" && it.sent == 3);
    let is_empty = |name| report.channel(name).depth == Some(0);
    is_done && ["jobs", "level", "text", "samples", "scraps"].into_iter().all(is_empty)
}

/// The firmware overwrites `level`, drops what `scraps` refuses, and tries `jobs` again from its
/// interrupt. Whether that is named depends on the cores' pace.
fn is_intended(finding: &Finding) -> bool {
    matches!(
        (&*finding.kind, finding.channel.as_deref(), &*finding.severity),
        ("lost-tell", Some("level"), "note")
            | ("queue-overflow", Some("scraps"), _)
            | ("queue-overflow", Some("jobs"), "note")
    )
}

#[test]
fn messages_are_paired_among_two_senders_whose_futures_are_cancelled() {
    for options in [&[][..], &["--parallel"]] {
        let recording = Recording::until(run(options).arg("--inject=start=1"), is_over);
        let (report, events) = (recording.report(), recording.events());
        assert_eq!(report.lost, 0);
        assert!(report.findings.iter().all(is_intended), "{:#?}", report.findings);
        for (name, kind, writers, most) in [
            ("jobs", "queue", &[0, 1][..], 4),
            ("level", "signal", &[0, 1], 1),
            ("text", "pipe", &[0, 1], 20),
            ("samples", "queue", &[1], 4),
            ("scraps", "queue", &[0, 1], 3),
        ] {
            let it = report.channel(name);
            assert_eq!((&*it.kind, &*it.writers, it.partial), (kind, writers, false), "{it:?}");
            assert!((1..=most).contains(&it.depth_max), "{it:?}");
        }
        assert_eq!(["jobs", "samples"].map(|name| report.channel(name).received), [1200, 500]);
        assert!(assert_values_are_the_ones_taken(&events) > 1700);
        let scraps = ["put", "get", "refuse"].map(|kind| count(&events, kind, "scraps"));
        assert!(scraps[0] == scraps[1] && scraps[0] + scraps[2] == 1000, "{scraps:?}");
        assert_writes_end_with_their_last_bytes(&events);
        assert_waits_end_and_lines_are_the_firmwares(&events);

        let level = report.channel("level");
        let overwritten = level.sent - level.received;
        assert_eq!(level.readers, [0, 1]);
        assert_eq!(count(&events, "get", "level") as u64, level.received);
        // Of each core's 500 values, 72 are replaced at once and 72 are reset, as is one more.
        assert_eq!(level.sent, 2 * (500 + 72 + 1));
        // In parallel, core 0 may be in time for all of core 1's, and core 1 for 71 of core 0's.
        let least = if options.is_empty() { 281 } else { 72 + 72 + 1 - 71 };
        assert!(overwritten >= least, "{options:?}: {level:?}");
        assert_eq!(level.rest["overwritten"], overwritten);
        assert_eq!(level.rest["type"], "u16");
        let text = success(&mut ipcscope(&["report", &recording.path])).0;
        assert!(text.contains(&format!("`level` had {overwritten} values overwritten")), "{text}");
    }
}

/// A core's next mark after a get is what it really took, which must be the payload of the put that
/// the get is paired with. Gives how many were checked.
fn assert_values_are_the_ones_taken(events: &[Event]) -> usize {
    let (mut puts, mut expected, mut checked) = (HashMap::new(), [None; 2], 0);
    for event in events {
        let expected = &mut expected[usize::from(event.core)];
        let is = |kind| ["jobs", "level", "samples"].iter().any(|name| event.is(kind, name));
        if is("put") {
            let value = u16::from_le_bytes(bytes(event).try_into().unwrap());
            puts.insert(event.message, u32::from(value));
        } else if is("get") || event.kind == "gap" {
            *expected = puts.remove(&event.message);
        } else if event.kind == "mark" && expected.is_some() {
            assert_eq!(event.value, expected.take(), "{event:?}");
            checked += 1;
        }
    }
    checked
}

/// The reader takes up to four bytes, and then marks each.
fn assert_writes_end_with_their_last_bytes(events: &[Event]) {
    let (mut got, mut read) = (Vec::new(), Vec::new());
    for event in events {
        if event.is("get", "text") {
            got.extend(bytes(event));
            assert!((read.len() + 1..=read.len() + 4).contains(&got.len()), "{event:?}");
        } else if event.kind == "mark" && event.value >= Some(TEXT_MARKS) {
            read.push((event.value.unwrap() - TEXT_MARKS) as u8);
        }
    }
    assert!(got.len() > 4000);
    assert_eq!(got, read);
}

fn assert_waits_end_and_lines_are_the_firmwares(events: &[Event]) {
    for name in ["jobs", "level", "text"] {
        let [waits, resumes] = ["wait", "resume"].map(|kind| count(events, kind, name));
        assert_eq!(waits, resumes + 1, "only the receiver of {name} still waits");
        assert!(resumes > 0 && count(events, "notify", name) > 0, "{name}");
    }
    for event in events.iter().filter(|it| it.channel.is_some() && it.injected != Some(true)) {
        if ["put", "get", "wait", "refuse"].contains(&&*event.kind) {
            let source = event.source.as_deref().unwrap_or_default();
            assert!(source.contains("bin/adapters/"), "{event:?}");
        }
    }
}

#[test]
fn totals_and_pairs_hold_across_loss() {
    let options = ["--link=slow", "--inject=congest=50", "--inject=start=8"];
    let recording = Recording::until(&mut run(&options), is_over);
    let report = recording.report();
    assert!(report.lost > 0, "{report:?}");
    let totals = ["jobs", "samples"].map(|name| report.channel(name));
    assert_eq!(totals.map(|it| (it.sent, it.received)), [(8200, 8200), (4000, 4000)]);
    let events = recording.events();
    let first_gap = events.iter().position(|event| event.kind == "gap").unwrap();
    assert!(assert_values_are_the_ones_taken(&events[first_gap..]) > 0);
}

#[test]
fn a_late_attach_finds_the_totals_and_who_waits_for_what() {
    let board = Board::new(&[&elf("adapters")]);
    let attach = || board.attach(&[&elf("adapters")]);
    Recording::until(attach().arg("--inject=start=16"), is_over);

    // The rings have since been overwritten, so only the tables know of the wait on `stuck`.
    let waits = |report: &Report, core: usize| {
        let waits = report.cores[core].rest.get("waits").and_then(|it| it.as_array());
        let text = |wait: &serde_json::Value| {
            assert!(wait["source"].as_str().unwrap().contains("bin/adapters/"), "{wait}");
            assert!(wait["on"] != "stuck" || wait["since_ns"].as_i64() < Some(0), "{wait}");
            let verb = if wait["for_room"] == true { "sends" } else { "takes" };
            format!("{} {verb} {}", wait["task"], wait["on"]).replace('"', "")
        };
        BTreeSet::from_iter(waits.into_iter().flatten().map(text))
    };
    let is_read = |it: &Report| is_over(it) && (0..2).all(|core| !waits(it, core).is_empty());
    let recording = Recording::until(&mut attach(), is_read);
    let (report, text) =
        (recording.report(), success(&mut ipcscope(&["report", &recording.path])).0);
    let is_stuck = |row: &str| row.contains("room in stuck") && row.contains("targets.rs:");
    assert!(text.lines().any(is_stuck), "{text}");
    let totals = ["jobs", "samples", "stuck"].map(|name| report.channel(name));
    assert_eq!(totals.map(|it| (it.sent, it.received)), [(16200, 16200), (8000, 8000), (1, 0)]);
    let first = ["jobs", "level", "text"].map(|name| format!("FIRST_TASK takes {name}"));
    assert_eq!(waits(&report, 0), first.into());
    let second = waits(&report, 1);
    assert!(second.contains("SECOND_TASK sends stuck") && second.len() == 6, "{second:?}");
}

#[test]
fn a_panic_names_the_channel_whose_message_led_to_it() {
    let mut command = run(&["--inject=commands=Gain(255)"]);
    let report = Recording::until(&mut command, |report| !report.findings.is_empty()).report();
    let trap = &report.findings[0];
    let words = ["too loud", "after getting a message from `commands`"];
    assert!(words.iter().all(|word| trap.message.contains(word)), "{trap:?}");
    assert!(trap.source.as_ref().unwrap().contains("adapters/targets.rs"), "{trap:?}");
}

#[test]
fn each_takes_typed_messages_whatever_its_mutex_and_wherever_it_has_moved() {
    for options in [&[][..], &["--parallel"]] {
        let mut command = run(options);
        command.args([
            "--inject=commands=Tone { on: true, hz: 440 }",
            "--inject=mode=Gain(7)",
            "--inject=local=Stop",
            "--inject=keys=Gain(20)",
            "--inject=keys=hex:011e0000",
            "--inject=console=text:hello",
        ]);
        let ready = |report: &Report| report.has_received("console", 1);
        let events = Recording::until(&mut command, ready).events();
        let hello = b"hello".map(u32::from);
        assert_eq!(marks(&events), [&[441, 107, 1, 120, 130][..], &hello].concat());
        let injected = events.iter().filter(|it| it.kind == "get" && it.injected == Some(true));
        let names = Vec::from_iter(injected.map(|event| event.channel.as_deref().unwrap()));
        assert_eq!(names, ["commands", "mode", "local", "keys", "keys", "console"]);
    }
}

#[test]
fn what_would_be_unsound_or_has_no_room_is_refused_with_its_cause() {
    let board = Board::new(&[&elf("adapters")]);
    let attach = || board.attach(&[&elf("adapters")]);
    for (option, words) in [
        ("--inject=commands=hex:03000000", &["are no `Command`"][..]),
        ("--inject=keys=hex:02020000", &["are no `Command`"]),
        ("--inject=mode=hex:00", &["this has 1 byte, and `Command` has 4"]),
        ("--inject=names=hex:0000000000000000", &["a `&str` cannot be made up"]),
        ("--inject=delays=Duration { secs: 0, nanos: 1000000000 }", &["are no `Duration`"]),
        ("--fault=delays=corrupt:11^0x80:core1", &["byte 11 is not part of a number"]),
        ("--inject=leases=hex:00", &["`Lease`", "destructor"]),
        ("--inject=console=text:too-long-for-it", &["at most 8 bytes"]),
        ("--inject=unread=times:2 7", &["after 1 message", "the queue is full"]),
        ("--fault=codes=delay:1ms:core1", &["cannot take that fault", "hold back"]),
        ("--fault=mode=duplicate:core1", &["only its newest"]),
        ("--fault=leases=duplicate:core1", &["destructor"]),
        ("--fault=commands=corrupt:core1", &["byte 0 is not part of a number"]),
    ] {
        failure(attach().arg(option), words);
    }
    let retyped = ["--type=commands=u32", "--inject=commands=3"];
    failure(attach().args(retyped), &["leave out --type"]);
}

#[test]
fn faults_strike_the_firmwares_messages_and_the_debuggers() {
    // Only a message of its own waits for a channel's faults, and the others wait behind that.
    let mut command = run(&["--fault=codes=drop:core1", "--inject=codes=100"]);
    command.args(["--fault=codes=drop:core1", "--fault=codes=duplicate:core1"]);
    command.args(["--fault=codes=corrupt:1^0x01:core1", "--fault=console=duplicate:core1"]);
    command.args((1..=4).map(|gain| format!("--inject=commands=Gain({gain})")));
    command.arg("--inject=console=text:!");
    let events = Recording::until(&mut command, |it| it.has_received("console", 2)).events();
    assert_eq!(marks(&events), [102, 102, 103 + 256, 104, 33, 33]);
}

#[test]
fn with_tracing_off_a_program_has_the_originals_code_and_sizes() {
    let folder = build_firmware("target/untraced", &["-p", "drop-in"]);
    let [original, adapted] = ["on-originals", "on-adapters"].map(|name| {
        let bytes = std::fs::read(folder.join(name)).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let sizes = [".data", ".bss", ".rodata"].map(|it| file.section_by_name(it).unwrap().size());
        (sizes, functions(&folder.join(name)))
    });
    assert!(original.1.iter().map(Vec::len).sum::<usize>() > 2000);
    assert_eq!(adapted, original);
}

/// Each function's instructions, less what depends on the order that they were linked in.
fn functions(elf: &Path) -> Vec<Vec<String>> {
    let mut objdump = Command::new("arm-none-eabi-objdump");
    let listing = success(objdump.args(["-d", "--no-show-raw-insn", "--no-addresses"]).arg(elf)).0;
    let without_address = |line: &str| match line.split_whitespace().next() {
        Some(loads @ ("movw" | "movt" | ".word")) => loads.to_owned(),
        _ => line.split('<').next().unwrap().trim().to_owned(),
    };
    let mut functions = Vec::from_iter(listing.split("\n\n<").skip(1).map(|function| {
        let mut lines = Vec::from_iter(function.lines().skip(1).map(without_address));
        // The linker's padding reads as this.
        lines.pop_if(|line| line == "bmi.n");
        lines
    }));
    functions.sort();
    functions
}
