//! `ipcscope check`.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{CHIP, Recording, Running, elf, failure, ipcscope, repository, success};

const RULES: &str = "\
rule \"no traps\": never trap
rule \"spät & <wichtig>\":
    max(latency, channel == \"audio\") < 200us
rule \"all of it\": never put and channel == \"audio\" and payload[100] == 1
";

/// Holds `good.mcap` and `my.rules`.
fn folder(rules: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let recording = repository().join("tests/recordings/v2/pipeline.mcap");
    fs::copy(recording, folder.path().join("good.mcap")).unwrap();
    fs::write(folder.path().join("my.rules"), rules).unwrap();
    folder
}

fn check(folder: &TempDir, arguments: &[&str]) -> Command {
    let mut command = ipcscope(&["check", "--rules=my.rules"]);
    command.args(arguments).current_dir(folder.path());
    command
}

fn results(command: &mut Command, status: i32) -> Vec<Value> {
    let (stdout, _) = Running::new(command.arg("--json")).wait(status);
    serde_json::from_str::<Value>(&stdout).unwrap()["results"].as_array().unwrap().clone()
}

#[track_caller]
fn mistake(command: &mut Command, words: &[&str]) {
    let (_, stderr) = Running::new(command).wait(2);
    assert!(words.iter().all(|word| stderr.contains(word)), "{stderr}");
}

fn verdicts(results: &[Value]) -> Value {
    results.iter().map(|result| result["verdict"].clone()).collect()
}

#[test]
fn the_references_example_passes() {
    let page = fs::read_to_string(repository().join("docs/rules.md")).unwrap();
    let example = page.split("```rules").nth(1).unwrap().split("```").next().unwrap();
    let (stdout, _) = success(&mut check(&folder(example), &["good.mcap"]));
    assert!(stdout.ends_with("9 passed, 0 failed, 0 inconclusive\n"), "{stdout}");
}

#[test]
fn each_form_of_the_results_shows_the_rule_the_figure_and_the_events() {
    let folder = folder(RULES);
    let (text, _) = Running::new(&mut check(&folder, &["good.mcap", "--junit=out.xml"])).wait(1);
    insta::assert_snapshot!("check_text", text);
    insta::assert_snapshot!(
        "check_junit",
        fs::read_to_string(folder.path().join("out.xml")).unwrap()
    );
    failure(&mut check(&folder, &["good.mcap", "--junit=out.xml"]), &["--force"]);
    failure(&mut check(&folder, &["good.mcap", "--junit=my.rules", "--force"]), &["also an input"]);

    let results = results(&mut check(&folder, &["good.mcap"]), 1);
    assert_eq!(verdicts(&results), json!(["pass", "fail", "inconclusive"]));
    let (late, worst) = (&results[1], &results[1]["events"][0]);
    assert_eq!(json!([late["file"], late["source"]]), json!(["good.mcap", "my.rules:3:5"]));
    let (lines, _) =
        success(ipcscope(&["export", "--format=jsonl", "good.mcap"]).current_dir(&folder));
    let events =
        Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let latencies =
        events.iter().filter(|it| it["channel"] == "audio").map(|it| it["latency_ns"].as_u64());
    let shown = &events[worst["event"].as_u64().unwrap() as usize - 1];
    assert_eq!(shown["latency_ns"].as_u64(), latencies.max().unwrap());
    let command = Vec::from_iter(late["replay"].as_str().unwrap().split(' ').skip(1));
    let (stdout, stderr) = success(ipcscope(&command).current_dir(&folder));
    assert!((stdout + &stderr).contains(worst["text"].as_str().unwrap()));
}

#[test]
fn the_worst_of_several_recordings_decides_and_a_cut_one_never_passes() {
    let folder = folder("rule \"no traps\": never trap");
    let whole = fs::read(folder.path().join("good.mcap")).unwrap();
    fs::write(folder.path().join("cut.mcap"), &whole[..whole.len() / 2]).unwrap();
    let trapped = repository().join("tests/recordings/v1/trap.mcap").display().to_string();
    let both = results(&mut check(&folder, &["good.mcap", "cut.mcap"]), 3);
    assert_eq!(verdicts(&both), json!(["pass", "inconclusive"]));
    let both = results(&mut check(&folder, &[&trapped, "cut.mcap"]), 1);
    assert!(both[0]["events"][0]["source"].as_str().unwrap().contains(".rs:"), "{both:?}");

    let mut unread =
        check(&folder, &[&trapped]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(unread.stdout.take());
    assert_eq!(unread.wait().unwrap().code(), Some(1), "a closed pipe hid the failure");
}

#[test]
fn a_file_gives_the_same_results_however_it_was_saved() {
    let of = |bytes: &[u8]| results(&mut check(&folder(bytes), &["good.mcap"]), 1);
    let (clean, windows) =
        (of(RULES.as_bytes()), format!("\u{feff}{}", RULES.replace('\n', "\r\n")));
    assert_eq!(of(windows.trim_end().as_bytes()), clean);
    assert_eq!(of(&Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes))), clean);
    let latin = Vec::from_iter(RULES.chars().map(|character| character as u8));
    mistake(
        &mut check(&folder(latin), &["good.mcap"]),
        &["my.rules:2:9", "save the file as UTF-8"],
    );
}

