//! Scripts against real firmware, the command around them, and the examples in their docs.

use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Board, CHIP, Recording, Running, elf, ipcscope, repository, wait_for};

const PIPELINE: &str = "tests/recordings/v2/pipeline.mcap";

struct Script(TempDir);

impl Script {
    fn new(text: impl AsRef<[u8]>) -> Self {
        let script = Self(tempfile::tempdir().unwrap());
        std::fs::write(script.path("t.rhai"), text).unwrap();
        script
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = ipcscope(&["script", &self.path("t.rhai")]);
        command.args(arguments).current_dir(repository());
        command
    }

    fn on(&self, firmware: &str) -> Command {
        self.command(&[&elf(firmware), CHIP, "--timeout=4min"])
    }
}

/// `expected` has a letter for each result: pass, fail or inconclusive. It gives their details.
#[track_caller]
fn verdicts(command: &mut Command, expected: &str) -> Vec<String> {
    let output = command.arg("--json").output().unwrap();
    let told = String::from_utf8_lossy(&output.stderr);
    let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{told}"));
    let all =
        |key| json["results"].as_array().unwrap().iter().map(move |it| it[key].as_str().unwrap());
    assert_eq!(String::from_iter(all("verdict").map(|it| &it[..1])), expected, "{json:#}{told}");
    let status = if expected.contains('f') { 1 } else { 3 * i32::from(expected.contains('i')) };
    assert_eq!(output.status.code(), Some(status), "{told}");
    all("detail").map(Into::into).collect()
}

