//! Seeded schedules of mishaps: a few here, and as many as `cargo xtask mishaps` asks for.

use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Mutex;
use std::time::Duration;

use ipcscope_link::{AgentPart, Mishap, MishapKind};

use super::{Rebuild, count, numbers};
use crate::support::{CHIP, Event, Recording, Report, Running, elf, ipcscope, success};

/// Firmware that is healthy, and whose events can be foretold.
struct Subject {
    elfs: &'static [&'static str],
    /// Those whose messages are numbered.
    numbered: &'static [&'static str],
    others: &'static [&'static str],
    /// The core that may be reset alone.
    lone_core: Option<usize>,
}

const SUBJECTS: [Subject; 3] = [
    // One core, whose ring overflows within a tenth of a second.
    Subject {
        elfs: &["minimal"],
        numbered: &["samples", "replays"],
        others: &[],
        lone_core: Some(0),
    },
    // An image for each core, with rings that outlast most outages.
    Subject {
        elfs: &["split-core0", "split-core1"],
        numbered: &["ping", "pong"],
        others: &[],
        lone_core: Some(1),
    },
    // One image for both, with interrupts, tasks and pools.
    Subject {
        elfs: &["pipeline"],
        numbered: &["audio"],
        others: &["control", "echo", "echo.reply", "meter", "playback"],
        lone_core: None,
    },
];

const RULES: &str = "rule \"quiet\": never finding\nrule \"busy\": count(put) > 0\n";

#[test]
fn no_schedule_misleads_the_trace() {
    let seeds = std::env::var("MISHAP_SEEDS").map_or(0..4, |seeds| {
        let (first, end) = seeds.split_once("..").unwrap();
        first.parse().unwrap()..end.parse().unwrap()
    });
    let failed = run_all(seeds.clone());
    println!("{} schedules ran, and {} failed.", seeds.count(), failed.len());
    assert_eq!(failed, [0; 0], "`cargo xtask mishaps 1 --first SEED` runs one of these again");
}

/// Gives those that failed. A schedule mostly waits, so several run on each of the host's cores.
fn run_all(seeds: Range<u64>) -> Vec<u64> {
    let (seeds, failed) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let work = || {
        while let Some(seed) = { seeds.lock().unwrap().next() } {
            let recording = Recording::unmade();
            if catch_unwind(|| Trial::new(seed).run(&recording)).is_err() {
                // Most failures depend on timing, so running the seed again may not show them.
                let kept = format!("{}/mishaps-{seed}.mcap", env!("CARGO_TARGET_TMPDIR"));
                _ = std::fs::copy(&recording.path, &kept);
                println!("Seed {seed} failed, as {kept} shows: {}", Trial::new(seed).option());
                failed.lock().unwrap().push(seed);
            }
        }
    };
    let workers = 3 * std::thread::available_parallelism().unwrap().get();
    std::thread::scope(|scope| (0..workers).for_each(|_| _ = scope.spawn(work)));
    failed.into_inner().unwrap()
}

