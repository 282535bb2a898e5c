//! `cut`, `--keep`, and recording to a pipe.

use std::io::Read;
use std::path::Path;

use crate::support::{
    Event, Recording, Report, Running, committed, exported, failure, ipcscope, success,
};

fn offset_ns(report: &Report) -> Option<u64> {
    report.rest.get("labels")?["cut.offset_ns"].as_str()?.parse().ok()
}

#[test]
fn a_cut_is_smaller_and_has_the_ranges_events() {
    let (whole, cut) = (committed("v2/pipeline.mcap"), Recording::unmade());
    let arguments = ["cut", &whole, "--from=500ms", "--to=600ms", "-o", &cut.path];
    let (_, told) = success(&mut ipcscope(&arguments));
    let size = |path| std::fs::metadata(path).unwrap().len();
    assert!(size(&cut.path) < size(&whole) / 4);

    let report = cut.report();
    let facts = |events: Vec<Event>, offset_ns: u64| {
        let facts = events.into_iter().map(|it| {
            (it.time_ns + offset_ns, it.kind, it.channel, it.payload, it.latency_ns, it.source)
        });
        Vec::from_iter(facts.filter(|it| (500_000_000..=600_000_000).contains(&it.0)))
    };
    let wanted = facts(exported(&whole, &[]), 0);
    assert!(wanted.len() > 100 && wanted == facts(cut.events(), offset_ns(&report).unwrap()));
    assert!(told.contains(&format!("({} events)", wanted.len())), "{told}");
    assert!(report.findings.is_empty() && !report.truncated && report.duration_ns < 140_000_000);

    let rules = Path::new(&cut.path).with_extension("rules");
    std::fs::write(&rules, "rule \"flows\": count(put) >= 1000").unwrap();
    let head = Recording::unmade();
    success(&mut ipcscope(&["cut", &whole, "--to=100ms", "-o", &head.path]));
    for part in [&cut.path, &head.path] {
        let (said, _) = Running::new(ipcscope(&["check", part, "--rules"]).arg(&rules)).wait(3);
        assert!(said.contains("only a part of its trace"), "{said}");
    }

    failure(&mut ipcscope(&arguments), &["already exists", "--force"]);
    for (range, words) in [
        (["--from=2ms", "--to=1ms"], "swap"),
        (["--from=100s", "--to=101s"], "give a time up to"),
        (["--from=1", "--to=99999999"], "give a number from 1 to"),
    ] {
        failure(ipcscope(&["cut", &whole, "--force", "-o", &cut.path]).args(range), &[words]);
    }
    assert_eq!(cut.report().events, report.events, "a failure must leave the file as it was");
}

#[test]
fn a_window_rolls_and_outlasts_a_kill() {
    let mut demo = ipcscope(&["demo", "--keep=200ms"]);
    let (recording, recorder) =
        Recording::start(&mut demo, |report| offset_ns(report) > Some(500_000_000));
    drop(recorder);
    let report = recording.report();
    assert!(report.truncated && report.findings.is_empty() && report.lost == 0, "{report:?}");
    assert!((190_000_000..600_000_000).contains(&report.duration_ns), "{report:?}");
    let files = Path::new(&recording.path).parent().unwrap().read_dir().unwrap();
    assert!(files.count() <= 2);
}

#[test]
fn a_window_shows_the_finding_that_ended_it_though_its_evidence_is_older() {
    let recording = Recording::unmade();
    let mut demo = ipcscope(&["demo", "leak", "--keep=100ms", "--until=finding == leak"]);
    let (_, told) = Running::new(demo.args(["--record", &recording.path])).wait(0);
    assert!(told.contains("has the last "), "{told}");
    let report = recording.report();
    assert!(offset_ns(&report).is_some() && !report.truncated, "{report:?}");
    let mut leaks = report.findings.iter().filter(|finding| finding.kind == "leak");
    assert!(leaks.any(|finding| finding.severity == "error"), "{report:?}");
    failure(&mut ipcscope(&["demo", "--keep=1s", "--record=/dev/null"]), &["not a plain file"]);
}

#[test]
fn a_pipe_takes_a_recording_and_a_failure_midway_names_its_cause() {
    let (pipe, copy) = (Recording::unmade(), Recording::unmade());
    nix::unistd::mkfifo(&*pipe.path, nix::sys::stat::Mode::S_IRWXU).unwrap();
    let demo = Running::new(&mut ipcscope(&["demo", "--duration=50ms", "--record", &pipe.path]));
    std::fs::write(&copy.path, std::fs::read(&pipe.path).unwrap()).unwrap();
    demo.wait(0);
    assert!(!copy.report().truncated);

    let demo = Running::new(&mut ipcscope(&["demo", "--record", &pipe.path]));
    // This is more than the manifest, so rounds have been written by then.
    std::fs::File::open(&pipe.path).unwrap().read_exact(&mut [0; 2000]).unwrap();
    let (_, told) = demo.wait(2);
    assert!(told.contains("cannot write") && told.contains("Broken pipe"), "{told}");
}
