//! Attaching to a board that is already running.

use std::time::Duration;

use ipcscope_qemu::{Machine, QemuProbe};
use object::{Object, ObjectSymbol};
use probe_rs::config::Registry;
use probe_rs::probe::Probe;
use probe_rs::rtt::Rtt;
use probe_rs::{Permissions, Session};

use crate::support::{Board, CHIP, Recording, Report, elf, failure, ipcscope, success, wait_for};

const CHANNELS: [&str; 6] = ["audio", "control", "echo", "echo.reply", "meter", "playback"];

/// Another debugger on the same board.
pub fn debugger(board: &Board) -> Session {
    let mut registry = Registry::new();
    registry.add_target_family_from_yaml(Machine::AN521.description).unwrap();
    let probe = QemuProbe::connect(Machine::AN521, &board.probe.parse().unwrap(), None).unwrap();
    Probe::new(probe)
        .attach_with_registry(Machine::AN521.chip, Permissions::new(), &registry)
        .unwrap()
}

#[test]
fn a_late_attach_shows_the_whole_registry_and_the_newest_events_and_halts_nothing() {
    let pipeline = elf("pipeline");
    let board = Board::new(&[&pipeline]);
    let mut sent_before = 0;
    // Until the ring has gone round, so that the names can only come from the registry.
    let (report, events) = wait_for("the start to be overwritten", || {
        let recording = Recording::until(&mut board.attach(&[&pipeline]), |report| {
            report.has_received("audio", sent_before + 300)
        });
        let (report, events) = (recording.report(), recording.events());
        sent_before = report.channel("audio").sent;
        events.iter().all(|event| event.kind != "create").then_some((report, events))
    });
    let mut names: Vec<_> = report.channels.iter().map(|channel| &channel.name).collect();
    names.sort();
    assert_eq!(names, CHANNELS);
    assert_eq!(report.channel("echo").readers, [1]);

    let frames: Vec<_> = events
        .iter()
        .filter(|event| event.is("put", "audio"))
        .flat_map(|put| put.words())
        .collect();
    assert!(frames[0] > 0);
    assert_eq!(u64::from(frames[frames.len() - 1]) + 1, report.channel("audio").sent);
    assert!(events.iter().rfind(|event| event.is("get", "audio")).unwrap().latency_ns.is_some());
    assert_eq!(board.log(), [""; 0]);
}

#[test]
fn a_panic_behind_a_full_ring_is_found_by_attaching_afterwards() {
    let panics = elf("panics");
    let board = Board::new(&[&panics]);
    let is_over =
        |report: &Report| !report.findings.is_empty() && report.has_received("numbers", 5000);
    // The first host sees it happen. The second comes when the core is long dead.
    for _ in 0..2 {
        let report = Recording::until(&mut board.attach(&[&panics]), is_over).report();
        let [finding] = &report.findings[..] else { panic!("{report:?}") };
        assert!(
            finding.core == 1
                && finding.message.contains("panicked in main() at")
                && finding.message.ends_with(": no route has index 7"),
            "{finding:?}"
        );
        assert!(crate::demo::source_line(finding.source.as_ref().unwrap()).contains("panic!"));
        assert_eq!(report.channel("numbers").sent, 5000);
    }
    // Unlike other events from before an attach, it also ends an `--until`.
    for until in ["trap", "finding"] {
        let (_, told) = success(board.attach(&[&panics]).args(["--until", until]));
        assert!(told.contains("matched event"), "{told}");
    }
}

#[test]
fn a_halted_core_is_shown_and_holds_nothing_back() {
    let pipeline = elf("pipeline");
    let board = Board::new(&[&pipeline]);
    Recording::until(&mut board.attach(&[&pipeline]), |report| report.has_received("audio", 1));
    let mut other = debugger(&board);
    other.core(1).unwrap().halt(Duration::from_secs(60)).unwrap();

    let recording = Recording::until(&mut board.attach(&[&pipeline]), |report| {
        report.channels.iter().any(|channel| channel.depth_max >= 16)
    });
    assert_eq!(recording.events().iter().rfind(|event| event.core == 1).unwrap().kind, "halt");
    assert!(other.core(1).unwrap().core_halted().unwrap());
}

#[test]
fn the_wrong_elf_is_refused() {
    let [pipeline, trap, flood] = ["pipeline", "trap", "flood"].map(elf);
    let board = Board::new(&[&pipeline]);
    // The first has its agent at the same address as the right one.
    for wrong in [&trap, &flood] {
        failure(&mut board.attach(&[wrong]), &["is not running", wrong, "ipcscope run"]);
    }
    assert_eq!(board.log(), [""; 0]);
}

#[test]
fn the_previous_firmwares_elf_is_refused_although_its_agent_is_still_in_memory() {
    let [previous, present] = ["pipeline", "flood"].map(elf);
    let board = Board::new(&[&previous]);
    Recording::until(&mut board.attach(&[&previous]), |report| report.events > 0);
    success(&mut ipcscope(&["run", CHIP, "--probe", &board.probe, &present, "--duration=10ms"]));
    failure(&mut board.attach(&[&previous]), &["is not running"]);
}

#[test]
fn a_board_that_goes_away_is_an_error_and_the_recording_is_kept() {
    let pipeline = elf("pipeline");
    let board = Board::new(&[&pipeline]);
    let (recording, recorder) =
        Recording::start(&mut board.attach(&[&pipeline]), |report| report.events > 0);
    drop(board);
    assert!(recorder.wait(2).1.contains("error: the trace ended early"));
    assert!(recording.report().truncated && !recording.events().is_empty());
}

#[test]
fn the_agent_is_standard_rtt_and_leaves_defmts_alone() {
    let firmware = elf("with-defmt");
    let board = Board::new(&[&firmware]);
    let mut run = ipcscope(&["run", CHIP, "--no-logs", "--probe", &board.probe, &firmware]);
    let events = Recording::until(&mut run, |report| report.has_received("numbers", 100)).events();
    let numbers: Vec<_> = events
        .iter()
        .filter(|event| event.is("get", "numbers"))
        .flat_map(|get| get.words())
        .collect();
    assert_eq!(numbers, Vec::from_iter(0..100));

    let bytes = std::fs::read(&firmware).unwrap();
    let address =
        |name| object::File::parse(&*bytes).unwrap().symbol_by_name(name).unwrap().address();
    let mut other = debugger(&board);
    let mut core = other.core(0).unwrap();
    let mut ours = Rtt::attach_at(&mut core, address("_IPCSCOPE_RTT")).unwrap();
    assert_eq!((ours.up_channels().len(), ours.down_channels().len()), (2, 2));
    let ring = &ours.up_channels()[1];
    assert_eq!((ring.name(), ring.buffer_size()), (Some("ipcscope"), 64 << 10));
    let mut defmt = Rtt::attach_at(&mut core, address("_SEGGER_RTT")).unwrap();
    let log = &mut defmt.up_channels()[0];
    assert!(log.name() == Some("defmt") && log.read(&mut core, &mut [0; 64]).unwrap() > 0);
}
