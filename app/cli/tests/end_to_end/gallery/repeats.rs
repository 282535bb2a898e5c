//! A finding that repeats is told once, and counted each time.

use serde_json::Value;

use super::firmware;
use crate::support::{CHIP, Recording, Running, ipcscope, success};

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

    let file = tempfile::NamedTempFile::new().unwrap();
    let rules = [
        (format!("count(finding == queue-overflow) == {count}"), "pass"),
        (format!("count(finding == queue-overflow) < {count}"), "fail"),
        (format!("never finding == queue-overflow from {last_ns}ns"), "fail"),
        ("never severity == error".into(), "pass"),
    ];
    let lines = rules.iter().map(|(rule, _)| format!("rule \"{rule}\": {rule}\n"));
    std::fs::write(&file, String::from_iter(lines)).unwrap();
    let mut check = ipcscope(&["check", &recording.path, "--json", "--rules"]);
    let said: Value =
        serde_json::from_str(&Running::new(check.arg(file.path())).wait(1).0).unwrap();
    for (place, (_, verdict)) in rules.iter().enumerate() {
        assert_eq!(said["results"][place]["verdict"], *verdict, "{said:#}");
    }

    std::fs::write(&file, format!("assert_eq(count(\"finding == queue-overflow\"), {count});"))
        .unwrap();
    success(ipcscope(&["script"]).arg(file.path()).arg(&recording.path));
    std::fs::write(&file, "wait_for(\"finding == queue-overflow\", seconds(5));").unwrap();
    success(ipcscope(&["script", CHIP]).arg(file.path()).arg(firmware[0].path()));
}
