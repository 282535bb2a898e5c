//! Full queues, lost wake-ups, deadlocks and stalls.

use super::{diagnose, line_of};
use crate::embassy::fixture;
use crate::support::{Board, Finding, Recording, Report};

#[track_caller]
fn assert_says(finding: &Finding, channel: &str, line: &str, words: &[&str]) {
    assert_eq!(finding.channel.as_deref(), Some(channel), "{finding:#?}");
    assert!(line_of(finding).contains(line), "{finding:#?}");
    assert!(words.iter().all(|words| finding.message.contains(words)), "{finding:#?}");
}

#[test]
fn queue_overflow() {
    let words = ["its reader, core 1 (logger), was busy in `write_page`"];
    assert_says(&diagnose("queue-overflow"), "samples", "samples.send", &words);
}

#[test]
fn lost_wakeup() {
    let words = ["core 1 (storage) sleeps", "the interrupt never ran"];
    assert_says(&diagnose("lost-wakeup"), "volume", "get_async", &words);
}

#[test]
fn deadlock() {
    let finding = diagnose("deadlock");
    let words = ["(app) waits for room in `blocks`", "(crypto) waits for room in `digests`"];
    assert_says(&finding, "blocks", "blocks.put_timeout", &words);
    assert_eq!(finding.severity, "error");
}

#[test]
fn accumulator_stall() {
    let words = ["3 messages", "watermark of 8"];
    assert_says(&diagnose("accumulator-stall"), "lines", "runtime.create", &words);
}

#[test]
fn an_attach_to_embassy_firmware_that_hung_long_ago_names_the_causes() {
    let elf = fixture("embassy-hung");
    let board = Board::new(&[&elf]);
    // This many leave nothing older in either ring.
    Recording::until(&mut board.attach(&[&elf]), |report| report.has_received("chatter", 1500));

    let has_both = |report: &Report| report.findings.len() >= 2;
    let recording = Recording::until(&mut board.attach(&[&elf]), has_both);
    let hung = ["requests", "replies", "alarms"].map(|name| Some(name.to_owned()));
    assert!(recording.events().iter().all(|event| !hung.contains(&event.channel)));
    let findings = recording.report().findings;
    let [wakeup, deadlock] = &findings[..] else { panic!("{findings:#?}") };
    for (finding, kind) in [(wakeup, "lost-wakeup"), (deadlock, "deadlock")] {
        assert_eq!((&*finding.kind, &*finding.severity), (kind, "error"), "{findings:#?}");
    }
    let words = ["task `alarm` on core 1", "its executor never ran it"];
    assert_says(wakeup, "alarms", "ALARMS.receive()", &words);
    let words = [
        "task `client` on core 0 (app) waits for room in `requests`",
        "task `server` on core 1 (worker) waits for room in `replies`",
    ];
    assert_says(deadlock, "requests", "REQUESTS.send(", &words);
}
