//! A second core that is off, unknown, late, of another build, asleep or halted.

use std::process::Command;

use ipcscope_link::{Link, Machine, ProbeOptions};
use tempfile::NamedTempFile;

use crate::errors::other_build;
use crate::support::{Board, CHIP, Recording, elf, failure, ipcscope, success};

/// Changes to the two-core board's description. No port answers at 7, as with a core that has no power.
type Changes = &'static [(&'static str, &'static str)];
const OFF: Changes = &[("!v1 1", "!v1 7")];
const UNDESCRIBED: Changes = &[
    ("  - name: core1\n    type: armv8m\n    core_access_options: !Arm\n      ap: !v1 1\n", ""),
    (", core1]", "]"),
];

/// A chip's description in a file.
pub struct Description(NamedTempFile);

impl Description {
    pub fn new(yaml: &str) -> Self {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, yaml).unwrap();
        Self(file)
    }

    /// The two-core board's, with each text replaced.
    fn of_an521(changes: Changes) -> Self {
        let change = |yaml: String, (old, new): &(&str, &str)| {
            assert!(yaml.contains(old));
            yaml.replace(old, new)
        };
        Self::new(&changes.iter().fold(Machine::AN521.description.into(), change))
    }

    pub fn option(&self) -> String {
        format!("--chip-description-path={}", self.0.path().display())
    }
}

fn run(arguments: &[&str]) -> Command {
    ipcscope(&[&["run", CHIP], arguments].concat())
}

/// Another debugger on the same board.
pub fn debugger(board: &Board) -> Link {
    let probe = Some(board.probe.parse().unwrap());
    Link::attach(&ProbeOptions { probe, ..ProbeOptions::for_chip(Machine::AN521.chip) }).unwrap()
}

#[test]
fn a_core_that_is_late_off_or_undescribed_is_named_and_joins_when_it_starts() {
    let [first, second] = ["late-core0", "split-core1"].map(elf);
    let cases: [(Changes, _); 3] = [
        (&[], "Core 1 has not started its agent; check"),
        (OFF, "Core 1 is powered off"),
        (UNDESCRIBED, "description lacks this core"),
    ];
    std::thread::scope(|scope| {
        for (changes, words) in cases {
            let description = Description::of_an521(changes);
            let mut run = run(&[&first, &second, &description.option()]);
            scope.spawn(move || {
                let _description = description;
                let (recording, running) =
                    Recording::start(&mut run, |it| it.has_received("pong", 20));
                let (_, said) = running.interrupt();
                assert!(said.contains(words) && said.contains("Core 1 has started"), "{said}");
                let report = recording.report();
                assert!(report.lost == 0 && !report.is_missing("Core"), "{report:?}");
                assert_eq!(recording.verdicts(&["never trap"]), ["pass"]);
                assert!(
                    recording.events().iter().any(|it| it.is("get", "ping") && it.words() == [0])
                );
            });
        }
    });
}

#[test]
fn a_core_whose_memory_does_not_answer_leaves_the_other_traced() {
    let [first, second] = ["split-core0", "split-core1"].map(elf);
    // The second image's RAM begins here.
    let description = Description::of_an521(&[("end: 0x81000000", "end: 0x80400000")]);
    let recording =
        Recording::until(&mut run(&[&first, &second, &description.option()]), |report| {
            report.has_received("pong", 20) && report.is_missing("memory that does not answer")
        });
    assert_eq!(recording.verdicts(&["never trap"]), ["inconclusive"]);
}

#[test]
fn a_core_whose_elf_was_not_given_is_named() {
    let [first, second] = ["split-core0", "split-core1"].map(elf);
    let board = Board::new(&[&first, &second]);
    Recording::until(&mut board.attach(&[&first]), |report| {
        report.has_received("pong", 20)
            && report.is_missing("Core 1 runs an image whose ELF was not")
    });
    assert_eq!(board.log(), [""; 0]);
}

