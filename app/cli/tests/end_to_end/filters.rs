//! `--until` and `export --filter`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::support::{
    Board, CHIP, Recording, Running, elf, ipcscope, repository, success, wait_for,
};

const FILE: &str = "tests/recordings/v1/pipeline.mcap";

fn export(filter: &str) -> Command {
    let mut command = ipcscope(&["export", "--format=jsonl", "--filter", filter]);
    command.arg(repository().join(FILE));
    command
}

fn run(name: &str, until: &str) -> Command {
    ipcscope(&["run", CHIP, &elf(name), "--until", until])
}

#[track_caller]
fn says(command: &mut Command, status: i32, words: &[&str]) -> (String, String) {
    let (stdout, stderr) = Running::new(command).wait(status);
    assert!(words.iter().all(|word| stderr.contains(word)), "{stderr}");
    (stdout, stderr)
}

#[test]
fn a_filtered_export_is_the_matching_lines_of_the_whole_one() {
    let (all, _) = success(ipcscope(&["export", "--format=jsonl"]).arg(repository().join(FILE)));
    let is_wanted = |line: &&str| {
        let event: Value = serde_json::from_str(line).unwrap();
        event["channel"] == "audio" && event["latency_ns"].as_u64() > Some(20_000)
    };
    let expected = Vec::from_iter(all.lines().filter(is_wanted));
    let (some, stderr) = success(&mut export("channel == \"audio\" and latency > 20µs"));
    assert!(!expected.is_empty() && some.lines().eq(expected) && stderr.is_empty(), "{stderr}");
    let uncaptured = &mut export("channel == audio and payload[100] == 0");
    assert_eq!(says(uncaptured, 0, &["No event matches", "may or may not match"]).0, "");
}

#[test]
fn a_misspelt_channel_leaves_no_export() {
    let folder = tempfile::tempdir().unwrap();
    let (path, words) = (folder.path().join("out"), ["did you mean `audio`?", "^^^^"]);
    // The second writes most of the file before the mistake is certain.
    for filter in ["channel == audi", "time >= 0 or channel == audi"] {
        says(export(filter).arg("--output").arg(&path), 2, &words);
        assert!(!path.exists());
    }
    std::fs::write(&path, "earlier").unwrap();
    says(export("channel == audi").args(["--force", "--output"]).arg(&path), 2, &words);
    assert_eq!(std::fs::read_to_string(path).unwrap(), "earlier");
}

#[test]
fn until_ends_at_the_first_match_and_names_it() {
    let recording = Recording::unmade();
    let mut run = run("pipeline", "get and channel == audio and payload.number >= 20");
    let (_, stderr) = success(run.args(["--record", &recording.path]));
    let events = recording.events();
    let index = events.iter().position(|it| it.is("get", "audio") && it.words()[0] == 20).unwrap();
    let message = format!("`audio`, message {},", events[index].message.unwrap());
    assert!(stderr.contains(&format!("matched event {} at", index + 1)), "{stderr}");
    assert!(stderr.contains(&message), "{stderr}");
}

#[test]
fn until_that_is_not_met_is_never_a_success() {
    let (report, _) = says(run("pipeline", "trap").arg("--duration=50ms"), 1, &["within 50ms"]);
    assert!(report.contains("audio"), "{report}");
    says(run("pipeline", "time > 50ms").arg("--duration=50ms"), 1, &["within 50ms"]);
    says(run("pipeline", "channel == audi").arg("--duration=50ms"), 2, &["`audio`?"]);
    says(&mut run("pipeline", "channel == audio and payload.nmber == 1"), 2, &["`number`?"]);
    let (_, stderr) = says(&mut run("pipeline", "latency > 5"), 2, &["`5us`"]);
    assert!(stderr.starts_with("error: "), "the target was touched: {stderr}");
}

#[test]
fn until_says_why_it_waits_and_is_inconclusive_if_it_is_interrupted() {
    let mut command = run("pipeline", "channel == audi");
    command.arg("--duration=60s");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let warning = lines.find(|line| line.contains("still waiting")).unwrap();
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    assert!(warning.contains("did you mean `audio`?"), "{warning}");
    assert!(lines.last().unwrap().contains("ended before anything matched"));
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn events_from_before_an_attach_but_for_traps_are_passed_over() {
    let pipeline = elf("pipeline");
    let board = Board::new(&[&pipeline]);
    wait_for("an attach that finds earlier puts", || {
        let recording = Recording::unmade();
        let options = ["--until", "put and channel == audio", "--record", &recording.path];
        let (_, stderr) = says(board.attach(&[&pipeline]).args(options), 0, &["matched event"]);
        let first = recording.events().iter().position(|event| event.is("put", "audio")).unwrap();
        (!stderr.contains(&format!("matched event {} at", first + 1))).then_some(())
    });
}

fn count(recording: &Recording, filter: &str) -> usize {
    recording.matching::<Value>(filter).len()
}

#[test]
fn a_variable_is_compared_as_its_type() {
    let recording = Recording::unmade();
    let mut run = run("relaid", "write and name == tenths");
    success(run.args(["--inject=readings={ value: -3, .. }", "--record", &recording.path]));
    let filters = ["value == -3", "value == -0.3", "write and value < 0", "write and value > 0"];
    assert_eq!(filters.map(|filter| count(&recording, filter)), [1, 1, 2, 0]);
}

#[test]
fn a_calls_arguments_and_its_result_each_have_their_type() {
    let recording = Recording::unmade();
    let mut run = run("asked", "answer and name == count_from");
    success(run.args(["--inject=not=true", "--inject=count_from=5", "--record", &recording.path]));
    for (filter, expected) in [
        ("ask and name == \"not\" and payload == true", 1),
        ("answer and name == \"not\" and payload == false", 1),
        ("answer and name == \"not\" and payload == true", 0),
        ("ask and name == count_from and payload == 5", 1),
        ("answer and name == count_from and payload[1] == 6", 1),
    ] {
        assert_eq!(count(&recording, filter), expected, "{filter}");
    }
}
