//! A bad bench: `--mishap`, and how a live trace rides it out.

mod campaign;
mod numbers;

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::support::{
    Board, CHIP, Chip, Event, Recording, Report, Running, elf, failure, ipcscope, success, wait_for,
};

/// Has the mishaps wait for traffic, however slowly a busy host starts the firmware.
const ONCE_BUSY: &str = "--mishap=wait:60@0s";

const SPLIT: [&str; 2] = ["split-core0", "split-core1"];

/// An ELF file whose place another takes once the trace has begun, as after a build.
struct Rebuild {
    path: String,
    new: String,
    _folder: TempDir,
}

impl Rebuild {
    fn new(old: &str, new: &[u8]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [path, next] =
            ["firmware", "next"].map(|it| folder.path().join(it).display().to_string());
        std::fs::copy(elf(old), &path).unwrap();
        std::fs::write(&next, new).unwrap();
        Self { path, new: next, _folder: folder }
    }

    /// Into the same firmware, but for its channel, which is called `replays`.
    fn of_minimal() -> Self {
        let mut bytes = std::fs::read(elf("minimal")).unwrap();
        for at in 0..bytes.len() {
            if bytes[at..].starts_with(b"samples") {
                bytes[at..][..7].copy_from_slice(b"replays");
            }
        }
        Self::new("minimal", &bytes)
    }

    fn start(&self, command: &mut Command, recording: &Recording) -> Running {
        let running = Running::new(command.arg(&self.path));
        wait_for("the recording", || std::fs::metadata(&recording.path).ok());
        std::fs::copy(&self.new, &self.path).unwrap();
        running
    }
}

fn count(events: &[Event], is_it: impl Fn(&Event) -> bool) -> usize {
    events.iter().filter(|event| is_it(event)).count()
}

fn is_back(report: &Report) -> bool {
    report
        .rest
        .get("outages")
        .is_some_and(|outages| outages["total_ns"].as_u64() > Some(150_000_000))
}

/// A stall can make an outage of a mere glitch. But the bench's time moves by 20 ms or more between
/// two reports that differ, so after a few of those every mishap of its first 100 ms is over.
fn is_past_all_mishaps() -> impl FnMut(&Report) -> bool {
    let mut counts = BTreeSet::new();
    move |report| {
        counts.extend(is_back(report).then_some(report.events));
        counts.len() > 5
    }
}

fn run(elfs: &[&str], options: &[&str], recording: &Recording) -> Command {
    let mut command = ipcscope(&["run", CHIP, ONCE_BUSY, "--record", &recording.path]);
    command.args(options).args(elfs.iter().map(|name| elf(name)));
    command
}

#[test]
fn failed_transfers_and_a_short_outage_cost_no_event() {
    let mishaps = "--mishap=error@20ms,error:7@40ms,timeout:20ms@60ms,unplug:200ms@100ms";
    let mut command = ipcscope(&["run", CHIP, ONCE_BUSY, mishaps]);
    let (recording, running) =
        Recording::start(command.args(SPLIT.map(elf)), is_past_all_mishaps());
    let told = running.interrupt().1;
    assert!(told.contains("The probe is away since") && told.contains("is back after"), "{told}");
    let report = recording.report();
    assert_eq!((report.lost, report.truncated, report.kinds()), (0, false, vec![]));
    assert_eq!(numbers::missing(&recording.events(), &["ping", "pong"], false), [0; 0]);
    // Nothing counts the lines of a log.
    assert_eq!(recording.verdicts(&["never trap", "never log"]), ["pass", "inconclusive"]);

    let since = told.rsplit("away since ").next().unwrap().split(". ").next().unwrap();
    let amid = humantime::parse_duration(since).unwrap() + Duration::from_millis(50);
    let (from, part) = (format!("--from={}ns", amid.as_nanos()), Recording::unmade());
    success(&mut ipcscope(&["cut", &recording.path, &from, "--output", &part.path]));
    assert_eq!(part.verdicts(&["never log"]), ["inconclusive"]);
}

#[test]
fn what_a_ring_could_not_hold_is_counted_and_no_core_is_touched() {
    let minimal = elf("minimal");
    let board = Board::new(&[&minimal, ONCE_BUSY, "--mishap=unplug:2s@1ms"]);
    let recording = Recording::until(&mut board.attach(&[&minimal]), |report| {
        report.lost > 0 && is_back(report)
    });
    let events = recording.events();
    let numbered = |event: &Event| {
        Some(2 * u64::from(*event.words().first()?) + u64::from(event.kind == "get"))
    };
    let mut due = None;
    for event in &events {
        if let Some(number) = numbered(event) {
            assert_eq!(due.replace(number).unwrap_or(number), number);
        }
        due = due.map(|due| due + event.lost.unwrap_or(1));
    }
    assert_eq!(recording.verdicts(&["never trap"]), ["inconclusive"]);
    assert_eq!(board.log(), [""; 0]);
}

