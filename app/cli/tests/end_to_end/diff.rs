//! `diff`, of real runs and of the committed recordings.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use crate::suggest::assert_passes_what_is_suggested;
use crate::support::{CHIP, Recording, Running, committed, elf, ipcscope, success};

/// Records until the field `number` has counted so many messages, however long a busy host takes for that.
fn record(command: &[&str], number: &str, messages: u64) -> Recording {
    let (recording, until) = (Recording::unmade(), format!("{number} == {messages}"));
    success(ipcscope(command).args(["--record", &recording.path, "--until", &until]));
    recording
}

fn fixture(name: &str, messages: u64) -> Recording {
    record(&["run", CHIP, &elf(name)], "channel == numbered and payload", messages)
}

/// The firmware mostly sleeps, so its runs can share the host.
pub fn at_once<T: Send, const N: usize>(
    runs: [T; N],
    record: impl Fn(T) -> Recording + Sync,
) -> [Recording; N] {
    let record = &record;
    std::thread::scope(|scope| {
        runs.map(|run| scope.spawn(move || record(run))).map(|thread| thread.join().unwrap())
    })
}

fn diff(arguments: &[&str], status: i32) -> (String, String) {
    Running::new(ipcscope(&["diff"]).args(arguments)).wait(status)
}

fn json(arguments: &[&str], status: i32) -> Value {
    serde_json::from_str(&diff(&[arguments, &["--json"]].concat(), status).0).unwrap()
}

/// The results with this verdict, by name.
pub fn with<'a>(verdict: &str, json: &'a Value) -> BTreeMap<&'a str, &'a Value> {
    let results = json["results"].as_array().unwrap().iter().filter(|it| it["verdict"] == verdict);
    results.map(|it| (it["rule"].as_str().unwrap(), it)).collect()
}

#[test]
fn each_regression_is_named_and_healthy_runs_do_not_differ() {
    // On a very busy host, only a few messages in a hundred meet no late timer.
    let runs = [("steady", 1300), ("steady", 300), ("regressed", 1100)];
    let [long, short, bad] = at_once(runs, |(name, messages)| fixture(name, messages));
    for pair in [[&*long.path, &short.path], [&short.path, &long.path]] {
        let same = json(&pair, 0);
        let passed = with("pass", &same);
        assert!(passed.contains_key("steps: order") && passed.contains_key("lost: presence"));
        assert_passes_what_is_suggested(pair[0], pair[1]);
    }

    let results = json(&[&long.path, &bad.path], 1);
    let mut failed = with("fail", &results);
    // A host that is late for most messages leaves the median open.
    failed.remove("slowed: p50 latency");
    let expected = [
        ("lost: presence", "missing from this run"),
        ("numbered: order", "`payload` repeats or goes back once"),
        ("retyped: type", "`payload.value` was `i16` and is `u16`"),
        ("silenced: presence", "silent in this run"),
        ("slowed: p99 latency", "beyond the tolerance of 20%"),
        ("steps: order", "`Close` follows `Open`"),
        ("tail: p99 latency", "beyond the tolerance of 20%"),
    ];
    assert!(failed.keys().eq(expected.iter().map(|it| &it.0)), "{failed:#?}");
    for (rule, words) in expected {
        assert!(failed[rule]["detail"].as_str().unwrap().contains(words), "{}", failed[rule]);
    }
    let slowest = failed["tail: p99 latency"]["events"][0]["event"].as_u64().unwrap();
    let event = &bad.events()[slowest as usize - 1];
    assert!(event.is("get", "tail") && event.latency_ns > Some(1_000_000), "{event:?}");
    assert_ne!(results["baseline"]["firmware"][0]["build"], results["run"]["firmware"][0]["build"]);

    // The other way round, a shorter latency is told and is no regression.
    let others = ["lost", "silenced", "retyped", "steps"].map(|name| format!("--ignore={name}"));
    let others = others.each_ref().map(|it| &**it);
    let (text, _) = diff(&[&[&*bad.path, &long.path], &others[..]].concat(), 0);
    assert!(text.contains("improved      tail: p99 latency"), "{text}");

    // An option beats the file, and what is said of one channel beats what is said of all.
    let config = format!("{}.toml", bad.path);
    let toml = "\u{feff}[diff]\r\nignore = ['lost', 'silenced']\r\n[diff.channel.'t*']\r\nlatency = '1 %'\r\n\
                [diff.tolerance]\r\nlatency = '1_000 µs'\r\norder = 'off'\r\ntype = 'OFF'";
    fs::write(&config, toml).unwrap();
    let arguments = [&*long.path, &bad.path, "--config", &config, "--skip=20ms"];
    assert!(with("fail", &json(&arguments, 1)).keys().all(|rule| rule.starts_with("tail: p")));
    diff(&[&arguments[..], &["--tolerance", "tail:latency=60%"]].concat(), 0);
}