#[test]
fn the_doctor_names_a_core_that_is_off_undescribed_or_without_its_elf() {
    let elfs = [&*elf("split-core0"), &*elf("split-core1")];
    let board = Board::new(&elfs);
    let cases: [(Changes, _, _); 3] = [
        (OFF, &elfs[..0], "is powered off or held in reset"),
        (UNDESCRIBED, &elfs, "the chip's description lacks it"),
        (&[], &elfs[..1], "runs an image whose ELF was not given"),
    ];
    for (changes, elfs, words) in cases {
        let description = Description::of_an521(changes);
        let options = ["doctor", CHIP, "--probe", &board.probe, &description.option()];
        let (checkup, _) = success(ipcscope(&options).args(elfs));
        let is_named = |line: &str| line.contains("core 1") && line.contains(words);
        assert!(checkup.lines().any(is_named), "{checkup}");
    }
    assert_eq!(board.log(), [""; 0]);
}

#[test]
fn an_attach_refuses_the_wrong_elf_for_a_core_that_runs() {
    let [first, second] = ["split-core0", "split-core1"].map(elf);
    let board = Board::new(&[&first, &second]);
    Recording::until(&mut board.attach(&[&first, &second]), |it| it.has_received("pong", 1));
    // One has its agent where the real one is, and one does not.
    let rebuilt = other_build("split-core1");
    for wrong in [rebuilt.path().to_str().unwrap(), &elf("shell")] {
        failure(&mut board.attach(&[&first, wrong]), &["the target is not running", wrong]);
    }
    assert_eq!(board.log(), [""; 0]);
}

#[test]
fn an_attach_waits_for_a_core_that_has_yet_to_be_loaded() {
    let [first, second] = ["minimal", "split-core1"].map(elf);
    let board = Board::new(&[&first]);
    Recording::until(&mut board.attach(&[&first, &second]), |report| {
        report.is_missing("does not have the code of split-core1")
    });
}

#[test]
fn what_a_core_left_behind_is_not_taken_for_its_trace() {
    let [first, late, second] = ["split-core0", "late-core0", "split-core1"].map(elf);
    let board = Board::new(&[&first, &second]);
    Recording::until(&mut board.attach(&[&first, &second]), |it| it.has_received("pong", 20));
    let mut run = run(&["--probe", &board.probe, &late, &second]);
    let events = Recording::until(&mut run, |it| it.has_received("pong", 20)).events();
    let earliest = events.iter().find(|event| event.core == 1).unwrap();
    assert!(earliest.kind == "boot" && earliest.time_ns > 1_000_000_000, "{earliest:?}");
}

#[test]
fn a_shared_timer_that_stops_with_a_halted_core_is_named_and_gives_no_latencies() {
    let firmware = elf("paused-timer");
    let board = Board::new(&[&firmware]);
    let (recording, mut running) =
        Recording::start(&mut board.attach(&[&firmware]), |it| it.has_received("slow", 20));
    let mut other = debugger(&board);
    other.halt(1).unwrap();
    let frozen = recording.await_report(&mut running, |it| !it.findings.is_empty());
    let received = frozen.channel("slow").received;
    recording.await_report(&mut running, |it| it.has_received("slow", received + 10));
    drop(other);
    recording.await_report(&mut running, |it| it.duration_ns > frozen.duration_ns + 100_000_000);
    running.interrupt();

    let report = recording.report();
    let [finding] = &report.findings[..] else { panic!("{report:?}") };
    assert!(
        finding.kind == "clock-paused" && finding.message.contains("stood still"),
        "{finding:?}"
    );
    let events = recording.events();
    let gets = Vec::from_iter(events.iter().filter(|it| it.kind == "get"));
    assert!(gets[gets.len() - 1].latency_ns.is_some());
    // A busy host can cost core 1 a few ticks, so at other times a latency may really be 0.
    let still = gets.chunk_by(|a, b| a.time_ns == b.time_ns).max_by_key(|it| it.len()).unwrap();
    // The first was put while the counter still ran.
    assert!(still.len() > 1 && still[1..].iter().all(|it| it.latency_ns.is_none()), "{still:?}");
}
