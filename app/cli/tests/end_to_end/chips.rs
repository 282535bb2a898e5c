//! A Cortex-M0, and chips that must be halted to be read.

use ipcscope_link::Machine;

use crate::cores::Description;
use crate::support::{
    Board, CHIP, Event, Recording, Report, Running, build_firmware, elf, failure, ipcscope,
    success, wait_for,
};

const MICROBIT: &str = "--chip=qemu-microbit";
const WARNING: &str = "qemu-microbit will be halted briefly";

fn firmware() -> String {
    let options = ["--package=microbit", "--target=thumbv6m-none-eabi"];
    build_firmware("target", &options).join("microbit").display().to_string()
}

fn emulate(firmware: &str) -> Board {
    let mut process = Running::new(&mut ipcscope(&["emulate", MICROBIT, firmware]));
    Board { probe: process.first_line(), process, chip: MICROBIT }
}

fn pauses(report: &Report) -> u64 {
    report.rest.get("pauses").map_or(0, |pauses| pauses["count"].as_u64().unwrap())
}

fn script(text: &str, source: &[&str], status: i32) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Running::new(ipcscope(&["script"]).arg(file.path()).args(source)).wait(status);
}

#[test]
fn a_cortex_m0_is_traced_with_types_and_takes_a_message() {
    let mut run = ipcscope(&["run", MICROBIT, &firmware(), "--inject=peek={address: 0x20000000}"]);
    let (recording, running) = Recording::start(&mut run, |report| {
        report.has_received("readings", 200) && report.has_received("peek", 1)
    });
    let (summary, said) = running.interrupt();
    assert!(said.starts_with(WARNING) && summary.contains(" times to be read"), "{said}{summary}");

    let (report, events) = (recording.report(), recording.events());
    assert!(report.findings.is_empty(), "{report:?}");
    assert!(events.iter().any(|it| it.is("get", "peek") && it.injected == Some(true)));
    let (lines, _) = success(&mut ipcscope(&["export", "--format=jsonl", &recording.path]));
    assert!(lines.contains(r#""decoded":{"number":3,"level":125}"#), "{lines}");
    // Many messages share a halt, and halts with nothing between them share an event.
    assert!((1..report.channel("readings").sent / 2).contains(&pauses(&report)), "{report:?}");
    assert!(events.iter().any(|it| it.kind == "pause"));
    assert!(events.windows(2).all(|pair| pair.iter().any(|it| it.kind != "pause")));
    let rules = ["max(latency) < 1ms", "p50(latency) < 1us", "max(depth) <= 8", "never halt"];
    assert_eq!(recording.verdicts(&rules), ["pass", "fail", "pass", "pass"]);
    script(r#"assert_eq(count("put and depth > 8"), 0)"#, &[&recording.path], 0);
}

#[test]
fn its_fault_is_decoded_without_a_status_register() {
    let inject = "--inject=peek={address: 0x20000001}";
    let mut run = ipcscope(&["run", MICROBIT, &firmware(), inject]);
    let report = Recording::until(&mut run, |report| !report.findings.is_empty()).report();
    let [trap] = &report.findings[..] else { panic!("{report:?}") };
    let words = ["read from the unaligned address 0x2000_0001", "in peek()", "inferred"];
    assert!(words.iter().all(|words| trap.message.contains(words)), "{trap:?}");
}

#[test]
fn every_halt_is_counted_and_the_core_is_left_as_it_was_found() {
    let firmware = firmware();
    let board = emulate(&firmware);
    let recording = Recording::until(&mut board.attach(&[&firmware]), |it| pauses(it) >= 10);
    // An error after the first halt.
    let mut wrong = board.attach(&[&elf("minimal")]);
    let (_, said) = Running::new(&mut wrong).wait(2);
    assert!(said.starts_with(WARNING) && said.contains("does not fit this chip"), "{said}");

    let log = board.log();
    let halt = ["DHCSR = 0xa05f0003", "halt", "DHCSR = 0xa05f0000", "resume"];
    assert!(log.chunks(4).all(|it| it == halt.map(|it| format!("core 0: {it}"))), "{log:?}");
    // A few follow the trace's end, to read the stack's mark.
    let unmarked = log.len() as u64 / 4 - pauses(&recording.report());
    assert!(unmarked <= 24, "{unmarked}");
}

#[test]
fn a_breakpoint_is_told_from_those_halts() {
    let inject = "--inject=peek={address: 0}";
    let (printed, said) =
        success(&mut ipcscope(&["run", MICROBIT, &firmware(), inject, "--break=peek"]));
    assert!(said.contains("halted at breakpoint 1, in microbit::peek"), "{said}{printed}");
}

#[test]
fn a_real_chip_is_halted_only_with_consent() {
    let (firmware, description) = (firmware(), Description::new(Machine::MICROBIT.description));
    let refusal = ["does not answer while its core runs", "--halt-to-read"];
    let board = emulate(&firmware);
    failure(board.attach(&[&firmware]).arg(description.option()), &refusal);
    assert_eq!(board.log(), [""; 0]);
    failure(&mut ipcscope(&["run", MICROBIT, &firmware, &description.option()]), &refusal);

    let mut run = ipcscope(&["run", MICROBIT, &firmware, &description.option(), "--halt-to-read"]);
    Recording::until(&mut run, |report| report.has_received("readings", 1));
}

#[test]
fn the_doctor_says_that_it_must_be_halted() {
    let (checkup, said) = success(&mut ipcscope(&["doctor", MICROBIT, &firmware()]));
    assert!(said.starts_with(WARNING) && checkup.contains("its agent runs"), "{said}{checkup}");
    let words = ["the chip is halted for each read", "messages a second"];
    assert!(words.iter().all(|words| checkup.contains(words)), "{checkup}");
}

#[test]
fn a_live_script_is_excused_for_the_halts_and_no_more() {
    let times = r#"wait_for("pause", seconds(60));
        for e in events("put", ms(100)) { assert(e.time < seconds(3600)) }"#;
    script(times, &[&elf("paused-timer"), CHIP, "--halt-to-read"], 3);
    script(r#"wait_for("get and channel == peek", ms(300))"#, &[&firmware(), MICROBIT], 1);
}

/// Checks the latency of the message that each halt struck. Gives a limit that no message is sure to
/// have broken and one may have, if the run has such a limit and a halt that cost much.
fn limit_in_doubt_ns(recording: &Recording) -> Option<u64> {
    // Each message waits for three ticks of core 0, which has none while it is halted.
    let events = recording.events();
    let bounds = |get: &Event| {
        let (ns, half_ns) = (get.latency_ns.unwrap(), get.uncertainty_ns.unwrap_or(0));
        (ns - half_ns, ns + half_ns)
    };
    let own = Vec::from_iter(events.iter().filter(|it| it.core == 0));
    let mut halted = Vec::new();
    for (at, pause) in own.iter().enumerate().filter(|(_, it)| it.kind == "pause") {
        let Some(get) = own[at..].iter().find(|it| it.kind == "get") else { break };
        let next = own[at..].iter().find(|it| it.time_ns > pause.time_ns).unwrap_or(get);
        let silent_ns = next.time_ns.min(get.time_ns) - pause.time_ns;
        let halt_ns = silent_ns.min(u64::from(pause.value.unwrap()) * 1000);
        // A busy host costs each core different ticks, so now and then a message really is slower.
        // Even then, all that the counter has counted of the halt is taken off.
        let (least_ns, most_ns) = bounds(get);
        assert!(least_ns <= 5_000_000 || most_ns - least_ns >= halt_ns, "{pause:?} {get:?}");
        halted.push(most_ns);
    }
    let all = Vec::from_iter(own.into_iter().filter(|it| it.kind == "get").map(bounds));
    let limit_ns = all.iter().map(|it| it.0).max()? + 500_000;
    let is_costly = halted.iter().any(|&ns| ns > 5_000_000);
    (is_costly && all.iter().any(|it| it.1 > limit_ns)).then_some(limit_ns)
}

/// Core 0 is halted, while core 1 and the counter run on.
#[test]
fn halts_that_the_counter_counts_are_in_no_latency() {
    // A stall can stop the counter during the halts, or make one message slower than all of them.
    let (recording, limit_ns) = wait_for("halts that leave a latency in doubt", || {
        let mut run =
            ipcscope(&["run", CHIP, "--halt-to-read", "--link=slow", &elf("paused-timer")]);
        let recording = Recording::until(&mut run, |report| pauses(report) >= 10);
        let limit_ns = limit_in_doubt_ns(&recording)?;
        Some((recording, limit_ns))
    });
    let limit = format!("max(latency) < {}us", limit_ns / 1000);
    let rules = [&*limit, "max(latency) < 60s", "max(latency) < 2ms"];
    assert_eq!(recording.verdicts(&rules), ["inconclusive", "pass", "fail"]);
    let times = r#"for e in events("put") { assert(e.time < seconds(3600)) }"#;
    script(times, &[&recording.path], 3);
}
