//! The help's examples, the completions and the man pages.

use std::fs;
use std::process::Command;

use crate::support::{committed, failure, ipcscope, success};

/// The arguments of each example at the end of a command's help.
fn examples(command: &str) -> Vec<Vec<String>> {
    let (help, _) = success(&mut ipcscope(&[command, "--help"]));
    let lines = help.split_once("\nExamples:\n").expect(command).1.lines();
    let lines = lines.filter_map(|line| line.strip_prefix("  ipcscope "));
    let words = |line| shlex::split(line).unwrap().into_iter().take_while(|word| word != ">");
    lines.map(|line| words(line).collect()).collect()
}

/// A broken project stops each just after its arguments are parsed, before it looks for a probe.
#[test]
fn every_command_has_examples_that_parse() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ipcscope.toml"), "[").unwrap();
    let parses = |arguments: &[String]| {
        let output = ipcscope(&[]).args(arguments).current_dir(&folder).env("PATH", "").output();
        !String::from_utf8(output.unwrap().stderr).unwrap().contains("try '--help'")
    };
    assert!(!parses(&["report".into()]));
    let (overview, _) = success(&mut ipcscope(&["--help"]));
    let listed = overview.split_once("Commands:\n").unwrap().1.lines();
    let commands = listed.map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|&command| command != "help") {
        let examples = examples(command);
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
