//! Most of the interface, in one program that is built in several ways.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::json;

use super::{FIXTURES, export, fixture, inspect, marked, run};
use crate::support::{Recording, failure, success};

static ELF: LazyLock<PathBuf> = LazyLock::new(|| fixture("everything", "").build().unwrap());

fn line(mark: &str) -> String {
    marked(&format!("{FIXTURES}/everything.c"), mark)
}

fn order(verb: &str, value: i16) -> String {
    format!("--inject=orders={{ .verb = {verb}, .value = {value} }}")
}

/// Has it note a value and then trap, and gives the report.
fn run_to_trap(elf: &Path, verb: &str, options: &[&str]) -> (Recording, String) {
    let recording = Recording::unmade();
    let mut run = run(elf);
    run.args(options).args(["--until=trap", "--record", &recording.path]);
    let (report, _) = success(run.args([order("NOTE", 6), order(verb, 0)]));
    (recording, report)
}

/// The report's backtrace must pass through these marked lines.
fn assert_backtrace(report: &str, marks: [&str; 2]) {
    let rows = report.lines().filter(|row| row.starts_with("    "));
    let frames: Vec<_> = rows.take_while(|row| !row.starts_with("    evidence")).collect();
    let ours =
        frames.iter().filter_map(|frame| frame.split(' ').find(|it| it.contains("everything.c:")));
    assert_eq!(Vec::from_iter(ours), marks.map(line), "{report}");
    assert!(frames.last().unwrap().contains("Reset_Handler"), "{report}");
}

fn check(elf: &Path) {
    let (recording, text) = run_to_trap(elf, "FAULT", &[]);
    assert!(text.contains("wrote to 0x7000_0000"), "{text}");
    assert_backtrace(&text, ["fault", "obey"]);
    let report = recording.report();
    assert_eq!(report.kinds(), ["trap"]);
    assert_eq!((&*report.cores[0].name, report.lost), ("app", 0));
    let live = report.channels.iter().filter(|channel| !channel.deleted);
    assert_eq!(Vec::from_iter(live.map(|channel| &*channel.name)), ["lines", "orders"]);

    let events = recording.events();
    let gets: Vec<_> = events.iter().filter(|event| event.is("get", "lines")).collect();
    assert!(gets.len() > 1);
    for (number, get) in gets.iter().enumerate() {
        assert_eq!(get.payload, Some(hex::encode(&"abcd"[..=number % 4])));
        assert_eq!(
            (get.pool.as_deref(), get.descriptor),
            (Some("buffers"), Some(number as u16 % 4))
        );
        assert!(get.latency_ns.is_some());
    }
    for kind in ["alloc", "put", "get"] {
        let first = events.iter().find(|event| event.kind == kind).unwrap();
        assert!(first.source.as_ref().unwrap().ends_with(&line(kind)), "{first:?}");
    }
    let kinds = Vec::from_iter(events.iter().map(|event| &*event.kind)).join(" ");
    let round = "wait idle enter alloc put notify post exit wake resume enter get free exit";
    assert!(kinds.contains(round), "{kinds}");

    let noted = &export(&recording, "put and injected")[0]["decoded"];
    assert_eq!(noted, &json!({"verb": "NOTE", "value": 6}));
    let [mark] = &export(&recording, "mark")[..] else { panic!("{events:?}") };
    assert_eq!((&mark["name"], &mark["value"]), (&json!("noted"), &json!(6)));
    for (filter, name) in [("interrupt", "TIMER0_IRQHandler"), ("task", "reader")] {
        let found = export(&recording, filter);
        assert!(found.len() > 1 && found.iter().all(|event| event["name"] == name), "{found:?}");
    }
}

#[test]
fn in_c() {
    check(&ELF);
}

#[test]
fn in_cpp_unoptimised() {
    let cpp = ipcscope_c_build::Firmware::an521("everything-cpp", 0);
    let cpp = cpp.sources([format!("{FIXTURES}/everything.cpp")]).flags(["-O0", "-fno-exceptions"]);
    check(&cpp.build().unwrap());
}

#[test]
fn under_lto() {
    check(&fixture("everything", "-lto").flags(["-Os", "-flto"]).build().unwrap());
}

#[test]
fn a_panic_has_its_text_and_the_host_mutes_and_strikes() {
    let options = [
        "--mute=@tasks",
        "--mute=@interrupts",
        "--fault=orders=corrupt:2^1:1",
        "--fault=buffers=starve:1",
    ];
    let (recording, text) = run_to_trap(&ELF, "PANIC", &options);
    assert!(text.contains(": as ordered"), "{text}");
    assert_backtrace(&text, ["panic", "obey"]);
    assert!(!text.contains("    ipcscope_"), "the library's own frames are shown: {text}");
    assert_eq!(export(&recording, "mark")[0]["value"], 7);
    assert_eq!(recording.report().table("pools", &["name", "refused"]), json!([["buffers", 1]]));
    let events = recording.events();
    let muted = events.iter().skip_while(|event| event.injected != Some(true));
    let kinds: Vec<_> = muted.map(|event| &*event.kind).collect();
    assert!(kinds.contains(&"alloc") && !kinds.contains(&"enter") && !kinds.contains(&"post"));
}

#[test]
fn an_injection_that_cannot_be_made_says_why() {
    failure(run(&*ELF).arg(order("NOTE", -1)), &["`orders`", "not valid"]);
    failure(run(&*ELF).arg("--inject=lines=text:hi"), &["`lines`", "refused"]);
}

#[test]
fn a_fault_that_the_firmware_would_not_carry_out_is_refused() {
    for fault in ["--fault=lines=drop", "--fault=orders=duplicate:core0"] {
        failure(run(&*ELF).arg(fault), &["never strike", "ipcscope_allow_faults"]);
    }
}

#[test]
fn a_wait_for_room_is_told_from_one_for_a_message() {
    let recording = Recording::until(&mut run(&*ELF), |report| report.has_received("lines", 1));
    let waits = &recording.report().cores[0].rest["waits"];
    let for_room = waits.as_array().unwrap().iter().filter(|wait| wait["for_room"] == true);
    assert_eq!(Vec::from_iter(for_room.map(|wait| &wait["on"])), ["orders"], "{waits}");
}

#[test]
fn its_memory_is_as_it_chose() {
    let doctor = ["doctor", crate::support::CHIP];
    let (checkup, _) = success(crate::support::ipcscope(&doctor).arg(&*ELF));
    assert!(checkup.contains("524,288 bytes, 20 points and 9 objects"), "{checkup}");
    let symbols = inspect("objdump", &["--syms"], &ELF);
    assert!(symbols.lines().any(|it| it.ends_with("_IPCSCOPE_RTT") && it.contains(".noinit")));
}