#[test]
fn a_mistake_is_an_error_and_leaves_no_results() {
    for (rules, words) in [
        ("", ["my.rules", "no rules"]),
        ("rule \"x\": never channel == control and payload.bd > 1", ["my.rules:1:48", "`db`"]),
        (&RULES.repeat(10_000), ["my.rules", "1 MiB"]),
    ] {
        let folder = folder(rules);
        mistake(&mut check(&folder, &["good.mcap", "--junit=out.xml"]), &words);
        assert!(!folder.path().join("out.xml").exists());
    }
    let swapped = &["check", "my.rules", "--rules", "good.mcap"];
    let folder = folder("rule \"x\": max(depth, channel == bus) < 4");
    failure(ipcscope(swapped).current_dir(&folder), &["good.mcap is a recording"]);
    let tour = repository().join("tests/recordings/v2/tour.mcap").display().to_string();
    mistake(&mut check(&folder, &[&tour]), &["tour.mcap, this only carries other channels"]);
}

#[test]
fn a_channel_that_never_appears_is_an_error_that_hides_no_other_result() {
    let folder = folder(format!("{RULES}rule \"lost\": never channel == adio"));
    let words = ["my.rules:5:31", "did you mean `audio`?"];
    mistake(&mut check(&folder, &["good.mcap", "--junit=out.xml"]), &words);
    let xml = fs::read_to_string(folder.path().join("out.xml")).unwrap();
    assert!(xml.contains(r#"tests="4" skipped="0" failures="1" errors="2""#), "{xml}");

    // A trap may have kept a channel from being made, but not one that is nearly another's name.
    let trapped = repository().join("tests/recordings/v2/trap.mcap").display().to_string();
    mistake(&mut check(&folder, &[&trapped]), &words);
    fs::write(folder.path().join("my.rules"), "rule \"a\": never channel == telemetry").unwrap();
    results(&mut check(&folder, &[&trapped]), 3);
}

#[test]
fn real_loss_and_a_real_mute_leave_rules_open() {
    let folder = folder(
        "rule \"a\": never refuse\nrule \"b\": never gap\nrule \"c\": count(put) >= 10\n\
         rule \"d\": after put expect get within 1h by message",
    );
    let flood = &mut ipcscope(&["run", CHIP, &elf("flood"), "--link=slow"]);
    let recording = Recording::until(flood, |report| report.lost > 0);
    let open = results(&mut check(&folder, &[&recording.path]), 1);
    assert_eq!(verdicts(&open), json!(["inconclusive", "fail", "pass", "inconclusive"]));

    let rules = "rule \"a\": never channel == audio and len > 1MiB\nrule \"b\": never trap";
    fs::write(folder.path().join("my.rules"), rules).unwrap();
    let muted = &mut ipcscope(&["run", CHIP, &elf("pipeline"), "--mute=audio"]);
    let recording =
        Recording::until(muted, |it| it.channels.iter().any(|it| it.name == "audio" && it.partial));
    let open = results(&mut check(&folder, &[&recording.path]), 3);
    assert!(open[0]["detail"].as_str().unwrap().contains("`audio` was muted"), "{open:?}");
}

#[test]
fn a_breakpoint_is_not_blamed_on_the_firmware() {
    let folder = folder(
        "rule \"a\": after put and channel == audio expect get within 30ms by message\n\
         rule \"b\": max(depth, channel == audio) <= 8",
    );
    let stop = "--break-when=get and channel == audio and payload.number == 20";
    let recording = Recording::unmade();
    success(&mut ipcscope(&[
        "run",
        CHIP,
        &elf("pipeline"),
        stop,
        "--duration=2s",
        "--record",
        &recording.path,
    ]));
    let results = results(&mut check(&folder, &[&recording.path]), 3);
    assert!(results[0]["detail"].as_str().unwrap().contains("a debugger halted"), "{results:?}");
}
