//! The help's examples, the completions and the man pages.

use std::fs;
use std::process::{Command, Output};

use crate::support::{Folder, committed, failure, ipcscope, success};

/// Those that the overview lists, without `help`.
pub fn commands() -> Vec<String> {
    let (overview, _) = success(&mut ipcscope(&["--help"]));
    let listed = overview.split_once("Commands:\n").unwrap().1.lines();
    let names = listed.map_while(|line| line.split_whitespace().next());
    let names = Vec::from_iter(names.filter(|&name| name != "help").map(str::to_owned));
    assert!(names.len() >= 14, "{overview}");
    names
}

/// A broken project stops a command just after its arguments are parsed, before it looks for a
/// probe. `demo` goes on without the project, but finds no QEMU.
pub fn in_broken_project(arguments: &[String]) -> Output {
    let folder = Folder::new();
    folder.write("ipcscope.toml", "[");
    folder.command("").args(arguments).env("PATH", "").output().unwrap()
}

/// The arguments of each example at the end of a command's help.
fn examples(command: &str) -> Vec<Vec<String>> {
    let (help, _) = success(&mut ipcscope(&[command, "--help"]));
    let lines = help.split_once("\nExamples:\n").expect(command).1.lines();
    let lines = lines.filter_map(|line| line.strip_prefix("  ipcscope "));
    let words = |line| shlex::split(line).unwrap().into_iter().take_while(|word| word != ">");
    lines.map(|line| words(line).collect()).collect()
}

#[test]
fn every_command_has_examples_that_parse() {
    let parses = |arguments: &[String]| {
        let Output { status, stderr, .. } = in_broken_project(arguments);
        let told = String::from_utf8(stderr).unwrap();
        assert!(matches!(status.code(), Some(0..4)), "{arguments:?} crashes: {told}");
        !told.contains("try '--help'")
    };
    assert!(!parses(&["report".into()]));
    for command in commands() {
        let examples = examples(&command);
        assert!(!examples.is_empty(), "{command} has no example");
        examples.iter().for_each(|example| assert!(parses(example), "{example:?}"));
    }
}

#[test]
fn the_examples_that_need_only_recordings_run() {
    let folder = tempfile::tempdir().unwrap();
    for (from, to) in [
        ("v2/pipeline.mcap", "good.mcap"),
        ("v2/pipeline.mcap", "run.mcap"),
        ("pipeline.rules", "audio.rules"),
    ] {
        fs::copy(committed(from), folder.path().join(to)).unwrap();
    }
    for example in ["replay", "report", "check", "diff", "export", "cut"].map(examples).concat() {
        success(ipcscope(&[]).args(example).current_dir(&folder));
    }
    for made in ["flow.rules", "results.xml", "run.pftrace", "glitch.mcap"] {
        assert!(folder.path().join(made).exists(), "{made}");
    }
}

#[test]
fn bash_completes_commands_options_and_scenarios() {
    let (script, _) = success(&mut ipcscope(&["completions", "bash"]));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("script"), script).unwrap();
    let tab = r#"source ./script; COMP_WORDS=(ipcscope "$@"); COMP_CWORD=$#
        _ipcscope ipcscope "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        (&["rep"][..], "replay report\n"),
        (&["check", "--ju"], "--junit\n"),
        (&["demo", "dea"], "deadlock\n"),
    ] {
        let mut bash = Command::new("bash");
        assert_eq!(
            success(bash.args(["-c", tab, "bash"]).args(typed).current_dir(&folder)).0,
            offered
        );
    }
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(success(&mut ipcscope(&["completions", shell])).0.contains("junit"), "{shell}");
    }
}

#[test]
fn each_command_has_a_man_page_that_replaces_nothing_unasked() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("man/man1");
    let man = || {
        let mut man = ipcscope(&["man"]);
        man.arg(&folder);
        man
    };
    let page = |name: &str| fs::read_to_string(folder.join(format!("{name}.1"))).unwrap();
    success(&mut man());
    let index = page("ipcscope").replace("\\-", "-");
    let named = Vec::from_iter(index.lines().filter_map(|line| line.strip_suffix("(1)")));
    assert!(named.contains(&"ipcscope-demo"), "{index}");
    for name in named {
        assert_eq!(page(name).matches(".SH EXAMPLES").count(), 1, "{name}");
    }

    fs::write(folder.join("ipcscope-demo.1"), "mine").unwrap();
    failure(&mut man(), &["already exists", "--force"]);
    assert_eq!(page("ipcscope-demo"), "mine");
    success(man().arg("--force"));
    assert!(page("ipcscope-demo").contains("ipcscope demo leak"));
}
