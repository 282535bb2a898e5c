//! embassy-executor's tasks, the muting and filtering of whole groups, and the embassy demo.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::logs::{logs, texts};
use crate::support::{
    Board, CHIP, Event, Recording, Report, build_firmware, failure, ipcscope, wait_for,
};

pub fn fixture(name: &str) -> String {
    let folder = build_firmware("target", &["--bin", name, "--features=fixtures/executors"]);
    folder.join(name).display().to_string()
}

/// The `key` of each task and interrupt of `core`, and of its sleep.
fn shares(report: &Report, core: usize, key: &str) -> HashMap<String, u64> {
    let time = report.cores.get(core).and_then(|core| core.rest.get("time")?.as_array());
    let figure = |share: &Value| {
        Some((share["name"].as_str().or(share["kind"].as_str())?.into(), share[key].as_u64()?))
    };
    time.into_iter().flatten().filter_map(figure).collect()
}

fn names<'a>(events: impl IntoIterator<Item = &'a Event>) -> Vec<&'a str> {
    let names = events.into_iter().filter_map(|event| event.name.as_deref());
    Vec::from_iter(BTreeSet::from_iter(names))
}

fn filtered(recording: &Recording, filter: &str) -> Vec<Event> {
    recording.matching(filter)
}

#[test]
fn tasks_are_named_and_nested_also_those_that_are_older_than_the_agent() {
    let mut run = ipcscope(&["run", CHIP, &fixture("executors")]);
    let recording = Recording::until(&mut run, |report| report.has_received("jobs", 20));
    let events = recording.events();
    let events = Vec::from_iter(events.iter().take_while(|event| event.kind != "gap"));

    let (mut running, mut is_asleep, mut preempted) = (Vec::new(), None, BTreeSet::new());
    for event in &events {
        match (&*event.kind, event.name.as_deref()) {
            ("enter", Some(name)) => {
                preempted.extend(running.first().copied().filter(|_| name == "urgent"));
                running.push(name);
            }
            ("exit", name) => assert_eq!(running.pop(), name),
            (kind @ ("idle" | "wake"), _) => {
                assert_ne!(is_asleep.replace(kind == "idle"), Some(kind == "idle"));
                assert_eq!(running, [""; 0]);
            }
            _ => {}
        }
    }
    assert!(preempted.is_superset(&["worker[0]", "worker[1]"].into()), "{preempted:?}");
    let of_worker = events.iter().filter(|event| event.name.as_deref() == Some("worker[1]"));
    let life = Vec::from_iter(of_worker.map(|event| &*event.kind).take(10));
    assert_eq!(life, ["create", "post", "enter", "delete", "exit"].repeat(2));

    let tasks = ["early", "main", "urgent", "worker[0]", "worker[1]"];
    assert_eq!(names(&filtered(&recording, "task")), tasks);
    assert_eq!(names(&filtered(&recording, "interrupt and enter")), ["deferred", "high"]);
    let rest = filtered(&recording, "not (task or interrupt or idle or wake)");
    assert!(names(&rest).is_empty() && rest.iter().any(|event| event.is("put", "jobs")));
}

#[test]
fn muting_a_group_covers_its_later_members_and_leaves_the_rest() {
    // An injected message waits for the mutes, and `late` is spawned in answer to it.
    let muting = |group: &str| {
        let mut run =
            ipcscope(&["run", CHIP, &fixture("executors"), "--mute", group, "--inject=go=1"]);
        let mut jobs_at_spawn = None;
        let recording = Recording::until(&mut run, |report| {
            shares(report, 0, "runs").get("late") == Some(&1) && {
                let first = *jobs_at_spawn.get_or_insert(report.channel("jobs").received);
                report.has_received("jobs", first + 10)
            }
        });
        let mut events = recording.events();
        let events = events.split_off(events.iter().position(|it| it.is("get", "go")).unwrap());
        assert!(events.iter().any(|event| event.is("get", "jobs") && event.latency_ns.is_some()));
        (events, recording.report())
    };
    let (events, report) = muting("@tasks");
    assert_eq!(names(&events), ["deferred", "high"]);
    assert!(events.iter().all(|event| event.kind != "idle"));
    assert!(shares(&report, 0, "runs")["early"] > 10);

    let (events, _) = muting("@interrupts");
    assert_eq!(names(&events), ["early", "late", "main", "urgent", "worker[0]", "worker[1]"]);

    let mut run =
        ipcscope(&["run", CHIP, &fixture("executors"), "--mute=tasks", "--duration=20ms"]);
    failure(&mut run, &["`@tasks`"]);
}