#[test]
fn a_mute_leaves_latency_open_and_the_rate_is_still_counted() {
    let program = ["run", CHIP, &elf("steady")];
    let record = |options: &[&str]| {
        record(&[&program, options].concat(), "channel == numbered and payload", 800)
    };
    let [whole, muted] = at_once(["--label=branch=main", "--mute=slowed"], |it| record(&[it]));
    let results = json(&[&whole.path, &muted.path], 3);
    let open = with("inconclusive", &results);
    assert!(open.contains_key("slowed: p99 latency") && !open.contains_key("slowed: rate"));
    assert!(open.keys().all(|rule| rule.starts_with("slowed: ")), "{open:#?}");
    assert_eq!(results["baseline"]["labels"]["branch"], "main");
}

#[test]
fn the_demo_does_not_differ_from_itself_and_its_trap_is_new() {
    let [short, long] = at_once([150, 500], |frames| {
        record(&["demo"], "channel == audio and payload.number", frames)
    });
    diff(&[&short.path, &long.path], 0);
    diff(&[&long.path, &short.path], 0);
    let results = json(&[&committed("v2/pipeline.mcap"), &committed("v2/trap.mcap")], 1);
    let failed = with("fail", &results);
    assert!(failed.contains_key("trap (bus fault at address _) on core 1: finding"), "{failed:#?}");
    assert!(failed["playback: rate"]["detail"].as_str().unwrap().starts_with("it stopped at"));

    let tour = committed("v2/tour.mcap");
    assert!(with("pass", &json(&[&tour, &tour], 0)).contains_key("heartbeat (call): p50 latency"));
}

#[test]
fn what_a_trace_lacks_is_inconclusive() {
    let (good, flood) = (committed("v2/pipeline.mcap"), committed("v1/flood.mcap"));
    let (cut, bytes) = (Recording::unmade(), fs::read(&good).unwrap());
    fs::write(&cut.path, &bytes[..bytes.len() / 2]).unwrap();
    for (arguments, words) in [
        (&[&*good, &cut.path][..], "its file is truncated"),
        (&[&good, &committed("v2/debugged.mcap")], "a debugger halted it"),
        (&[&flood, &flood], "a gap or a mute hides"),
        (&[&good, &good, "--skip=1min"], "nothing is left to measure"),
    ] {
        let junit = format!("{}.xml", cut.path);
        let (text, _) = diff(&[arguments, &["--junit", &junit, "--force"]].concat(), 3);
        let xml = fs::read_to_string(junit).unwrap();
        assert!(
            text.contains(words) && xml.contains("<error") && !xml.contains("<failure"),
            "{text}"
        );
    }
}

#[test]
fn a_late_host_does_not_excuse_delayed_messages() {
    // Each is the demo on a busy host, and the delays are `--fault audio=delay:8ms:5` or `playback=delay:14ms:30`.
    for channel in ["audio", "playback"] {
        let delayed = committed(&format!("ci/delayed-{channel}.mcap"));
        let results = json(&[&committed("ci/busy.mcap"), &delayed], 3);
        let open = with("inconclusive", &results);
        assert!(open.keys().eq([&format!("{channel}: p99 latency")]), "{open:#?}");
    }
}

#[test]
fn one_burst_of_lost_messages_fails() {
    // It is the demo with `--fault audio=drop:60`.
    let (good, dropped) = (committed("ci/good.mcap"), committed("ci/dropped-audio.mcap"));
    let results = json(&[&good, &dropped], 1);
    let detail = with("fail", &results)["audio: order"]["detail"].as_str().unwrap();
    assert!(detail.contains("`payload.number` skips once, leaving out 60 numbers"), "{detail}");
    let length = |key: &str| results["baseline"][key].as_u64().unwrap();
    assert!(length("compared_ns") < length("measured_ns"));
}

#[test]
fn a_misspelt_channel_is_an_error() {
    let good = committed("v2/trap.mcap");
    let (_, error) = diff(&[&good, &good, "--tolerance=adio:rate=5%"], 2);
    assert!(error.contains("did you mean `audio`?"), "{error}");
}