#[test]
fn a_script_from_windows_gives_the_same_results_and_junit() {
    let text = "// Größe\nfor e in events(`get and\n\tchannel == audio`) {\n\tassert(e.latency < \"200µs\", \"<früh>\")\n}";
    let plain = verdicts(&mut Script::new(text).command(&[PIPELINE]), "f");
    let saved = Script::new(format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let junit = saved.path("junit.xml");
    assert_eq!(verdicts(&mut saved.command(&[PIPELINE, "--junit", &junit]), "f"), plain);
    let xml = std::fs::read_to_string(junit).unwrap();
    assert!(xml.contains("name=\"&lt;früh&gt;\"") && xml.contains("t.rhai:4:2"), "{xml}");
}

#[test]
fn mistakes_are_found_before_the_target_is_touched() {
    let board = Board::new(&[&elf("debuggee")]);
    let script = Script::new("halt();\nwait_for(\"putt\", ms(1));");
    let (_, told) = Running::new(script.on("debuggee").args(["--probe", &board.probe])).wait(2);
    assert!(told.contains("t.rhai:2:11") && told.contains("`put`"), "{told}");
    assert_eq!(board.log(), [""; 0]);
    let (_, told) = Running::new(&mut Script::new("1").command(&[PIPELINE, "--mute=a"])).wait(2);
    assert!(told.contains("--mute needs a live target"), "{told}");
}

#[test]
fn no_reply_to_an_injection_is_missed() {
    let script = Script::new(
        r#"
        const REPLY = "put and channel == digests";
        let digest = 1;
        fn next(digest, sensor) { ((digest * 31) & 0xffff_ffff) ^ (0xfffe_0000 + sensor) }
        // Two are under way at a time, so a reply comes before the wait for it.
        for sensor in 0..8 {
            inject("readings", #{ sensor: sensor, value: -2 });
            if sensor > 0 {
                digest = next(digest, sensor - 1);
                assert_eq(wait_for(REPLY, seconds(60)).payload, digest);
            }
        }
        wait_for(REPLY, seconds(60));
        inject("readings=times:3 Reading { sensor: 1, value: 2 }");
        assert_eq(count("put and channel == readings and injected", ms(50)), 3);
        assert_eq(channel("readings").sent, 11);
        check("silence", || { wait_for("put and channel == unread", ms(20)); fail("it went on") });
        "#,
    );
    let recording = Recording::unmade();
    let details = verdicts(script.on("stimulated").args(["--record", &recording.path]), "pppppf");
    assert!(details[5].contains("within 20.0 ms"), "{details:?}");
    assert_eq!(recording.report().channel("digests").sent, 11);
}

#[test]
fn faults_capture_and_muting_take_effect_at_once() {
    let script = Script::new(
        r#"
        fault("readings=drop");
        inject("readings", "hex:01000000");
        wait_for("fault", seconds(60));
        assert_eq(try_wait_for("get and channel == readings", ms(20)), ());
        check("uncaptured", || {
            capture("readings", "off");
            inject("readings", "hex:02000000");
            assert_eq(wait_for("get and channel == readings", seconds(60)).payload.sensor, 2);
        });
        check("captured", || {
            capture("readings=all");
            inject("readings", "hex:03000000");
            assert_eq(wait_for("get and channel == readings", seconds(60)).payload.sensor, 3);
        });
        mute("digests");
        inject("readings", "hex:04000000");
        wait_for("put and channel == digests", ms(50));
        "#,
    );
    let details = verdicts(&mut script.on("stimulated"), "ppipi");
    assert!(details[4].contains("muted"), "{details:?}");
}

#[test]
fn a_refusal_is_an_error_at_its_line_unless_it_is_caught() {
    let script = Script::new(
        "try { inject(\"unread\", 300) } catch (why) { print(`caught ${why}`) } \
         mute(\"digests\"); inject(\"readings\", \"hex:01000000\"); sleep(ms(500)); \
         try_wait_for(\"put and channel == digests\", ms(1));\n\
         inject(\"unread\", \"times:99 7\");",
    );
    let (results, told) = Running::new(&mut script.on("stimulated")).wait(2);
    assert!(told.contains("caught cannot inject into `unread`"), "{told}");
    assert!(
        told.contains("t.rhai:2:1") && told.contains("is full") && results.is_empty(),
        "{told}"
    );
}

#[test]
fn a_halt_holds_the_statics_and_excuses_a_late_event() {
    let script = Script::new(
        r#"
        const JOB = "get and channel == jobs";
        inject("go", [1]);
        wait_for(JOB, seconds(60));
        halt("worker");
        let done = read("PROGRESS").done;
        check("held up", || { sleep(ms(5)); wait_for(JOB, ms(5)); });
        halt(0);
        let sent = read("PROGRESS.sent");
        sleep(ms(100));
        assert_eq(read("PROGRESS"), #{ sent: sent, done: done });
        assert_eq(core(1).state, "halted");
        check("time stands still", || try_wait_for(JOB, ms(1)));
        resume();
        for job in 0..3 { wait_for(JOB, seconds(60)); }
        assert(read("PROGRESS.done") > done);
        check("over", || { sleep(ms(5)); halt(); resume(); wait_for("trap", ms(20)); });
        "#,
    );
    let details = verdicts(&mut script.on("debuggee"), "pippippf");
    assert!(details[4].contains("time stopped"), "{details:?}");
    assert!(details[1].contains("halted core 1"), "{details:?}");
}

#[test]
fn time_counts_from_a_resume_and_not_from_its_answer() {
    // There is a job each millisecond.
    let script = Script::new(
        r#"
        const JOB = "put and channel == jobs";
        inject("go", [1]);
        wait_for(JOB, seconds(60));
        halt(0);
        resume(0);
        assert(count(JOB, ms(5)) < 10);
        "#,
    );
    verdicts(&mut script.on("debuggee"), "pp");
}

#[test]
fn ctrl_c_leaves_an_attached_target_running() {
    let board = Board::new(&[&elf("debuggee")]);
    let attach = |script: &Script| {
        let mut command = script.on("debuggee");
        command.args(["--attach", "--probe", &board.probe]);
        command
    };
    let (halting, recording) = (Script::new("halt(); loop { sleep(ms(10)) }"), Recording::unmade());
    let mut child = attach(&halting)
        .args(["--record", &recording.path])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_for("the halt", || {
        let mut export = ipcscope(&["export", "--format=jsonl", "--filter=halt", &recording.path]);
        (!export.output().unwrap().stdout.is_empty()).then_some(())
    });
    let pid = nix::unistd::Pid::from_raw(child.id() as i32);
    nix::sys::signal::kill(pid, nix::sys::signal::SIGINT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    let script = Script::new(r#"inject("go", [1]); wait_for("get and channel == jobs", "60 s");"#);
    verdicts(&mut attach(&script), "p");
}

#[test]
fn a_live_script_ends_with_the_trace_or_its_timeout() {
    let script = Script::new(
        r#"for e in events("boot") { assert(e.core < 2) }
        assert_eq(cores().len(), 2);
        wait_for("trap", seconds(600));"#,
    );
    verdicts(script.on("debuggee").arg("--duration=200ms"), "ppii");
    let endless = Script::new("\nloop { sleep(ms(1)) }");
    let (_, told) =
        Running::new(&mut endless.command(&["--demo=pipeline", "--timeout=1s"])).wait(2);
    assert!(told.contains("had not ended after 1s"), "{told}");
}

/// Here each has a process to itself, whose memory is what is measured.
#[test]
fn a_script_that_takes_too_much_memory_is_stopped() {
    for text in [
        r#"let s = "x"; loop { s += s }"#,
        "let all = []; loop { let part = blob(1 << 20, 1); all.push(|| part) }",
    ] {
        let script = Script::new(text);
        let (_, told) = Running::new(&mut script.command(&[PIPELINE, "--timeout=1min"])).wait(2);
        assert!(told.contains("256 MiB of memory"), "{told}");
    }
}

/// Each starts with its command, in a comment. It passes, unless its output follows.
#[test]
fn the_examples_in_the_docs_run() {
    let docs = std::fs::read_to_string(repository().join("docs/scripts.md")).unwrap();
    let blocks = Vec::from_iter(docs.split("```").skip(1).step_by(2));
    let examples = Vec::from_iter(blocks.iter().zip(1..).filter(|(it, _)| it.starts_with("rhai")));
    assert!(examples.len() > 3);
    for (block, next) in examples {
        let text = block.strip_prefix("rhai\n").unwrap();
        let command = text.lines().next().unwrap().strip_prefix("// ipcscope script ").unwrap();
        let (name, arguments) = command.split_once(' ').unwrap();
        let arguments = arguments.replace("run.mcap", PIPELINE) + " --timeout=4min";
        let script = Script::new(text);
        let output = script.command(&Vec::from_iter(arguments.split(' '))).output().unwrap();
        let [shown, told] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        let shown = shown.replace(&script.path("t.rhai"), name).replace(PIPELINE, "run.mcap");
        match blocks.get(next).and_then(|block| block.strip_prefix("text\n")) {
            Some(expected) => {
                let fits = |(line, it): (&str, &str)| {
                    it.strip_suffix(" …").map_or(line == it, |it| line.starts_with(it))
                };
                assert_eq!(shown.lines().count(), expected.lines().count(), "{shown}{told}");
                assert!(shown.lines().zip(expected.lines()).all(fits), "{shown}");
            }
            // The demo's rings are small, and a busy host may not keep up with them.
            None if output.status.code() == Some(3) && shown.contains(" lost ") => {}
            None => assert!(output.status.success(), "{name}: {shown}{told}"),
        }
    }
}