#[test]
fn a_probe_that_stays_away_ends_the_trace_with_its_report() {
    let rules = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&rules, "rule \"sound\": never trap").unwrap();
    for rules in [None, rules.path().to_str()] {
        let recording = Recording::unmade();
        let mut command =
            run(&["minimal"], &["--mishap=unplug@100ms", "--reconnect=300ms"], &recording);
        command.args(rules.map(|path| format!("--rules={path}")));
        let (live, told) = Running::new(&mut command).wait(2);
        assert!(told.contains("recording is kept: the probe stayed away for 300ms"), "{told}");
        assert!(recording.report().truncated && !recording.events().is_empty());

        let report = success(&mut ipcscope(&["report", &recording.path])).0;
        let results = rules.map(|path| {
            let mut check = ipcscope(&["check", &recording.path, "--rules", path]);
            format!("\n{}", Running::new(&mut check).wait(3).0)
        });
        assert_eq!(live, format!("{report}{}", results.unwrap_or_default()));
    }
}

#[test]
fn a_loss_of_power_is_a_boot_even_if_the_counts_have_passed_their_old_values() {
    let mishaps = "--mishap=unplug:600ms@1ms,brown-out@2ms";
    let mut command = ipcscope(&["run", CHIP, ONCE_BUSY, mishaps]);
    let recording = Recording::until(command.args(SPLIT.map(elf)), |it| !it.findings.is_empty());
    let (report, events) = (recording.report(), recording.events());
    assert_eq!(
        (count(&events, |it| it.kind == "boot"), report.kinds()),
        (4, vec!["unexpected-reset"])
    );
    let missing = numbers::missing(&events, &["ping", "pong"], false).len();
    let seen = count(&events, |it| it.is("put", "ping"));
    assert_eq!(report.channel("ping").sent, (seen + missing) as u64);
    assert_eq!(recording.verdicts(&["never trap"]), ["inconclusive"]);
}

#[test]
fn a_loss_of_power_is_a_loss_of_unknown_size() {
    let mut command = ipcscope(&["run", CHIP, ONCE_BUSY, "--mishap=brown-out@2ms"]);
    let recording = Recording::until(command.args(SPLIT.map(elf)), |report| {
        report.cores.iter().all(|core| core.rest.contains_key("unknown_loss"))
            && report.rest.contains_key("unknown_loss")
    });
    let lost = match recording.report().lost {
        0 => ", ? lost".to_owned(),
        counted => format!(", {counted}+ lost"),
    };
    let text = success(&mut ipcscope(&["report", &recording.path])).0;
    assert!(text.contains(&lost) && text.contains("an unknown number of events"), "{text}");
}

#[test]
fn one_core_is_reset_while_the_other_runs_on() {
    let recording = Recording::unmade();
    success(&mut run(
        &SPLIT,
        &["--mishap=reset:1@100ms", "--until=finding ~ \"peer-*\""],
        &recording,
    ));
    let boots = recording.events().into_iter().filter(|it| it.kind == "boot").map(|it| it.core);
    assert_eq!(Vec::from_iter(boots), [0, 1, 1]);
}

#[test]
fn new_firmware_is_traced_by_its_own_elf_or_not_at_all() {
    // Their agents lie at different addresses.
    let rebuild = Rebuild::new("pipeline", &std::fs::read(elf("stimulated")).unwrap());
    let (flash, recording) = (format!("--mishap=flash:{}@200ms", rebuild.new), Recording::unmade());
    let told =
        Running::new(&mut run(&["pipeline"], &[&flash, "--reconnect=100ms"], &recording)).wait(2).1;
    assert!(told.contains("now runs other firmware; attach again with its ELF"), "{told}");
    assert_eq!(count(&recording.events(), |it| it.kind == "boot"), 2);

    let recording = Recording::unmade();
    let mut command = run(&[], &[&flash, "--until=create and channel == \"unread\""], &recording);
    let told = rebuild.start(&mut command, &recording).wait(0).1;
    assert!(told.contains("The ELF has been read again"), "{told}");
    let report = recording.report();
    assert_eq!((&*report.cores[0].name, report.kinds()), ("sensor", vec![]));
    assert!(report.channel("audio").deleted && !report.channel("sense").deleted);
}

pub fn injections_and_breakpoints_outlast_the_probe(chip: Chip) {
    let mishaps = "--mishap=error:3@30ms,unplug:150ms@60ms,error:2@300ms,unplug:50ms@330ms";
    let inject = "--inject=readings=rate:100Hz times:40 hex:01000000";
    let stop = "--break-when=put and channel == \"unread\"";
    let mut command = chip.run("stimulated", &[mishaps, inject, stop]);
    let (recording, running) = Recording::start(&mut command, |it| it.has_received("digests", 40));
    let told = running.interrupt().1;
    for words in ["The probe is away", "40 times", "was not hit"] {
        assert!(told.contains(words), "{told}");
    }
    assert_eq!(count(&recording.events(), |it| it.is("put", "readings")), 40);
}

#[test]
fn a_mishap_that_cannot_be_is_refused() {
    let run = |chip: Chip, mishap| chip.run("stimulated", &["--mishap", mishap]);
    failure(&mut run(Chip::Riscv, "reset:1@1s"), &["reset:1@1s", "qemu-an521"]);
    failure(&mut run(Chip::Arm, "scribble:0x100+4@1s"), &["name addresses in the RAM"]);
    assert!(Running::new(&mut run(Chip::Arm, "unplug")).wait(2).1.contains("KIND@TIME"));
}
