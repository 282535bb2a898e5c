//! `--rules` on a live trace.

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Board, Recording, Running, elf, failure, ipcscope, success};

const NO_TRAPS: &str = "rule \"no traps\": never trap\n";
const MIXED: &str = r#"
rule "no traps":  never trap
rule "flows":     count(put and channel == "audio") >= 10
rule "gushes":    rate(put and channel == "audio") >= 1_000_000/s
rule "on time":   p99(latency, channel == "audio") < 10s
rule "instant":   max(latency, channel == "audio") < 1ns
rule "received":  after put and channel == "audio" expect get and channel == "audio" within 1ns
rule "was sent":  before get and channel == "audio" expect put and channel == "audio"
rule "later":     mean(latency, channel == "audio") < 1ms from 100s
"#;

/// A folder with the file `rules`, in which commands run.
struct Project(TempDir);

impl Project {
    fn new(rules: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("rules"), rules).unwrap();
        Self(folder)
    }

    fn with_rules(&self, mut command: Command) -> Command {
        command.arg("--rules=rules").current_dir(self.0.path());
        command
    }

    fn run(&self, arguments: &[&str], code: i32) -> (String, String) {
        Running::new(&mut self.with_rules(ipcscope(arguments))).wait(code)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

fn verdicts(json: &str) -> Vec<String> {
    let results: Value = serde_json::from_str(json).unwrap();
    let results = results["results"].as_array().unwrap().iter();
    results.map(|result| result["verdict"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_results_are_those_of_check_on_the_recording() {
    let project = Project::new(MIXED);
    let demo = ["demo", "--duration=600ms", "--record=t.mcap", "--json", "--junit=live.xml"];
    let (live, told) = project.run(&demo, 1);
    assert_eq!(live, project.run(&["check", "t.mcap", "--json", "--junit=check.xml"], 1).0);
    assert_eq!(project.read("live.xml"), project.read("check.xml"));
    assert_eq!(
        verdicts(&live),
        ["pass", "pass", "fail", "pass", "fail", "fail", "pass", "inconclusive"]
    );
    assert!(live.contains("ipcscope replay t.mcap --at "), "{live}");
    let counts = ["instant", "received", "gushes"]
        .map(|name| told.matches(&format!("The rule \"{name}\" failed")).count());
    assert_eq!(counts, [1, 1, 0], "{told}");
}

#[test]
fn the_status_is_the_worse_of_the_rules_and_of_until() {
    let project = Project::new(NO_TRAPS);
    let (shown, _) = project.run(&["demo", "--until=put"], 0);
    let (report, results) = shown.split_once("No findings.").unwrap();
    assert!(report.starts_with("pipeline on") && results.contains("1 passed"), "{shown}");
    let (shown, told) = project.run(&["demo", "--until=trap", "--duration=20ms"], 1);
    assert!(shown.contains("1 passed") && told.contains("Nothing matched"), "{shown}{told}");
    project.run(&["demo", "trap", "--until=trap"], 1);

    let project = Project::new("rule \"later\": mean(latency) < 1ms from 100s");
    project.run(&["demo", "--until=put"], 3);
    project.run(&["demo", "--until=trap", "--duration=20ms"], 1);
}

#[test]
fn a_violation_halts_the_cores_and_they_run_on_afterwards() {
    let project = Project::new("rule \"quiet\": never put and channel == \"audio\"");
    let (pipeline, recording) = (elf("pipeline"), Recording::unmade());
    let board = Board::new(&[&pipeline]);
    let mut attach = project.with_rules(board.attach(&[&pipeline]));
    attach.args(["--halt-on-violation", "--record", &recording.path]);
    let (shown, told) = Running::new(&mut attach).wait(1);
    let cause = "halted after the rule \"quiet\" failed";
    assert!(shown.contains("1 failed") && told.contains("Backtrace:"), "{shown}{told}");
    assert_eq!(told.matches(cause).count(), 2, "{told}");
    let halts = recording.events().into_iter().filter_map(|event| event.cause);
    assert_eq!(halts.filter(|it| it.contains(cause)).count(), 2);

    let log = board.log();
    for core in ["core 0: ", "core 1: "] {
        let own = Vec::from_iter(log.iter().filter_map(|line| line.strip_prefix(core)));
        assert!(own.iter().filter(|it| !it.contains('=')).eq(&["halt", "resume"]), "{log:#?}");
        assert_eq!(own.iter().rfind(|it| it.contains("DHCSR")), Some(&"DHCSR = 0xa05f0000"));
    }
}

#[test]
fn a_lost_probe_is_no_pass_live_or_in_the_recording() {
    let (project, pipeline) = (Project::new(NO_TRAPS), elf("pipeline"));
    let board = Board::new(&[&pipeline]);
    let mut run = project.with_rules(ipcscope(&["run", &pipeline, "--json"]));
    run.args([crate::support::CHIP, "--probe", &board.probe]);
    let (recording, recorder) = Recording::start(&mut run, |report| report.events > 0);
    drop(board);
    let (live, told) = recorder.wait(2);
    assert!(told.contains("error: the trace ended early"), "{told}");
    assert_eq!(verdicts(&live), ["inconclusive"]);
    assert_eq!(live, project.run(&["check", &recording.path, "--json"], 3).0);
}

#[test]
fn mistakes_are_found_before_the_target_is_touched() {
    let project = Project::new("rule \"a\": nevr trap");
    let (_, told) = project.run(&["run", &elf("pipeline"), "--chip=no-such-chip"], 2);
    assert!(told.contains("rules:1:11"), "{told}");

    let project = Project::new(NO_TRAPS);
    for (options, words) in [
        (&["--record=rules", "--force"][..], "also an input"),
        (&["--junit=rules", "--force"], "also an input"),
        (&["--record=out", "--junit=./out"], "also an input"),
    ] {
        let mut demo = project.with_rules(ipcscope(&["demo", "--duration=1ms"]));
        failure(demo.args(options), &[words]);
    }
    for option in ["--json", "--junit=out", "--halt-on-violation"] {
        failure(&mut ipcscope(&["demo", "--duration=1ms", option]), &["add --rules"]);
    }
}

#[test]
fn a_name_that_never_appears_is_a_warning_and_then_an_error() {
    let project = Project::new("rule \"a\": never put and channel == \"audoi\"");
    let (results, told) = project.run(&["demo", "--duration=1s"], 2);
    assert!(results.ends_with("0 passed, 0 failed, 1 inconclusive\n"), "{results}");
    let (warning, error) = told.split_once("error: no channel is called `audoi`").unwrap();
    assert!(warning.contains("rules:1:36: so far no channel is called `audoi`"), "{told}");
    assert!(error.contains("`audio`"), "{told}");
}

#[test]
fn an_uncaptured_payload_is_a_warning_and_an_open_window_is_none() {
    let project = Project::new(
        r#"rule "loud":  never put and channel == "audio" and payload.samples[99] > 0
           rule "early": never trap until 1h
           rule "late":  max(latency) < 1s from 1h"#,
    );
    let (_, told) = project.run(&["demo", "--duration=1s"], 3);
    assert!(told.contains("\"loud\" cannot be judged yet"), "{told}");
    assert_eq!(told.matches("cannot be judged yet").count(), 1, "{told}");
}

#[test]
fn with_no_qemu_the_demo_checks_its_recording() {
    let project = Project::new(NO_TRAPS);
    let demo = |scenario| {
        let mut command = project.with_rules(ipcscope(&["demo", scenario, "--json"]));
        command.env("PATH", project.0.path());
        command
    };
    assert_eq!(verdicts(&success(&mut demo("pipeline")).0), ["pass"]);
    assert_eq!(verdicts(&Running::new(&mut demo("trap")).wait(1).0), ["fail"]);
    failure(demo("trap").arg("--halt-on-violation"), &["needs a live target"]);
}
