//! The FreeRTOS kernel. `FREERTOS_KERNEL=FOLDER` runs these on another release of it.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;

use ipcscope_c_build::{CRATE, M33, WARNINGS, freertos};

use crate::support::{
    Board, CHIP, Event, Recording, Report, failure, ipcscope, repository, success, wait_for,
};

const TESTS: &str = "target-agent/adapters/c/freertos/tests";

static CASES: LazyLock<String> = LazyLock::new(|| {
    let image = freertos::image("freertos-cases", 0, TESTS).unwrap();
    image.sources([format!("{TESTS}/cases.c")]).build().unwrap().display().to_string()
});

pub static DEMO: LazyLock<[String; 2]> =
    LazyLock::new(|| freertos::demo().unwrap().map(|path| path.display().to_string()));

/// One run of all the cases.
static RUN: LazyLock<(Report, Vec<Event>)> = LazyLock::new(|| {
    let recording = Recording::until(&mut run(&[]), is_done);
    (recording.report(), recording.events())
});

fn run(options: &[&str]) -> Command {
    let mut command = ipcscope(&["run", CHIP, &CASES, "--inject=orders=BEGIN"]);
    command.args(options);
    command
}

fn is_done(report: &Report) -> bool {
    blocked(report).contains(&("obey", "orders"))
}

/// Each task that waits, and its channel.
fn blocked(report: &Report) -> Vec<(&str, &str)> {
    let list = report.cores.first().and_then(|core| core.rest.get("waits")?.as_array());
    let waits = list.into_iter().flatten().map(|it| (it["task"].as_str(), it["on"].as_str()));
    let mut waits: Vec<_> = waits.map(|(task, channel)| task.zip(channel).unwrap()).collect();
    waits.sort_unstable();
    waits
}

/// The first word of each put that a get was paired with, which must be what the kernel gave.
fn paired(channel: &str) -> Vec<u32> {
    let events = &RUN.1;
    let gets =
        events.iter().enumerate().filter(|(_, it)| it.is("get", channel) && it.message.is_some());
    let check = |(at, get): (usize, &Event)| {
        let put = events.iter().find(|it| it.kind == "put" && it.message == get.message).unwrap();
        let mark = events[at..].iter().find(|it| it.kind == "mark").unwrap();
        assert_eq!(Some(put.words()[0]), mark.value, "{put:?}");
        put.words()[0]
    };
    gets.map(check).collect()
}

/// What was sent, what was received, and what still waits.
fn totals(channel: &str) -> (u64, u64, Option<u64>) {
    let channel = RUN.0.channel(channel);
    (channel.sent, channel.received, channel.depth)
}

fn count(kind: &str, channel: &str) -> usize {
    RUN.1.iter().filter(|event| event.is(kind, channel)).count()
}

#[test]
fn each_get_is_paired_with_the_message_that_the_kernel_gave() {
    let mut crowd = paired("crowd");
    assert!(!crowd.is_sorted());
    crowd.sort_unstable();
    assert_eq!(crowd, Vec::from_iter((100..120).chain(200..220).chain(300..320)));
    assert_eq!(paired("in-interrupt"), [2, 1, 3, 5, 4, 6, 8, 7, 9, 11, 10, 12]);
    assert_eq!(paired("front"), [4, 5, 3, 1, 2, 6]);
    assert_eq!(paired("latest"), [1, 3, 23]);
    assert_eq!(paired("reset"), [3]);
    assert_eq!([paired("first-life"), paired("second-life")], [[1], [11]]);
    assert_eq!([paired("tight"), paired("member")], [[1, 2], [1, 2]]);
    assert_eq!(paired("set").len(), 3);
    assert_eq!(paired("messages"), Vec::from_iter(1..=9));
}

#[test]
fn totals_and_depths_are_the_kernels() {
    assert!(RUN.0.lost == 0 && RUN.0.findings.is_empty(), "{:?}", RUN.0);
    assert_eq!(totals("latest"), (24, 3, Some(1)));
    assert_eq!(totals("reset"), (3, 1, Some(0)));
    assert_eq!(totals("messages"), (10, 9, Some(0)));
    assert_eq!(["crowd", "front"].map(|name| RUN.0.channel(name).depth_max), [3, 5]);
    assert_eq!(["tight", "messages"].map(|name| count("refuse", name)), [2, 2]);
    assert!(RUN.0.channel("first-life").deleted);
}

#[test]
fn messages_that_have_no_events_are_counted_and_the_rest_still_pair() {
    assert_eq!((paired("early"), totals("early")), (vec![3], (13, 13, Some(0))));
    assert_eq!(RUN.0.channel("early").depth_max, 2);
    assert_eq!((paired("deep"), totals("deep")), (vec![5, 4, 3, 2, 1], (8, 8, Some(0))));
    let partial = RUN.0.channels.iter().filter(|channel| channel.partial);
    assert_eq!(Vec::from_iter(partial.map(|channel| &channel.name)), ["early", "deep"]);
}

