//! The bundled scenarios.

use crate::support::{CHIP, Recording, Report, elf, failure, ipcscope, repository, success};

#[test]
fn the_pipeline_is_traced_whole_and_agrees_with_the_firmwares_own_counts() {
    let recording = Recording::unmade();
    let (live, _) = success(&mut ipcscope(&[
        "demo",
        "--headless",
        "--duration",
        "2s",
        "--record",
        &recording.path,
    ]));
    let (report, events) = (recording.report(), recording.events());
    assert_eq!((report.lost, report.truncated, report.findings.len()), (0, false, 0));
    assert!(report.duration_ns >= 2_000_000_000);
    let cores: Vec<_> = report
        .cores
        .iter()
        .map(|core| (core.id, &*core.name, core.events > 100, core.lost))
        .collect();
    assert_eq!(cores, [(0, "app", true, 0), (1, "dsp", true, 0)]);
    assert!(events.iter().filter(|event| event.kind == "get").all(|get| get.message.is_some()));

    // The writer numbers its frames, and the reader says in each `meter` how many it has got.
    let (mut sent, mut received, mut meters) = (0, 0, 0);
    for event in &events {
        if event.is("put", "audio") {
            assert_eq!(event.words(), [sent]);
            sent += 1;
        } else if event.is("get", "audio") {
            assert_eq!(event.words(), [received]);
            received += 1;
        } else if event.is("put", "meter") {
            assert_eq!(event.words()[0], received);
            meters += 1;
        }
    }
    let audio = report.channel("audio");
    assert_eq!((audio.sent, audio.received, &*audio.kind), (sent.into(), received.into(), "queue"));
    assert_eq!((&audio.writers[..], &audio.readers[..]), (&[0][..], &[1][..]));
    assert!(meters > 10 && report.channel("meter").sent == meters);
    let latency = audio.latency_ns.as_ref().unwrap();
    assert!(
        0 < latency["p50"] && latency["p50"] <= latency["p99"] && latency["p99"] <= latency["max"]
    );

    // What was shown live is what the recording gives.
    assert_eq!(live, success(&mut ipcscope(&["replay", &recording.path])).0);
    assert_eq!(live, success(&mut ipcscope(&["report", &recording.path])).0);
}

#[test]
fn the_tour_shows_each_part_of_the_runtime_and_is_healthy() {
    let has_all = |report: &Report| {
        ["alarm", "downlink", "levels", "host.reply"]
            .iter()
            .all(|name| report.has_received(name, 2))
    };
    let recording = Recording::until(&mut ipcscope(&["demo", "tour"]), has_all);
    let (report, events) = (recording.report(), recording.events());
    // It lets tells overwrite each other on purpose, which is a note.
    let is_healthy = report.findings.iter().all(|it| it.kind == "lost-tell");
    assert!(report.lost == 0 && is_healthy, "{report:?}");
    assert!(report.channels.iter().all(|channel| !channel.partial));
    for (name, kind) in [
        ("levels", "queue"),
        ("mode", "virtual"),
        ("blocks", "dma"),
        ("uplink", "proxy"),
        ("status", "port"),
    ] {
        assert_eq!((&*report.channel(name).kind, report.channel(name).received > 0), (kind, true));
    }
    let kinds = "launch main finish copy chain ask answer send done post read write notify";
    for kind in kinds.split(' ') {
        assert!(events.iter().any(|event| event.kind == kind), "no {kind}");
    }
    assert!(events.iter().all(|event| event.kind != "refuse" && event.kind != "unknown"));
    for list in ["ports", "calls", "resources", "names", "variables"] {
        assert!(report.rest.contains_key(list), "no {list}");
    }
    assert_eq!(report.rest["console"][0], "testing the taps [3, 5, 5, 3]");
}

#[test]
fn four_harts_share_out_the_ranges_and_count_their_primes_right() {
    const WORKERS: [&str; 3] = ["worker1", "worker2", "worker3"];
    let has_all = |report: &Report| WORKERS.iter().all(|name| report.has_received(name, 30));
    let recording = Recording::until(&mut ipcscope(&["demo", "workers"]), has_all);
    let (report, events) = (recording.report(), recording.events());
    assert!(report.lost == 0 && report.findings.is_empty(), "{report:?}");
    assert!(report.cores.iter().map(|core| &core.name).eq(["boss"].iter().chain(&WORKERS)));

    let is_prime = |number: &u32| *number >= 2 && (2..*number).all(|it| !number.is_multiple_of(it));
    let puts = events.iter().filter(|event| event.kind == "put");
    let answers = Vec::from_iter(puts.clone().filter(|put| put.core == 0).take(30));
    for (answer, first) in answers.iter().zip((0..).step_by(100)) {
        assert_eq!(answer.words(), [first, first + 100, 0]);
        let primes = (first..first + 100).filter(is_prime).count() as u32;
        let tell = puts.clone().find(|put| put.words() == [first, first + 100, primes]).unwrap();
        assert_eq!(answer.channel.as_deref(), Some(WORKERS[usize::from(tell.core) - 1]));
    }
}