#[test]
fn a_flight_recording_keeps_messages_and_only_counts_tasks() {
    let elf = fixture("executors");
    // Each attempt has a new board, since tasks are recorded once a host has come.
    let (jobs, unseen_runs) = wait_for("messages from before the attach", || {
        let board = Board::new(&[&elf]);
        let has_tasks = |report: &Report| shares(report, 0, "ns").get("early") > Some(&0);
        let recording = Recording::until(&mut board.attach(&[&elf]), has_tasks);
        let events = recording.events();
        let is_run = |it: &&Event| it.kind == "enter" && it.name.as_deref() == Some("early");
        let unwatched = events.iter().take_while(|event| !is_run(event));
        let jobs = unwatched.filter(|event| event.is("get", "jobs")).count() as u64;
        let seen = events.iter().filter(is_run).count() as u64;
        let unseen_runs = shares(&recording.report(), 0, "runs")["early"].saturating_sub(seen);
        (jobs >= 3).then_some((jobs, unseen_runs))
    });
    assert!(unseen_runs >= jobs - 1, "{unseen_runs} runs for {jobs} jobs");
}

#[test]
fn the_guides_lines_give_tasks_payloads_and_injection() {
    let mut run = ipcscope(&["run", CHIP, &fixture("embassy-guide"), "--capture=*=all"]);
    run.arg("--inject=jobs=21");
    let recording = Recording::until(&mut run, |report| report.has_received("results", 1));
    let [result] = &filtered(&recording, "put and channel == results")[..] else { panic!() };
    assert_eq!(result.words(), [42]);
    assert_eq!(names(&filtered(&recording, "task and enter")), ["double", "main"]);
}

#[test]
fn the_demo_is_healthy_obeys_a_command_and_keeps_its_logs() {
    let command = "--inject=commands=SetTarget { celsius: 0 }";
    let mut demo = ipcscope(&["demo", "embassy", command]);
    let (recording, mut recorder) = Recording::start(&mut demo, |report| {
        ["readings", "power", "fan", "status", "replies"]
            .iter()
            .all(|name| report.has_received(name, 1))
    });
    recording.await_growth("the log and a heater that is off", &mut recorder, || {
        let logs = logs(&recording);
        let lines = texts(&logs);
        let is_status = |line: &&str| line.starts_with("oven at ") && line.ends_with(" rpm");
        (lines.contains(&"the target is 0 C")
            && lines.iter().any(is_status)
            && !filtered(&recording, "get and channel == power and payload == 0").is_empty())
        .then_some(())
    });
    recorder.interrupt();

    let report = recording.report();
    assert!(report.findings.is_empty(), "{:?}", report.findings);
    let kinds = ["readings", "power", "status"].map(|name| &*report.channel(name).kind);
    assert_eq!(kinds, ["queue", "signal", "pipe"]);
    assert_eq!(
        filtered(&recording, "get and channel == replies and payload.celsius == 0").len(),
        1
    );
    let tasks = |core| filtered(&recording, &format!("task and enter and core == {core}"));
    let on_io = ["confirm", "console", "heater", "sample[0]", "sample[1]", "tachometer"];
    assert_eq!(names(&tasks(0)), on_io);
    assert_eq!(names(&tasks(1)), ["obey", "regulate", "supervise"]);
    assert!((0..2).all(|core| shares(&report, core, "ns")["idle"] > 0));
    // The core that sends a reading wakes the other's task.
    assert!(names(&filtered(&recording, "post and core == 0")).contains(&"regulate"));
}
