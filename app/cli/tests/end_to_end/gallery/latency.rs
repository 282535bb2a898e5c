//! The one bug that gives no finding, but a slow message with its reason.

use serde_json::Value;

use super::{TO_DEADLINE, record};
use crate::diff::at_once;
use crate::support::{Recording, ipcscope, success};

fn json(recording: &Recording, options: &[&str]) -> Value {
    let (text, _) = success(ipcscope(&["report", "--json", &recording.path]).args(options));
    serde_json::from_str(&text).unwrap()
}

/// How long the `battery` interrupt held up a message.
fn battery_ns(message: &Value) -> u64 {
    let parts = message["parts"].as_array().unwrap();
    let ns = |part: &Value| part["ns"].as_u64().unwrap();
    assert_eq!(message["latency_ns"], parts.iter().map(ns).sum::<u64>(), "{message:#}");
    parts.iter().filter(|it| it["kind"] == "interrupt" && it["name"] == "battery").map(ns).sum()
}

#[test]
fn latency_spike() {
    let [buggy, twin] =
        at_once([false, true], |fixed| record("latency-spike", fixed, &[TO_DEADLINE]));
    let [slowest, twin_slowest] = [&buggy, &twin].map(|recording| {
        let report = json(recording, &[]);
        let findings = report["findings"].as_array().unwrap();
        assert!(findings.iter().all(|it| it["severity"] == "note"), "{findings:#?}");
        let channel = &report["channels"][0];
        assert_eq!(channel["slowest"][0]["latency_ns"], channel["latency_ns"]["max"]);
        channel["slowest"].as_array().unwrap().clone()
    });
    assert!(twin_slowest.iter().all(|it| battery_ns(it) < 100_000), "{twin_slowest:#?}");
    let spike = slowest.iter().find(|it| battery_ns(it) > 300_000);
    let spike = spike.unwrap_or_else(|| panic!("{slowest:#?}"));
    let (text, _) = success(&mut ipcscope(&["report", &buggy.path]));
    assert!(text.contains("reader busy in interrupt `battery`"), "{text}");

    let alone = json(&buggy, &["--message", &spike["message"].to_string()]);
    assert_eq!(alone["parts"], spike["parts"]);
    assert_eq!(battery_ns(&json(&buggy, &["--message", "#1"])), 0);
    let refused = ipcscope(&["report", "--message=999999999", &buggy.path]).output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("give a number from 1 to"));
}

#[test]
fn a_signal_that_the_host_swallows_is_not_the_firmwares_delay() {
    let recording = record("leak", true, &["--fault=packets=swallow:20", "--duration=500ms"]);
    let channels = json(&recording, &[])["channels"].clone();
    let slowest = channels[0]["slowest"].as_array().unwrap();
    let kinds = slowest.iter().flat_map(|it| it["parts"].as_array().unwrap()).map(|it| &it["kind"]);
    let kinds = Vec::from_iter(kinds.map(|it| it.as_str().unwrap()));
    assert!(kinds.contains(&"fault") && !kinds.contains(&"unnotified"), "{slowest:#?}");
}
