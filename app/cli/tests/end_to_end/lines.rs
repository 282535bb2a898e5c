//! The source lines of events, against what the comments on those lines say.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use crate::support::{
    Board, CHIP, Event, Recording, Report, elf, ipcscope, repository, success, unoptimised_elf,
    wait_for,
};

const KINDS: [&str; 5] = ["put", "get", "refuse", "ask", "answer"];

/// The words of each comment that follows code, by `file:line`.
fn comments() -> BTreeMap<String, Vec<String>> {
    let of_file = |name| {
        let file = format!("fixtures/src/bin/lines/{name}");
        let text = std::fs::read_to_string(repository().join("target-agent/firmware").join(&file));
        Vec::from_iter((1..).zip(text.unwrap().lines()).filter_map(|(number, line)| {
            let words = line.split_once("; // ")?.1.split(' ').map(str::to_owned);
            Some((format!("{file}:{number}"), words.collect()))
        }))
    };
    ["main.rs", "elsewhere.rs"].into_iter().flat_map(of_file).collect()
}

fn subject(event: &Event) -> &str {
    let name = event.channel.as_deref().or(event.pool.as_deref()).or(event.name.as_deref());
    name.map(|name| if name == "calls.1" { "echo" } else { name }).unwrap()
}

/// Checks that no line is wrong. Gives the events that the firmware's lines caused.
fn checked(recording: &Recording) -> Vec<Event> {
    let (comments, mut events) = (comments(), recording.events());
    events.retain(|event| KINDS.contains(&&*event.kind));
    let is_runtimes = |event: &mut Event| {
        event.is("get", "calls.1")
            || subject(event) == "returns.0"
            || event.kind == "put" && event.injected == Some(true)
    };
    for event in events.extract_if(.., is_runtimes) {
        assert_eq!(event.source, None, "{event:?}");
    }
    for event in &events {
        let Some(source) = &event.source else { continue };
        let words = comments.get(source).unwrap_or_else(|| panic!("{event:?}"));
        assert!(words[0].split(',').any(|kind| kind == event.kind), "{event:?}");
        assert_eq!(words[1], subject(event), "{event:?}");
        if let (Some(parity), [number]) = (words.get(2), &event.words()[..]) {
            assert_eq!(parity == "even", number.count_ones().is_multiple_of(2), "{event:?}");
        }
    }
    events
}

/// Only a ring that was overwritten may hide a line, and then only until each point's next note.
fn assert_complete(events: &[Event]) {
    let mut unplaced = events.iter().filter(|event| event.source.is_none());
    assert!(unplaced.clone().count() <= events.len() / 50, "{:?}", unplaced.next());
}

fn run(elf: &str) -> Command {
    ipcscope(&["run", CHIP, elf, "--capture=jobs=4"])
}

fn has_rounds(count: u64) -> impl Fn(&Report) -> bool {
    move |report| report.has_received("one", count)
}

fn assert_every_line_is_seen(events: &[Event]) {
    assert_complete(events);
    let seen = BTreeSet::from_iter(events.iter().filter_map(|event| event.source.clone()));
    assert_eq!(seen, comments().into_keys().collect());
}

#[test]
fn each_event_has_its_own_line_which_filters_find() {
    let mut run = run(&elf("lines"));
    let recording = Recording::until(run.arg("--inject=settled=7"), |report| {
        has_rounds(30)(report) && report.channel("settled").sent > report.channel("one").sent + 1
    });
    let events = checked(&recording);
    assert_every_line_is_seen(&events);
    assert!(events.iter().any(|event| event.is("put", "jobs") && event.payload.is_some()));

    for (source, words) in comments().into_iter().filter(|(_, words)| words[1] == "two") {
        let filter = format!("{} and source == '{}'", words[0], source.rsplit('/').next().unwrap());
        let expected = events.iter().filter(|event| event.source.as_ref() == Some(&source));
        assert_eq!(recording.matching::<Event>(&filter).len(), expected.count());
    }
}

#[test]
fn the_same_holds_without_optimisation() {
    let mut run = run(&unoptimised_elf("lines"));
    assert_every_line_is_seen(&checked(&Recording::until(&mut run, has_rounds(10))));
}

#[test]
fn lines_stay_right_across_loss() {
    let mut gaps = BTreeSet::new();
    let recording = Recording::until(run(&elf("lines")).arg("--link=slow"), |report| {
        gaps.insert(report.lost);
        gaps.len() > 2
    });
    assert_complete(&checked(&recording));
}

#[test]
fn a_late_attach_has_the_only_line_of_a_point_at_once_and_is_told_the_others() {
    let elf = elf("lines");
    let (board, mut rounds) = (Board::new(&[&elf]), 0);
    let events = wait_for("the start to be overwritten", || {
        let recording = Recording::until(&mut board.attach(&[&elf]), has_rounds(rounds + 300));
        rounds = recording.report().channel("one").sent;
        let events = checked(&recording);
        // The oldest put's payload may have been in the block before.
        let oldest = events.iter().find(|it| it.is("put", "one") && it.payload.is_some())?;
        (oldest.words()[0] > 0).then_some(events)
    });
    assert!(events.iter().all(|event| subject(event) != "one" || event.source.is_some()));
    // Its line last changed before all that the ring holds.
    let latest = events.iter().rfind(|event| event.is("put", "settled")).unwrap();
    assert!(crate::demo::source_line(latest.source.as_ref().unwrap()).contains("put_timeout"));
}

#[test]
fn evidence_has_the_value_and_the_line() {
    let until = |filter| success(run(&elf("lines")).args(["--until", filter])).1;
    let said = until("put and channel == two and payload == 7");
    assert!(said.contains(", 4 bytes, value 7, fixtures/src/bin/lines/elsewhere.rs:7"), "{said}");
    let said = until("refuse and channel == one");
    assert!(said.contains("`one`, the queue is full, fixtures/src/bin/lines/main.rs:"), "{said}");
}