#[test]
fn of_the_unnamed_only_a_queue_in_use_is_shown() {
    let named = |name: &str| name.starts_with(char::is_alphabetic) && !name.contains("0x");
    let unnamed = Vec::from_iter(RUN.0.channels.iter().filter(|channel| !named(&channel.name)));
    assert!(matches!(unnamed[..], [it] if it.sent == 1 && it.name.contains("0x")), "{unnamed:?}");
    assert!(RUN.0.channels.iter().all(|channel| channel.name != "mutex"));
}

#[test]
fn a_write_to_a_stream_is_got_with_its_last_byte() {
    let (mut ends, mut gets, mut reads) = (vec![0], 0, 0);
    for event in &RUN.1 {
        if event.is("put", "stream") {
            ends.push(ends[ends.len() - 1] + event.len.unwrap());
        } else if event.is("get", "stream") {
            gets += 1;
        } else if event.kind == "mark" && event.name.as_deref() == Some("read") {
            assert_eq!(ends[1..].iter().filter(|&&end| Some(end) <= event.value).count(), gets);
            reads += 1;
        }
    }
    assert_eq!(ends, [0, 5, 10, 15, 20, 25, 30, 34, 37, 40, 43]);
    assert_eq!((reads, totals("stream")), (20, (10, 10, Some(0))));
}

#[test]
fn one_task_runs_at_a_time_and_each_run_follows_one_post() {
    let (mut running, mut posted) = (None, Vec::new());
    let first = RUN.1.iter().position(|it| it.kind == "idle").unwrap();
    for event in &RUN.1[first..] {
        let name = event.name.as_deref().unwrap_or("idle");
        match &*event.kind {
            _ if name == "TIMER0_IRQHandler" => {}
            "delete" => posted.retain(|it| *it != name),
            "post" => posted.push(name),
            "idle" => assert_eq!(running.replace(name), None),
            "enter" => {
                assert_eq!(
                    (running.replace(name), posted.extract_if(.., |it| *it == name).count()),
                    (None, 1)
                );
            }
            "exit" | "wake" => assert_eq!(running.take(), Some(name)),
            _ => {}
        }
    }
    assert_eq!(posted, [""; 0]);
    let time = RUN.0.cores[0].rest["time"].as_array().unwrap();
    let names = |kind| {
        let shares = time.iter().filter(|share| share["kind"] == kind);
        BTreeSet::from_iter(shares.map(|share| share["name"].as_str().unwrap()))
    };
    let ran = ["direct", "eager", "patient", "first", "second", "leaver", "stuck", "obey"];
    assert!(names("task").is_superset(&ran.into()) && !names("task").contains("IDLE"));
    assert_eq!(names("interrupt"), ["TIMER0_IRQHandler"].into());
}

#[test]
fn the_tables_say_which_task_waits_on_what() {
    let expected =
        [("first", "never"), ("obey", "orders"), ("second", "never"), ("stuck", "unread")];
    assert_eq!(blocked(&RUN.0), expected);
    let waits = RUN.0.cores[0].rest["waits"].as_array().unwrap();
    assert!(waits.iter().all(|wait| (wait["task"] == "stuck") == (wait["for_room"] == true)));

    let board = Board::new(&[&CASES]);
    let mut first = board.attach(&[&CASES]);
    Recording::until(first.args(["--inject=orders=BEGIN", "--inject=orders=HAMMER"]), |report| {
        report.has_received("hammered", 2000)
    });
    // A count includes lost events, which overwrite nothing.
    wait_for("the hammer's events to overwrite those of the waits", || {
        // Not the last report, since a gap at the very end leaves the waits unknown.
        let late = Recording::until(board.attach(&[&CASES]).arg("--mute=hammered"), |report| {
            assert!(!is_done(report) || blocked(report) == expected, "{:?}", blocked(report));
            is_done(report)
        });
        late.events().iter().all(|event| event.kind != "wait").then_some(())
    });
}

#[test]
fn a_message_breakpoint_unwinds_from_the_main_stack_to_the_tasks() {
    let options = ["--headless", "--break-when=get and channel == orders"];
    let (report, told) = success(&mut run(&options));
    let said = report + &told;
    assert!(
        said.contains("at the get of")
            && said.contains("in xQueueReceive")
            && said.contains("direct at"),
        "{said}"
    );
}

/// The firmware asserts that every message is whole.
#[test]
fn injection_into_a_buffer_never_cuts_into_its_writer() {
    let options =
        ["--mute=hammered", "--inject=orders=HAMMER", "--inject=hammered=times:100 hex:07000000"];
    let (report, _) =
        success(run(&options).arg("--until=trap or mark and name == injected and value == 100"));
    assert!(report.contains("No findings"), "{report}");
}

