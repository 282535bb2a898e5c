//! The C interface, in the programs of `c-fixtures`.

mod archive;
mod everything;
mod library;

use std::path::Path;
use std::process::Command;

use ipcscope_c_build::Firmware;
use serde_json::{Value, json};

use crate::support::{Board, CHIP, Recording, Report, elf, failure, ipcscope, repository, success};

const FIXTURES: &str = "target-agent/firmware/c-fixtures";

/// `variant` tells apart the builds of one program.
fn fixture(name: &str, variant: &str) -> Firmware {
    Firmware::an521(&format!("{name}{variant}"), 0).sources([format!("{FIXTURES}/{name}.c")])
}

fn run(elf: impl AsRef<Path>) -> Command {
    let mut run = ipcscope(&["run", CHIP, "--headless"]);
    run.arg(elf.as_ref());
    run
}

/// The events that match `filter`, with their decoded payloads.
fn export(recording: &Recording, filter: &str) -> Vec<Value> {
    recording.matching(filter)
}

/// `NAME:LINE` of the line of `file` that has this mark.
fn marked(file: &str, mark: &str) -> String {
    let source = std::fs::read_to_string(repository().join(file)).unwrap();
    let line = source.lines().position(|line| line.ends_with(&format!("// at: {mark}"))).unwrap();
    format!("{}:{}", file.rsplit('/').next().unwrap(), line + 1)
}

/// What one of binutils says of `file`.
fn inspect(tool: &str, options: &[&str], file: &Path) -> String {
    success(Command::new(format!("arm-none-eabi-{tool}")).args(options).arg(file)).0
}

#[test]
fn a_c_core_and_a_rust_core_exchange_typed_messages() {
    let c = fixture("with-rust", "").build().unwrap();
    let recording = Recording::until(run(c).arg(elf("with-c")), |it| it.has_received("areas", 30));
    let report = recording.report();
    assert!(report.findings.is_empty() && report.lost == 0, "{report:?}");
    assert_eq!(report.channels.len(), 2);

    let (c, rust) =
        (format!("{FIXTURES}/with-rust.c"), "target-agent/firmware/fixtures/src/bin/with-c.rs");
    let events = recording.events();
    for (name, [writer, reader], [writes, reads]) in
        [("rectangles", [0, 1], [&*c, rust]), ("areas", [1, 0], [rust, &*c])]
    {
        let channel = report.channel(name);
        assert_eq!((&*channel.writers, &*channel.readers), (&[writer][..], &[reader][..]));
        assert!(!channel.partial && channel.depth_max <= 4, "{channel:?}");
        for (kind, file) in [("put", writes), ("get", reads)] {
            let line = marked(file, kind);
            let mut events = events.iter().filter(|event| event.is(kind, name));
            assert!(events.all(|event| event.source.as_ref().unwrap().ends_with(&line)));
        }
    }
    let (rectangles, areas) =
        (export(&recording, "get and core == 1"), export(&recording, "get and core == 0"));
    assert!(areas.len() >= 30);
    for (width, (rectangle, area)) in (1..).zip(rectangles.iter().zip(&areas)) {
        assert_eq!(rectangle["decoded"], json!({"width": width, "height": 3}));
        assert_eq!(area["decoded"], json!({"square_mm": 3 * width}));
        assert!(rectangle["latency_ns"].is_u64() && area["latency_ns"].is_u64());
    }
}

#[test]
fn a_c_struct_whose_fields_are_in_another_order_than_rusts_is_a_mismatch() {
    let c = fixture("with-rust", "-swapped").flags(["-DSWAPPED"]).build().unwrap();
    let is_over = |it: &Report| it.has_received("areas", 100) && !it.findings.is_empty();
    let report = Recording::until(run(c).arg(elf("with-c")), is_over).report();
    let [found] = &report.findings[..] else { panic!("{report:?}") };
    assert_eq!((&*found.kind, found.channel.as_deref()), ("layout-mismatch", Some("rectangles")));
    let words =
        "(c) has `height: uint16_t` at byte 0, and core 1 (rust) has `height: u16` at byte 2";
    assert!(found.message.ends_with(words), "{found:?}");
}

#[test]
fn two_cores_of_one_image_put_on_one_queue() {
    let elf = fixture("both-cores", "").build().unwrap();
    let recording = Recording::until(&mut run(elf), |it| it.has_received("tickets", 60));
    let report = recording.report();
    assert!(report.findings.is_empty() && report.lost == 0, "{report:?}");
    assert_eq!(report.channel("tickets").writers, [0, 1]);
    let events = recording.events();
    for put in events.iter().filter(|event| event.is("put", "tickets")) {
        assert_eq!(put.words()[0], u32::from(put.core));
    }
    // The firmware marks each ticket that it takes.
    let gets = events.iter().filter(|event| event.is("get", "tickets"));
    let marks = events.iter().filter_map(|event| event.value.filter(|_| event.kind == "mark"));
    let puts: Vec<_> = events.iter().filter(|event| event.kind == "put").collect();
    let pairs = gets.zip(marks).filter_map(|(get, number)| {
        Some((puts.iter().find(|put| put.message == get.message)?.words()[1], number))
    });
    assert!(pairs.inspect(|(paired, taken)| assert_eq!(paired, taken)).count() >= 50);
}

#[test]
fn a_core_that_the_agent_has_no_room_for_leaves_the_other_alone() {
    let elf = fixture("both-cores", "-cramped").flags(["-DCORES=1"]).build().unwrap();
    let recording = Recording::until(&mut run(elf), |it| it.has_received("tickets", 60));
    let report = recording.report();
    assert_eq!(Vec::from_iter(report.cores.iter().map(|core| &*core.name)), ["first"]);
    assert_eq!(report.channel("tickets").writers, [0]);
}

#[test]
fn an_elf_that_differs_in_one_constant_or_initial_value_is_refused() {
    let build = |variant: &str| {
        let firmware = fixture("bulky", variant).flags([format!("-DCHANGED={}", &variant[1..])]);
        firmware.build().unwrap().display().to_string()
    };
    let right = build("-0");
    let board = Board::new(&[&right]);
    success(board.attach(&[&right]).arg("--duration=5ms"));
    for wrong in [build("-1"), build("-2")] {
        failure(board.attach(&[&wrong]).arg("--duration=5ms"), &["is not running"]);
    }
}

#[test]
fn a_variable_races_unless_its_interrupt_is_masked() {
    let firmware = fixture("race", "").build().unwrap();
    let is_repeated =
        |finding: &crate::support::Finding| finding.rest["count"].as_u64().is_some_and(|it| it > 5);
    let report =
        Recording::until(&mut run(firmware), |it| it.findings.iter().any(is_repeated)).report();
    let [race] = &report.findings[..] else { panic!("{report:?}") };
    assert!(race.kind == "race" && race.message.contains("`pulses`"), "{race:?}");
    let line = marked(&format!("{FIXTURES}/race.c"), "race");
    assert!(race.source.as_ref().unwrap().ends_with(&line), "{race:?}");
}
