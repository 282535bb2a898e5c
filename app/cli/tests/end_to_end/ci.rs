//! The examples of the CI guide, and the project's own rules for its own recordings.

use std::fs;

use crate::support::{committed, ipcscope, repository, success};

#[test]
fn the_guide_shows_what_the_commands_print() {
    let folder = tempfile::tempdir().unwrap();
    let (guide, files) = (folder.path().join("ci.md"), folder.path().join("ci.in"));
    fs::create_dir(&files).unwrap();
    fs::copy(repository().join("docs/ci.md"), &guide).unwrap();
    for name in ["good.mcap", "new.mcap", "bad.mcap"] {
        fs::copy(committed(&format!("ci/{name}")), files.join(name)).unwrap();
    }
    trycmd::TestCases::new().case(guide).run();
    assert!(fs::read_to_string(files.join("diff.xml")).unwrap().contains("<testcase"));
}

#[test]
fn the_committed_recordings_follow_their_rules() {
    for (scenario, formats) in [
        ("pipeline", &["v1", "v2"][..]),
        ("tour", &["v1", "v2"]),
        ("trap", &["v1", "v2"]),
        ("flood", &["v1"]),
    ] {
        let recordings = formats.iter().map(|it| committed(&format!("{it}/{scenario}.mcap")));
        let rules = committed(&format!("{scenario}.rules"));
        success(ipcscope(&["check", "--rules", &rules]).args(recordings));
    }
}