#[test]
fn a_fault_is_refused() {
    failure(&mut run(&["--fault=orders=drop"]), &["never strike", "FreeRTOS"]);
}

#[test]
fn an_overflow_an_assertion_and_a_lack_of_memory_are_findings() {
    for (order, kind, words) in [
        ("OVERFLOW_STACK", "trap", "stack overflow in task obey"),
        ("FAIL_ASSERTION", "trap", "configASSERT failed"),
        ("RUN_OUT", "table-full", "has no room to follow all its queues"),
    ] {
        let mut run = run(&[&format!("--inject=orders={order}")]);
        let report = Recording::until(&mut run, |report| !report.findings.is_empty()).report();
        let [finding] = &report.findings[..] else { panic!("{report:?}") };
        assert!(finding.kind == kind && finding.advice().contains(words), "{finding:?}");
        assert!(order != "FAIL_ASSERTION" || finding.source.as_ref().unwrap().contains("cases.c:"));
    }
}

#[test]
fn two_kernels_share_message_buffers_and_obey_the_host() {
    let mut run = ipcscope(&["demo", "freertos"]);
    if std::env::var_os("FREERTOS_KERNEL").is_some() {
        run = ipcscope(&["run", CHIP]);
        run.args(&*DEMO);
    }
    run.arg("--inject=commands={ .action = SET_TARGET, .celsius = 90 }");
    run.arg("--inject=drives={ .reading = 4000000000, .percent = 0, .fan = true }");
    let recording = Recording::until(&mut run, |report| {
        report.has_received("drives", 20) && report.has_received("replies", 2)
    });
    let (report, events) = (recording.report(), recording.events());
    assert!(report.findings.is_empty(), "{report:?}");
    let ends = |name| (&report.channel(name).writers[..], &report.channel(name).readers[..]);
    assert_eq!(["readings", "drives"].map(ends), [(&[1][..], &[0][..]), (&[0], &[1])]);

    // Core 0 answers each reading that it really gets with that reading's number.
    let mut reading = None;
    for event in events.iter().filter(|event| event.core == 0 && event.injected != Some(true)) {
        if event.is("get", "readings") {
            reading = Some(event.words()[0]);
        } else if event.is("put", "drives") {
            assert_eq!(Some(event.words()[0]), reading.take());
        }
    }
    let injected =
        events.iter().filter(|event| event.kind == "get" && event.injected == Some(true));
    assert_eq!(injected.count(), 2);
    let obeyed = "get and channel == replies and payload.target == 90";
    assert!(!recording.matching::<Event>(obeyed).is_empty());
}

/// Whether the kernel's queue.c compiles, and what gcc says, with lines around the tests' configuration.
fn compile(before: &str, after: &str) -> (bool, String) {
    let (kernel, folder) = (freertos::kernel().unwrap(), tempfile::tempdir().unwrap());
    let config = format!("{before}\n#include \"{TESTS}/FreeRTOSConfig.h\"\n{after}\n");
    std::fs::write(folder.path().join("FreeRTOSConfig.h"), config).unwrap();
    let mut gcc = Command::new("arm-none-eabi-gcc");
    gcc.current_dir(repository()).args(M33.flags).args(WARNINGS).arg("-I").arg(folder.path());
    gcc.args(["-I.", &format!("-I{CRATE}/include"), &format!("-I{CRATE}/freertos")]);
    gcc.arg("-I").arg(kernel.join("include")).arg("-I").arg(kernel.join(freertos::PORT));
    let output = gcc.args(["-S", "-o-"]).arg(kernel.join("queue.c")).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn another_tracer_is_a_compile_error_unless_tracing_is_off() {
    let tracer = "#undef traceQUEUE_CREATE\n#define traceQUEUE_CREATE(queue) (void)queue";
    for (before, after) in [(tracer, ""), ("", tracer)] {
        let (compiles, said) = compile(before, after);
        assert!(!compiles && said.contains("ipcscope_freertos.h: another tracer"), "{said}");
    }
    let (compiles, assembly) = compile("#define IPCSCOPE_ENABLED 0", tracer);
    assert!(compiles && !assembly.contains("ipcscope_freertos"), "{assembly}");
}

#[test]
fn tasks_that_wait_for_room_in_each_others_queues_are_a_deadlock() {
    let find = |report: &Report| report.findings.iter().position(|it| it.kind == "deadlock");
    let mut command = run(&["--inject=orders=DEADLOCK"]);
    let report = Recording::until(&mut command, |report| find(report).is_some()).report();
    let finding = &report.findings[find(&report).unwrap()];
    let words = ["`left` on core 0 (cases) waits for room in `to-right`", "room in `to-left`"];
    assert!(words.iter().all(|words| finding.message.contains(words)), "{finding:#?}");
    assert_eq!(finding.severity, "error");
}
