//! The firmware's own RTT channels, as text and as defmt.

use serde_json::Value;

use crate::support::{
    Board, CHIP, Recording, Running, elf, ipcscope, repository, success, wait_for,
};

/// The `log` events of a recording, which may still be growing.
pub fn logs(recording: &Recording) -> Vec<Value> {
    let output = ipcscope(&["export", "--format=jsonl", "--filter=log", &recording.path]).output();
    let lines = String::from_utf8(output.unwrap().stdout).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn texts(logs: &[Value]) -> Vec<&str> {
    logs.iter().map(|log| log["text"].as_str().unwrap()).collect()
}

/// Records until the logs are `ready`, and gives standard error as well.
fn until(
    command: &mut std::process::Command,
    ready: impl Fn(&[&str]) -> bool,
) -> (Recording, String) {
    let (recording, mut recorder) = Recording::start(command, |_| true);
    wait_for("the lines", || {
        recorder.assert_alive();
        ready(&texts(&logs(&recording))).then_some(())
    });
    (recording, recorder.interrupt().1)
}

/// Where a fixture has `text`, as events name it.
pub fn line_of(fixture: &str, text: &str) -> String {
    let file = format!("fixtures/src/bin/{fixture}.rs");
    let source = std::fs::read_to_string(repository().join("target-agent/firmware").join(&file));
    let line = source.unwrap().lines().position(|line| line.contains(text)).unwrap();
    format!("{file}:{}", line + 1)
}

#[test]
fn text_arrives_whole_and_safe_up_to_the_last_words_before_a_trap() {
    let recording = Recording::unmade();
    let run = ["run", CHIP, &elf("logs-text"), "--until=trap", "--record", &recording.path];
    let (_, stderr) = success(&mut ipcscope(&run));
    let numbered = (0..40).map(|number| format!("音 {number} größer"));
    let others =
        ["red", "\\u{1b}[2Jtab    bed \u{fffd}", &"x".repeat(1024), &"x".repeat(476), "last words"];
    let expected: Vec<_> = numbered.chain(others.map(String::from)).collect();
    assert_eq!(texts(&logs(&recording)), expected);
    let printed = stderr.lines().filter_map(|line| line.strip_prefix("[writer] "));
    assert_eq!(Vec::from_iter(printed), expected);
    recording.events();
}

#[test]
fn defmt_is_decoded_across_damage_a_reset_and_overruns() {
    let is_overrun = |text: &str| text.contains("wrote over");
    let (recording, stderr) = until(&mut ipcscope(&["run", CHIP, &elf("logs-defmt")]), |texts| {
        texts.iter().skip_while(|text| !is_overrun(text)).any(|text| text.starts_with("flood"))
    });
    let logs = logs(&recording);
    let fields = |log: &Value| {
        format!("{} {}", log["level"].as_str().unwrap_or("-"), log["text"].as_str().unwrap())
    };
    assert_eq!(
        Vec::from_iter(logs[..8].iter().map(fields)),
        [
            "- before the agent",
            "info 1 -2 0.5 true ß \\u{1b}[2J",
            "warn [Stop, Gain { db: -6 }] Some((1, ()))",
            "- [a damaged defmt frame was skipped]",
            "error 5 0xab [a, b] [1, 2]",
            "info 1..3 [7, 7]",
            "info second line",
            "info after the reset",
        ]
    );
    let source = line_of("logs-defmt", "after the reset");
    assert_eq!(
        (&logs[7]["source"], &logs[7]["timestamp"]),
        (&source.as_str().into(), &"1.500000".into())
    );
    assert!(stderr.contains(&format!("[logger] 1.500000 INFO after the reset ({source})\n")));
    for text in texts(&logs[8..]).into_iter().filter(|text| !text.starts_with('[')) {
        let number: u32 = text.split(' ').nth(1).unwrap().parse().unwrap();
        assert_eq!(text, format!("flood {number} {}", !number));
    }
}

#[test]
fn a_line_follows_its_causes_and_names_no_core_of_a_shared_image() {
    let firmware = elf("with-defmt");
    let (recording, stderr) =
        until(&mut ipcscope(&["run", CHIP, &firmware]), |texts| texts.len() == 2);
    let logs = logs(&recording);
    assert_eq!(texts(&logs), ["sending 100 messages", "received 100 messages"]);
    assert!(logs.iter().all(|log| log["core"].is_null()) && stderr.contains("[log] INFO sending"));
    let (events, _) = success(&mut ipcscope(&["export", "--format=jsonl", &recording.path]));
    let (before, _) = events.split_once("received 100").unwrap();
    assert_eq!(before.matches(r#""kind":"get""#).count(), 100);
    let (report, _) = success(&mut ipcscope(&["report", "--json", &recording.path]));
    let report: Value = serde_json::from_str(&report).unwrap();
    let events = |of: &Value| of["events"].as_u64().unwrap();
    assert_eq!(events(&report["cores"][0]) + events(&report["cores"][1]) + 2, events(&report));

    let mut quiet = ipcscope(&["run", CHIP, &firmware, "--no-logs"]);
    let quiet = Recording::until(&mut quiet, |report| report.has_received("numbers", 100));
    assert!(quiet.events().iter().all(|event| event.kind != "log"));
    let rules = format!("{}.rules", quiet.path);
    std::fs::write(&rules, "rule \"a\": never level >= error\nrule \"b\": never trap").unwrap();
    let (results, _) =
        Running::new(&mut ipcscope(&["check", &quiet.path, "--rules", &rules])).wait(3);
    assert!(results.contains("left unread") && results.contains("1 passed"), "{results}");
}

#[test]
fn a_core_needs_no_agent_to_be_heard_and_an_earlier_run_is_not() {
    let (starter, logger) = (elf("split-core0"), elf("logs-core1"));
    let board = Board::new(&[&starter, &logger]);
    let (recording, _) = until(&mut board.attach(&[&starter, &logger]), |texts| texts.len() >= 3);
    let heard = logs(&recording);
    assert_eq!(texts(&heard)[..3], ["untraced 0", "untraced 1", "untraced 2"]);
    assert!(heard.iter().all(|log| log["core"] == 1));

    // Lines pile up unread, and then come firmware that never starts core 1, and a reset.
    success(board.attach(&[&starter, &logger]).args(["--no-logs", "--duration=100ms"]));
    let mut run = ipcscope(&["run", CHIP, "--probe", &board.probe, &elf("minimal"), &logger]);
    let recording = Recording::until(&mut run, |report| report.has_received("samples", 10));
    assert_eq!(logs(&recording), [] as [Value; 0]);
}
