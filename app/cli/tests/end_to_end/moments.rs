//! `replay --at`, with no terminal.

use serde_json::Value;

use crate::support::{committed, exported, failure, ipcscope, success};

fn file() -> String {
    committed("v2/trap.mcap")
}

fn at(when: &str) -> String {
    success(&mut ipcscope(&["replay", &file(), "--at", when])).0
}

fn events() -> Vec<Value> {
    exported(&file(), &[])
}

#[test]
fn an_events_number_is_its_line_in_the_export_and_the_state_is_as_of_it() {
    let events = events();
    let trap = events.iter().position(|event| event["kind"] == "trap").unwrap() + 1;
    for number in [1, trap - 1, trap, events.len()] {
        let (shown, kind) = (at(&number.to_string()), &events[number - 1]["kind"]);
        let words = shown.lines().next().unwrap();
        assert!(words.starts_with(&format!("event {number} at ")), "{shown}");
        assert!(words.contains(&format!(": {} by ", kind.as_str().unwrap())), "{shown}");
        assert!(shown.contains(&format!(": {number} events in ")), "{shown}");
        assert_eq!(shown.contains("error [trap]"), number >= trap, "{shown}");
    }
    assert!(at(&format!("{}ns", events[trap - 1]["time_ns"])).contains("error [trap]"));
}

#[test]
fn a_time_is_the_first_event_from_then_on() {
    let before = events().iter().filter(|it| it["time_ns"].as_u64() < Some(150_000_000)).count();
    let expected = at(&(before + 1).to_string());
    for time in ["0.15s", "150 ms", "150_000µs"] {
        assert_eq!(at(time), expected, "{time}");
    }
}

#[test]
fn a_moment_that_is_not_there_is_an_error() {
    let last = events().len();
    for (when, words) in [
        (&*(last + 1).to_string(), &*format!("from 1 to {last}")),
        ("100s", "give a time up to"),
        ("0", "from 1"),
        ("1.5", "with its unit"),
        ("4KiB", "with its unit"),
    ] {
        failure(&mut ipcscope(&["replay", &file(), "--at", when]), &[words]);
    }
}