struct Trial {
    subject: &'static Subject,
    mishaps: Vec<Mishap>,
    rebuild: Option<Rebuild>,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let subject = &SUBJECTS[[0, 1, 2, 0, 1][seed as usize % 5]];
        let mut mishaps =
            format!("seed:{seed}").parse::<Mishap>().unwrap().drawn(subject.lone_core);
        // The others may strike while the firmware starts.
        if !seed.is_multiple_of(4) {
            mishaps.insert(0, Mishap { kind: MishapKind::Wait(40), time: Duration::ZERO });
        }
        let rebuild = (seed % 5 == 3).then(Rebuild::of_minimal);
        // That trace ends only at an event, and such a core is left out for good.
        mishaps
            .retain(|it| rebuild.is_none() || it.kind != MishapKind::Scribble(AgentPart::Tables));
        mishaps.extend(rebuild.iter().map(|rebuild| Mishap {
            kind: MishapKind::Flash(rebuild.new.clone().into()),
            time: Duration::from_millis(fastrand::Rng::with_seed(seed).u64(20..800)),
        }));
        Self { subject, mishaps, rebuild }
    }

    fn option(&self) -> String {
        let mishaps = Vec::from_iter(self.mishaps.iter().map(Mishap::to_string));
        format!(
            "--mishap={}",
            if mishaps.is_empty() { "error:0@0s".into() } else { mishaps.join(",") }
        )
    }

    fn has(&self, is_it: impl Fn(&MishapKind) -> bool) -> usize {
        self.mishaps.iter().filter(|mishap| is_it(&mishap.kind)).count()
    }

    /// How often a core is reset while another runs on, and how often the whole board is.
    fn resets(&self) -> (usize, usize) {
        use MishapKind::{BrownOut, Flash, Reset};
        let all = self.has(|it| matches!(it, Reset(_) | BrownOut { .. } | Flash(_)));
        let alone = self.has(|it| *it == Reset(Some(1)));
        (alone, all - alone)
    }

    fn run(&self, recording: &Recording) {
        let rules = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&rules, RULES).unwrap();
        let rules = rules.path().to_str().unwrap();
        let mut command = ipcscope(&["run", CHIP, "--record", &recording.path, "--rules", rules]);
        command.arg(self.option());
        let running = match &self.rebuild {
            Some(rebuild) => {
                // Only the new ELF has this channel, so a trace that keeps to the old one never ends.
                let until = "--until=put and channel == \"replays\" and payload > 300";
                rebuild.start(command.arg(until), recording)
            }
            None => {
                let elfs = self.subject.elfs.iter().map(|name| elf(name));
                Running::new(command.args(elfs).arg("--duration=1200ms"))
            }
        };
        let (status, live, told) = running.end();
        let (report, events) = (recording.report(), recording.events());
        if report.truncated {
            // An outage began just as the time was up.
            assert!(status == Some(2) && told.contains("before the target was back"), "{told}");
        } else {
            let replayed = success(&mut ipcscope(&["report", &recording.path])).0;
            let checked =
                Running::new(&mut ipcscope(&["check", &recording.path, "--rules", rules]));
            let (checked_status, checked, _) = checked.end();
            assert_eq!(
                (status, live),
                (checked_status, format!("{replayed}\n{checked}")),
                "{told}"
            );
        }
        self.check_findings(&report);
        self.check_events(recording, &events);
    }

    fn check_findings(&self, report: &Report) {
        let (alone, together) = self.resets();
        for finding in &report.findings {
            let is_true = match &*finding.kind {
                "unexpected-reset" => together != 0,
                "peer-reset" => alone != 0,
                "lost-wakeup" => alone != 0 && finding.message.contains("restarted between"),
                // The firmware does not expect that, and panics as it makes its channel again.
                "trap" | "name-clash" => alone != 0,
                "ring-garbled" => {
                    self.has(|it| matches!(it, MishapKind::Scribble(_) | MishapKind::Zeros(_))) != 0
                }
                "reads-zero" => self.has(|it| matches!(it, MishapKind::Zeros(_))) != 0,
                _ => false,
            };
            assert!(is_true, "a false finding: {finding:#?}");
        }
    }

    fn check_events(&self, recording: &Recording, events: &[Event]) {
        let Subject { numbered, others, .. } = *self.subject;
        let (alone, together) = self.resets();
        for core in 0..2 {
            let boots = count(events, |it| it.kind == "boot" && it.core == core);
            assert!(boots <= 1 + together + alone * usize::from(core), "{boots} boots of {core}");
        }
        let scribbles = self.has(|it| *it == MishapKind::Scribble(AgentPart::Tables));
        for event in events {
            let channel = event.channel.as_deref();
            // A boot that falls between two readings leaves no names, so it shows keys. So does
            // one whose tables are overwritten before they are read.
            let is_key =
                |name: &str| name.starts_with("0x") && (alone + together > 1 || scribbles != 0);
            let is_known = channel
                .is_none_or(|it| numbered.contains(&it) || others.contains(&it) || is_key(it));
            assert!(is_known && event.kind != "unknown", "an invented event: {event:?}");
        }
        if self.rebuild.is_some() {
            let mut newer = events.iter().skip_while(|it| !it.is("put", "replays"));
            assert!(!newer.any(|it| it.is("put", "samples")));
        }
        // Each of these is broken by a message that the trace lacks.
        let Some(&number) = numbers::missing(events, numbered, alone != 0).last() else { return };
        let puts = format!("put and channel == \"{}\"", numbered[0]);
        let seen = count(events, |it| it.is("put", numbered[0]));
        let mut broken = vec![format!("count({puts}) <= {seen}")];
        broken.extend(others.is_empty().then(|| format!("never {puts} and payload == {number}")));
        let verdicts = recording.verdicts(&broken);
        assert!(!verdicts.contains(&"pass".into()), "{broken:?}: {verdicts:?}");
    }
}