/// The text of the line that `file:line` names in the firmware.
pub fn source_line(place: &str) -> String {
    let (file, line) = place.split_once(':').unwrap();
    let text =
        std::fs::read_to_string(repository().join("target-agent/firmware").join(file)).unwrap();
    text.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap().to_owned()
}

#[test]
fn injected_messages_come_back_in_order() {
    let mut demo = ipcscope(&[
        "demo",
        "--inject",
        "echo=hex:c0ffee",
        "--inject",
        "echo=text:and forty bytes more, which need two notes",
    ]);
    let events =
        Recording::until(&mut demo, |report| report.has_received("echo.reply", 2)).events();
    let on = |channel| {
        let gets = events.iter().filter(move |event| event.is("get", channel));
        gets.map(|get| (get.payload.clone().unwrap(), get.len.unwrap(), get.injected.unwrap()))
            .collect::<Vec<_>>()
    };
    let second = hex::encode("and forty bytes more, which need two notes");
    assert_eq!(on("echo"), [("c0ffee".into(), 3, true), (second.clone(), 42, true)]);
    assert_eq!(on("echo.reply"), [("c0ffee".into(), 3, false), (second, 42, false)]);
    let alloc = events.iter().find(|event| event.kind == "alloc").unwrap();
    assert!(source_line(alloc.source.as_ref().unwrap()).contains("alloc"));
}

#[test]
fn a_message_that_cannot_be_injected_is_an_error() {
    let demo = |message: &str| ipcscope(&["demo", "--duration=200ms", "--inject", message]);
    failure(&mut demo("ecko=hex:00"), &["no channel is called `ecko`", "`echo`"]);
    failure(&mut demo(&format!("echo=hex:{}", "00".repeat(65))), &["at most 64 bytes"]);
}

#[test]
fn the_pipeline_takes_its_commands_and_a_whole_frame() {
    let frame = format!("--inject=audio=hex:efbeadde{}", "00".repeat(384));
    let mut run = ipcscope(&["run", CHIP, &elf("pipeline"), &frame]);
    run.args(["--inject=control=Control::SetGain { db: -6 }", "--inject=control=hex:00fa"]);
    run.arg("--inject=echo=hex:00");
    let events = Recording::until(&mut run, |report| report.has_received("echo.reply", 1)).events();
    let puts = events.iter().filter(|event| event.kind == "put" && event.injected == Some(true));
    let payloads = Vec::from_iter(puts.map(|put| put.payload.as_deref().unwrap()));
    assert_eq!(payloads, ["efbeadde", "00fa", "00fa", "00"]);
}

#[test]
fn a_fault_is_named_with_its_function_and_line_and_the_other_core_goes_on() {
    let recording = Recording::until(&mut ipcscope(&["demo", "trap"]), |report| {
        !report.findings.is_empty() && report.channel("audio").depth >= Some(4)
    });
    let (report, events) = (recording.report(), recording.events());
    let [finding, rest @ ..] = &report.findings[..] else { panic!("{report:?}") };
    assert!(rest.iter().all(|it| it.rest["cause"] == 0), "{rest:?}");
    assert_eq!((&*finding.kind, &*finding.severity, finding.core), ("trap", "error", 1));
    assert!(
        finding.message.contains("wrote to 0x7000_0000, where nothing is mapped, in mix() at")
            && finding.message.ends_with("from `audio` (bus fault)"),
        "{finding:?}"
    );
    assert!(source_line(finding.source.as_ref().unwrap()).contains("delay_line[self.cursor] = "));
    let of_dsp = events.iter().filter(|event| event.core == 1).map(|event| &*event.kind);
    assert_eq!(Vec::from_iter(of_dsp.rev().take(2)), ["alarm", "trap"]);
}

#[test]
fn the_fixed_twin_has_no_findings() {
    let (report, _) = success(&mut ipcscope(&["demo", "trap", "--fixed", "--duration=1s"]));
    assert!(report.ends_with("No findings.\n"), "{report}");
    failure(&mut ipcscope(&["demo", "flood", "--fixed"]), &["no bug to fix"]);
}

#[test]
fn with_no_qemu_every_scenario_replays_from_anywhere_and_says_so() {
    let nowhere = tempfile::tempdir().unwrap();
    let demo = |arguments: &[&str]| {
        let mut command = ipcscope(&["demo"]);
        command.args(arguments).env("PATH", nowhere.path()).current_dir(nowhere.path());
        command
    };
    let (list, _) = success(&mut demo(&["--list"]));
    let names: Vec<_> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    let names = Vec::from_iter(names.into_iter().filter(|name| !name.is_empty()));
    assert_eq!(names[..7], ["pipeline", "tour", "embassy", "freertos", "workers", "flood", "trap"]);
    for name in names {
        let (report, notes) = success(&mut demo(&[name]));
        assert!(
            (report.starts_with(name) || report.starts_with("gallery"))
                && !report.contains(": 0 events")
                && notes.contains("This is a replay"),
            "{report}{notes}"
        );
    }
    for option in ["--inject=echo=hex:00", "--record=t.mcap", "--link=slow"] {
        failure(&mut demo(&[option]), &["needs a live target", "qemu-system-arm"]);
    }
}
