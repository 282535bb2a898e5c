//! `check --suggest`. The tests of `diff` try it on their real runs too.

use std::fs;

use serde_json::Value;

use crate::diff::with;
use crate::support::{Recording, Running, committed, failure, ipcscope, on_full_disk, success};

/// The rules' path, and what keeps their folder.
fn suggest(recording: &str) -> (String, Recording) {
    let folder = Recording::unmade();
    let rules = format!("{}.rules", folder.path);
    success(&mut ipcscope(&["check", recording, "--suggest", "--output", &rules]));
    (rules, folder)
}

fn check(recording: &str, rules: &str, status: i32) -> Value {
    let mut command = ipcscope(&["check", recording, "--rules", rules, "--json"]);
    serde_json::from_str(&Running::new(&mut command).wait(status).0).unwrap()
}

pub fn assert_passes_what_is_suggested(recording: &str, from: &str) {
    check(recording, &suggest(from).0, 0);
}

#[test]
fn every_recording_passes_what_is_suggested_from_it() {
    for folder in ["v1", "v2"] {
        let files = fs::read_dir(committed(folder)).unwrap().map(|it| it.unwrap().path());
        for path in files.filter(|path| path.extension().is_some_and(|it| it == "mcap")) {
            let path = path.to_str().unwrap();
            assert_passes_what_is_suggested(path, path);
        }
    }
}

#[test]
fn another_healthy_run_passes_and_a_bad_one_fails() {
    let (rules, _folder) = suggest(&committed("ci/good.mcap"));
    insta::assert_snapshot!(fs::read_to_string(&rules).unwrap());
    check(&committed("ci/new.mcap"), &rules, 0);
    let results = check(&committed("ci/bad.mcap"), &rules, 1);
    assert!(with("fail", &results).contains_key("audio is rarely late"));
    let results = check(&committed("v2/trap.mcap"), &rules, 1);
    let failed = with("fail", &results);
    assert!(failed.contains_key("no traps") && failed.contains_key("playback keeps flowing"));
}

#[test]
fn a_rules_file_is_not_replaced_unasked() {
    let recording = committed("v2/trap.mcap");
    let (rules, _folder) = suggest(&recording);
    failure(&mut ipcscope(&["check", &recording, "--suggest", "-o", &rules]), &["--force"]);
}

#[test]
fn a_suggestion_that_fails_leaves_the_old_rules_as_they_were() {
    let (rules, recording) = (Recording::unmade(), committed("v2/trap.mcap"));
    fs::write(&rules.path, "precious").unwrap();
    let replace =
        |from: &str| ipcscope(&["check", from, "--suggest", "--force", "-o", &rules.path]);
    failure(&mut replace(&committed("trap.rules")), &["cannot read"]);
    failure(&mut on_full_disk(0, &replace(&recording)), &["left as it was"]);
    assert_eq!(fs::read_to_string(&rules.path).unwrap(), "precious");
}
