//! Firmware of other shapes than the demo's.

use object::{Object, ObjectSymbol};

use crate::demo::source_line;
use crate::support::{
    CHIP, Chip, Event, Recording, Report, build_firmware, elf, failure, ipcscope, success,
};

fn run(
    elfs: &[&str],
    options: &[&str],
    ready: impl FnMut(&Report) -> bool,
) -> (Report, Vec<Event>) {
    let recording = Recording::until(
        ipcscope(&["run", CHIP]).args(elfs.iter().map(|name| elf(name))).args(options),
        ready,
    );
    let report = recording.report();
    assert!(
        report.lost == 0 && report.channels.iter().all(|channel| !channel.partial),
        "{report:?}"
    );
    (report, recording.events())
}

fn numbers(events: &[Event], channel: &str) -> Vec<u32> {
    events.iter().filter(|event| event.is("get", channel)).flat_map(Event::words).collect()
}

pub fn every_message_is_followed_from_its_alloc_to_its_free(chip: Chip) {
    let mut run = chip.run("stimulated", &["--inject=sense=30"]);
    let recording = Recording::until(&mut run, |report| report.has_received("digests", 30));
    let (report, events) = (recording.report(), recording.events());
    let cores = Vec::from_iter(report.cores.iter().map(|core| (core.id, &*core.name, core.lost)));
    assert_eq!(cores, [(0, "sensor", 0), (1, "filter", 0)]);
    assert!(report.findings.is_empty(), "{report:?}");

    let digests = numbers(&events, "readings").into_iter().scan(1_u32, |digest, reading| {
        *digest = digest.wrapping_mul(31) ^ reading;
        Some(*digest)
    });
    assert_eq!(numbers(&events, "digests"), Vec::from_iter(digests));
    for put in events.iter().filter(|event| event.is("put", "readings")) {
        let life = events.iter().filter(|event| event.message == put.message);
        let life = Vec::from_iter(life.map(|event| (&*event.kind, event.core)));
        assert_eq!(life, [("alloc", 0), ("put", 0), ("get", 1), ("free", 1)]);
        assert!(source_line(put.source.as_ref().unwrap()).contains("readings.send("), "{put:?}");
    }
    assert!(events.iter().any(|it| it.core == 1 && it.name.as_deref() == Some("doorbell")));
}

#[test]
fn two_images_trace_as_one_system() {
    let (report, events) =
        run(&["split-core0", "split-core1"], &[], |report| report.has_received("pong", 50));
    let cores: Vec<_> = report.cores.iter().map(|core| (core.id, &*core.name)).collect();
    assert_eq!((&cores[..], report.lost), (&[(0, "first"), (1, "second")][..], 0));
    for (channel, writer) in [("ping", 0), ("pong", 1)] {
        assert_eq!(report.channel(channel).writers, [writer]);
        assert_eq!(
            numbers(&events, channel),
            Vec::from_iter(0..report.channel(channel).received as u32)
        );
    }
}

#[test]
fn the_guides_minimal_firmware_traces_its_own_queue() {
    let mut run = ipcscope(&["run", CHIP, &elf("minimal")]);
    let events = Recording::until(&mut run, |report| report.has_received("samples", 10)).events();
    assert!(
        events.iter().any(|event| event.is("get", "samples")
            && event.len == Some(4)
            && event.words() == [0])
    );
    failure(
        &mut ipcscope(&["run", CHIP, &elf("minimal"), "--inject=samples=hex:00"]),
        &["size is wrong", "`u32` has 4"],
    );
}

#[test]
fn channels_that_come_and_go_keep_their_own_names_and_totals() {
    let (report, _) = run(&["churn"], &["--link=slow"], |report| {
        report.channels.iter().filter(|channel| channel.deleted).count() == 20
    });
    let channels: Vec<_> = report
        .channels
        .iter()
        .map(|channel| (channel.name.clone(), channel.sent, channel.received))
        .collect();
    assert_eq!(channels, Vec::from_iter((0..20).map(|job| (format!("job.{job}"), 3, 3))));
}

#[test]
fn a_trace_carries_on_over_a_warm_reset() {
    let (report, events) = run(&["reboot"], &[], |report| report.has_received("after", 10));
    assert_eq!((events.iter().filter(|event| event.kind == "boot").count(), report.lost), (4, 0));
    for channel in ["before", "after"] {
        assert_eq!(numbers(&events, channel), Vec::from_iter(0..10));
    }
    assert!(report.channel("before").deleted && !report.channel("after").deleted);
}

#[test]
fn a_fault_on_the_only_core_is_shown_and_ends_a_timed_trace() {
    let (report, notes) =
        success(&mut ipcscope(&["run", CHIP, &elf("lone-fault"), "--duration=2s"]));
    assert!(
        report.contains("core 0 (alone) ran an undefined instruction in main() at"),
        "{report}"
    );
    assert!(notes.contains("time has stopped"), "{notes}");
}

#[test]
fn with_its_feature_off_the_agent_leaves_nothing_in_the_firmware() {
    let built = build_firmware(
        "target/untraced",
        &["-p", "demo", "--bin", "pipeline", "--no-default-features"],
    )
    .join("pipeline");
    let mentions_agent = |path: &str| {
        let bytes = std::fs::read(path).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        file.symbols()
            .filter_map(|symbol| symbol.name().ok())
            .any(|name| name.contains("ipcscope_agent") || name.contains("_IPCSCOPE"))
    };
    let built = built.to_str().unwrap();
    assert!(mentions_agent(&elf("pipeline")) && !mentions_agent(built));
    failure(&mut ipcscope(&["run", CHIP, built]), &["no ipcscope agent", "`enabled`"]);
}
