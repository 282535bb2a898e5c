//! A finding that repeats is told once, and counted each time.

use super::firmware;
use crate::support::{CHIP, Recording, ipcscope, success};

#[test]
fn folding_hides_nothing_from_rules_and_scripts() {
    let (firmware, recording) = (firmware("queue-overflow", false), Recording::unmade());
    let mut run = ipcscope(&["run", CHIP, "--record", &recording.path, "--duration=60s"]);
    run.arg("--until=finding == queue-overflow and time > 1.5s").arg(firmware[0].path());
    let (report, told) = success(&mut run);
    for part in [" times, the last at ", "\n    evidence  ", "\n    fix       "] {
        assert!(report.contains(part), "{report}");
    }
    let finding = recording.report().findings.remove(0);
    let times_told = told.matches(" [queue-overflow]: ").count();
    assert_eq!(times_told, usize::from(finding.severity != "note"), "{told}");
    let count = finding.rest["count"].as_u64().unwrap();
    let last_ns = finding.rest["last_ns"].as_u64().unwrap();
    assert!(count > 1 && finding.time_ns < last_ns, "{finding:#?}");

    let rules = [
        (format!("count(finding == queue-overflow) == {count}"), "pass"),
        (format!("count(finding == queue-overflow) < {count}"), "fail"),
        (format!("never finding == queue-overflow from {last_ns}ns"), "fail"),
        ("never severity == error".into(), "pass"),
    ];
    let (rules, verdicts): (Vec<String>, Vec<&str>) = rules.into_iter().unzip();
    assert_eq!(recording.verdicts(&rules), verdicts, "{rules:?}");

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("assert_eq(count(\"finding == queue-overflow\"), {count});"))
        .unwrap();
    success(ipcscope(&["script"]).arg(file.path()).arg(&recording.path));
    std::fs::write(&file, "wait_for(\"finding == queue-overflow\", seconds(5));").unwrap();
    success(ipcscope(&["script", CHIP]).arg(file.path()).arg(firmware[0].path()));
}
