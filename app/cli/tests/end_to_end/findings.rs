//! How findings reach the user, and how a project silences them.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Running, committed, ipcscope, success};

/// A folder with an `ipcscope.toml`. Commands run in a folder inside it.
struct Project(TempDir);

impl Project {
    fn new(config: impl AsRef<[u8]>) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        std::fs::write(project.0.path().join("ipcscope.toml"), config).unwrap();
        std::fs::create_dir(project.inside()).unwrap();
        project
    }

    fn inside(&self) -> PathBuf {
        self.0.path().join("firmware")
    }

    fn ipcscope(&self, arguments: &[&str]) -> Command {
        let mut command = ipcscope(arguments);
        command.current_dir(self.inside());
        command
    }

    fn report(&self, recording: &str) -> Value {
        let (json, _) = success(&mut self.ipcscope(&["report", "--json", recording]));
        serde_json::from_str(&json).unwrap()
    }

    /// The first letter of each rule's verdict.
    fn check(&self, recording: &str, rules: &[&str]) -> String {
        let lines = (0..).zip(rules).map(|(number, rule)| format!("rule \"{number}\": {rule}\n"));
        std::fs::write(self.inside().join("t.rules"), String::from_iter(lines)).unwrap();
        let mut check = self.ipcscope(&["check", recording, "--rules=t.rules", "--json"]);
        let said: Value = serde_json::from_slice(&check.output().unwrap().stdout).unwrap();
        let results = said["results"].as_array().unwrap().iter();
        results.map(|result| &result["verdict"].as_str().unwrap()[..1]).collect()
    }

    fn script(&self, text: &str, arguments: &[&str]) -> Command {
        std::fs::write(self.inside().join("t.rhai"), text).unwrap();
        let mut command = self.ipcscope(&["script", "t.rhai"]);
        command.args(arguments);
        command
    }
}

#[test]
fn a_filter_names_a_kind_and_a_severity() {
    let rules = [
        "never finding",
        "never finding == trap",
        "never finding == leak",
        "never finding != trap",
        "never finding ~ \"tr*\" and channel == audio",
        "never severity == error",
        "never finding and severity <= warning",
        "count(severity >= note) >= 1",
    ];
    assert_eq!(Project::new("").check(&committed("v2/trap.mcap"), &rules[..3]), "ffp");
    assert_eq!(Project::new("").check(&committed("v2/trap.mcap"), &rules[4..6]), "ff");
    assert_eq!(Project::new("").check(&committed("v2/pipeline.mcap"), &rules), "pppppppf");
    for (filter, help) in [
        ("finding == leek", "did you mean `leak`?"),
        ("finding == error", "write `severity == error`"),
        ("severity == warn", "`warning`"),
        ("deadlock", "write `finding == deadlock`"),
    ] {
        let mut export =
            ipcscope(&["export", &committed("v2/trap.mcap"), "--format=jsonl", "--filter", filter]);
        let (_, error) = Running::new(&mut export).wait(2);
        assert!(error.contains(help), "{error}");
    }
}

#[test]
fn a_silence_holds_for_every_command_and_the_report_says_so() {
    let silence = |glob| {
        format!("\u{feff}[[findings.silence]]\r\nkind = \"trap\"\r\nchannel = \"{glob}\"\r\n")
    };
    let (project, trap) =
        (Project::new(silence("au*") + "reason = \"known\""), committed("v2/trap.mcap"));
    let has_trap = |project: &Project| {
        project.report(&trap)["findings"].as_array().unwrap().iter().any(|it| it["kind"] == "trap")
    };
    assert!(!has_trap(&project) && has_trap(&Project::new(silence("video"))));
    assert_eq!(project.report(&trap)["silenced"][0]["findings"], json!(1));
    let said = "../ipcscope.toml silences `trap` on channel `au*` (known): 1 finding left out\n";
    for command in ["report", "replay"] {
        let (text, _) = success(&mut project.ipcscope(&[command, &trap]));
        assert!(text.ends_with(said), "{text}");
    }
    assert_eq!(project.check(&trap, &["never finding == trap", "never trap"]), "pf");
    let export = ["export", &trap, "--format=jsonl", "--filter=finding == trap"];
    assert_eq!(success(&mut project.ipcscope(&export)).0, "");
    assert_eq!(success(&mut ipcscope(&export)).0.lines().count(), 1);
    let script = "assert_eq(count(\"finding == trap\"), 0); assert_eq(count(\"trap\"), 1);";
    success(&mut project.script(script, &[&trap]));

    // Live too, and the recording still has it.
    let run = ["demo", "trap", "--until=trap", "--record=t.mcap"];
    let (report, told) = success(&mut project.ipcscope(&run));
    assert!(report.ends_with(said) && !told.contains("[trap]"), "{report}{told}");
    let (raw, _) = success(ipcscope(&["report"]).arg(project.inside().join("t.mcap")));
    assert!(raw.contains("error [trap]"), "{raw}");
}

#[test]
fn a_silenced_finding_is_no_regression() {
    let changes = |config| {
        let runs = [committed("v2/pipeline.mcap"), committed("v2/trap.mcap")];
        let output = Project::new(config).ipcscope(&["diff"]).args(runs).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let (told, silenced) = (changes(""), changes("[[findings.silence]]\nkind = \"trap\""));
    assert!(told.contains("trap (") && !silenced.contains("trap ("), "{told}{silenced}");
    assert!(silenced.contains("audio"), "{silenced}");
}

#[test]
fn a_changed_limit_holds_and_the_report_says_so() {
    let project = Project::new("[findings.limits]\nstart = \"200ms\"");
    let run = ["demo", "core-never-started", "--until=finding", "--duration=20s"];
    let (report, _) = success(&mut project.ipcscope(&run));
    assert!(report.contains("has not reached main in 200 ms"), "{report}");
    assert!(report.lines().last().unwrap().contains("`start`"), "{report}");
}

#[test]
fn a_mistake_in_the_configuration_is_pointed_at() {
    for (config, words) in [
        ("[finding]", ["ipcscope.toml:1:2", "did you mean `findings`?"]),
        ("[[findings.silence]]\nkind = \"leek\"", ["ipcscope.toml:2:8", "did you mean `leak`?"]),
        ("[[findings.silence]]\nkind = \"leak\"\npol = \"a\"", [":3:1", "did you mean `pool`?"]),
        ("[[findings.silence]]\npool = \"a\"", [":1:1", "missing field `kind`"]),
        ("[findings.limits]\nmaskd = \"1ms\"", [":2:1", "did you mean `masked`?"]),
        ("[findings.limits]\nmasked = 5", [":2:10", "a limit is a time"]),
        ("[findings.limits]\nmasked = \"5\"", [":2:10", "has no unit"]),
        ("[findings\n", ["ipcscope.toml:1:", "docs/configuration.md"]),
    ] {
        let project = Project::new(config);
        let (_, error) =
            Running::new(&mut project.ipcscope(&["report", &committed("v2/trap.mcap")])).wait(2);
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn a_mute_may_hide_a_finding() {
    let project = Project::new("");
    success(&mut project.ipcscope(&[
        "demo",
        "--mute=audio",
        "--duration=500ms",
        "--record=t.mcap",
    ]));
    let rules = ["never finding", "never finding and channel == playback", "never trap"];
    assert_eq!(project.check("t.mcap", &rules), "ipp");
    Running::new(&mut project.script("assert_eq(findings(), []);", &["t.mcap"])).wait(3);
}
