//! `ipcscope.toml`, the user's file, and what beats them.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Running, committed, elf, failure, ipcscope, success};

/// A project and a user's folder of configuration. Commands run in a folder inside the project.
struct Home(TempDir);

impl Home {
    fn new(project: &str) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        for folder in ["project/src", "config/ipcscope"] {
            std::fs::create_dir_all(home.path(folder)).unwrap();
        }
        home.write("project/ipcscope.toml", project);
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn ipcscope(&self, arguments: &[&str]) -> Command {
        let mut command = ipcscope(arguments);
        command.env_remove("IPCSCOPE_CONFIG").env("XDG_CONFIG_HOME", self.path("config"));
        command.current_dir(self.path("project/src"));
        command
    }

    #[track_caller]
    fn refuses(&self, command: &mut Command, words: &[&str]) {
        let (_, error) = Running::new(command).wait(2);
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

fn recording() -> String {
    committed("v2/trap.mcap")
}

#[test]
fn commands_need_nothing_that_the_file_gives() {
    let home = Home::new("chip = 'qemu-an521'\nelfs = ['app.elf']\nrules = 'app.rules'");
    std::fs::copy(elf("pipeline"), home.path("project/app.elf")).unwrap();
    home.write("project/app.rules", "rule \"no traps\": never trap\n");
    let (results, told) = success(&mut home.ipcscope(&["--duration=50ms"]));
    assert!(told.contains("Tracing qemu-an521") && results.contains("no traps"), "{results}{told}");
    assert!(success(&mut home.ipcscope(&["images"])).0.contains("== app.elf =="));
    Running::new(&mut home.ipcscope(&["check", &recording()])).wait(1);
    home.write("project/src/other.rules", "rule \"traps\": count(trap) == 1\n");
    success(&mut home.ipcscope(&["check", &recording(), "--rules=other.rules"]));
    home.refuses(&mut home.ipcscope(&["attach"]), &["ipcscope emulate"]);
}

#[test]
fn with_no_firmware_a_bare_command_prints_the_help() {
    let home = Home::new("[findings]");
    home.refuses(&mut home.ipcscope(&[]), &["Usage: ipcscope <COMMAND>"]);
    failure(&mut home.ipcscope(&["run"]), &["no firmware is given", "`elfs`"]);
}

#[test]
fn flags_beat_variables_which_beat_the_project_and_then_the_user() {
    let home = Home::new("");
    home.write("config/ipcscope/config.toml", "[interface]\nlayout = 'by-user'");
    let mut replay = home.ipcscope(&["replay", &recording()]);
    home.refuses(&mut replay, &["`by-user` is not a layout", "config.toml:2:10"]);
    home.write("project/ipcscope.toml", "[interface]\nlayout = 'by-project'");
    home.refuses(&mut replay, &["`by-project`", "../ipcscope.toml:2:10"]);
    home.refuses(replay.env("IPCSCOPE_LAYOUT", "by-variable"), &["`by-variable`"]);
    success(replay.arg("--layout=overview"));

    home.write("project/ipcscope.toml", "chip = 'by-project'\nelfs = ['a']");
    let mut emulate = home.ipcscope(&["emulate"]);
    home.refuses(&mut emulate, &["by-project", "ipcscope.toml:1:8"]);
    home.refuses(emulate.env("PROBE_RS_CHIP", "qemu-an521"), &["cannot open ../a"]);
}

#[test]
fn a_mistake_or_a_risk_is_pointed_at() {
    for (file, words) in [
        ("elf = ['a']", [":1:1", "did you mean `elfs`?"]),
        ("elfs = 'a'", [":1:8", "expected a sequence"]),
        (r#"elfs = ["target\app"]"#, [":1:17", "single quotes"]),
        ("[probe]\nspeed = 0", [":2:9", "nonzero"]),
        ("[probe]\nprotocol = 'spi'", [":2:12", "\"swd\" or \"jtag\""]),
        ("[probe]\nconnect_under_reset = true", [":2:1", "did you mean `connect-under-reset`?"]),
        ("[interface]\ntheme = 'drak'", [":2:9", "did you mean `dark`?"]),
        ("[interface]\nlayouts = ['none.toml']", [":2:12", "no plain file at ../none.toml"]),
        ("[keys]\nqiut = 'x'", [":2:1", "did you mean `quit`?"]),
        ("record = 'a.mcap'", [":1:1", "pass --record"]),
        ("host-dir = '.'", [":1:1", "pass --host-dir"]),
        ("[probe]\nuart = 'listen:a'", [":2:1", "pass --uart"]),
        ("[probe]\nprobe = '1234:5678:a/socket'", [":2:9", "plain serial number"]),
    ] {
        let home = Home::new(file);
        home.refuses(&mut home.ipcscope(&["replay", &recording()]), &words);
    }
    let home = Home::new("");
    home.write("config/ipcscope/config.toml", "rules = 'a.rules'");
    home.refuses(&mut home.ipcscope(&["report", &recording()]), &["only a project's file"]);
}

#[test]
fn the_demo_runs_in_any_project() {
    let own = "chip = 'RP2040'\nelfs = ['none']\nrules = 'none'\n[interface]\nlayout = 'none.toml'";
    for (file, is_told) in [(own, false), ("chop = 1", true)] {
        // With no QEMU it plays a recording, which is quicker.
        let home = Home::new(file);
        let (report, told) = success(home.ipcscope(&["demo", "--duration=20ms"]).env("PATH", ""));
        assert!(report.contains("audio"), "{report}");
        assert_eq!(
            told.contains("no configuration, since ../ipcscope.toml:1:1"),
            is_told,
            "{told}"
        );
    }
}
