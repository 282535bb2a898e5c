//! The `--wrap` shims, on stand-ins for their libraries.

use std::process::Command;
use std::sync::LazyLock;

use ipcscope_c_build::{AN521, CRATE, Counter, Firmware, M33};
use serde_json::json;

use crate::support::{CHIP, Event, Recording, Report, ipcscope, repository, success};

const HERE: &str = "app/cli/tests/end_to_end/shims";

/// What `conversation.c` and `pico.c` send of each kind.
const COUNT: u64 = 20;

struct Library {
    shims: &'static [&'static str],
    includes: &'static [&'static str],
    sources: &'static [&'static str],
}

const RPMSG_LITE: Library = Library {
    shims: &["rpmsg_lite"],
    includes: &["rpmsg_lite"],
    sources: &["rpmsg_lite/virtqueue.c", "rpmsg_lite/rpmsg_lite.c"],
};
const OPENAMP: Library = Library {
    shims: &["openamp"],
    includes: &["openamp"],
    sources: &["openamp/virtqueue.c", "openamp/rpmsg.c", "openamp/rpmsg_virtio.c"],
};
const PICO: Library = Library {
    shims: &["pico_queue", "pico_fifo"],
    includes: &["pico/pico_util/include", "pico/pico_multicore/include"],
    sources: &["pico/pico_util/queue.c", "pico/pico_multicore/multicore.c"],
};

impl Library {
    fn shim_files(&self, extension: &str) -> impl Iterator<Item = String> {
        self.shims.iter().map(move |shim| format!("{CRATE}/shims/ipcscope_{shim}.{extension}"))
    }

    fn without_shim(&self, name: &str, core: u8, program: &[&str]) -> Firmware {
        let stand_in = |path| format!("{HERE}/stand_ins/{path}");
        Firmware::an521(&format!("shims-{name}-{core}"), core)
            .includes([format!("{CRATE}/shims")])
            .includes(self.includes.iter().map(stand_in))
            .sources(self.sources.iter().map(stand_in))
            .sources(program.iter().map(|file| format!("{HERE}/{file}")))
    }

    fn without_options(&self, name: &str, core: u8, program: &[&str]) -> Firmware {
        self.without_shim(name, core, program).sources(self.shim_files("c"))
    }

    fn traced(&self, name: &str, core: u8, program: &[&str]) -> Firmware {
        let options = self.shim_files("wrap").map(|file| format!("-Wl,@{file}"));
        self.without_options(name, core, program).link_flags(options)
    }
}

const OVER_LITE: &[&str] = &["conversation.c", "over_rpmsg_lite.c"];
const OVER_OPENAMP: &[&str] = &["conversation.c", "over_openamp.c"];

static OPENAMP_REMOTE: LazyLock<String> =
    LazyLock::new(|| built(OPENAMP.traced("openamp", 1, OVER_OPENAMP)));

fn built(firmware: Firmware) -> String {
    firmware.build().unwrap().display().to_string()
}

/// Records for as long as one of the scripts runs, which must pass.
fn scripted(script: &str, elfs: &[&str]) -> Recording {
    let (recording, script) = (Recording::unmade(), repository().join(HERE).join(script));
    success(ipcscope(&["script", CHIP, "--record", &recording.path]).arg(script).args(elfs));
    recording
}

/// Sent, received and depth.
fn totals(report: &Report, name: &str) -> (u64, u64, Option<u64>) {
    let channel = report.channel(name);
    (channel.sent, channel.received, channel.depth)
}

fn of<'a>(events: &'a [Event], kind: &'a str, channel: &'a str) -> impl Iterator<Item = &'a Event> {
    events.iter().filter(move |event| event.is(kind, channel))
}

fn words<'a>(events: impl Iterator<Item = &'a Event>) -> Vec<u32> {
    events.flat_map(Event::words).collect()
}

fn squares() -> Vec<u32> {
    (0..COUNT as u32).map(|number| number * number).collect()
}

fn findings(report: &Report) -> Vec<(&str, &str)> {
    report.findings.iter().map(|finding| (&*finding.kind, &*finding.message)).collect()
}

/// What `doctor` says of shims, a line each.
fn diagnosis(elf: &str) -> Vec<String> {
    let (told, _) = success(&mut ipcscope(&["doctor", "--json", CHIP, elf]));
    let told: serde_json::Value = serde_json::from_str(&told).unwrap();
    let checks = told["checks"].as_array().unwrap().iter();
    let lines =
        checks.map(|it| ["level", "message"].map(|key| it[key].as_str().unwrap()).join(" "));
    lines.filter(|line| line.contains("its shim") || line.contains("hooks on")).collect()
}

fn check_conversation(host: &str, remote: &str) {
    let recording = scripted("conversation.rhai", &[host, remote]);
    let (report, events) = (recording.report(), recording.events());

    assert_eq!(totals(&report, "name-service.r2h"), (3, 3, Some(0)));
    assert_eq!(totals(&report, "square.h2r"), (COUNT, COUNT, Some(0)));
    assert_eq!(totals(&report, "sink.h2r"), (COUNT + 3, COUNT, Some(3)));
    assert_eq!(report.channel("sink.h2r").carrier.as_deref(), Some("rpmsg.h2r"));
    assert_eq!(report.channel("rpmsg.h2r").depth, Some(3));

    let answers = Vec::from_iter(of(&events, "get", "square.r2h"));
    assert_eq!(words(answers.iter().copied()), [squares(), vec![7]].concat());
    assert!(answers.iter().all(|get| get.core == 0 && get.latency_ns.is_some()));
    let injected = events.iter().filter(|it| it.kind == "put" && it.injected == Some(true));
    assert_eq!(words(injected), [7, 9]);

    assert_eq!(of(&events, "refuse", "sink.h2r").count(), 1);
    assert!(of(&events, "wait", "rpmsg.h2r").count() > 0);
    let mut pools = report.table("pools", &["name", "allocs", "in_use"]);
    pools.as_array_mut().unwrap().sort_by_key(ToString::to_string);
    let lent =
        [("rpmsg.h2r.held", 1, 1), ("rpmsg.h2r.unsent", 1, 0), ("rpmsg.r2h.unsent", COUNT, 0)];
    assert_eq!(pools, json!(lent));
    let [("unbound-send", dropped)] = findings(&report)[..] else { panic!("{report:?}") };
    assert!(dropped.contains("`40-60.h2r`") && dropped.contains("address 60"), "{dropped}");
}

#[test]
fn an_openamp_host_and_an_rpmsg_lite_remote_show_named_channels() {
    check_conversation(
        &built(OPENAMP.traced("openamp", 0, OVER_OPENAMP)),
        &built(RPMSG_LITE.traced("lite", 1, OVER_LITE)),
    );
}

#[test]
fn an_rpmsg_lite_host_and_an_openamp_remote_show_named_channels() {
    check_conversation(&built(RPMSG_LITE.traced("lite", 0, OVER_LITE)), &OPENAMP_REMOTE);
}

#[test]
fn one_side_alone_shows_payloads_and_claims_no_depth() {
    let host = RPMSG_LITE.without_shim("untraced", 0, OVER_LITE);
    let host = built(host.flags(["-DIPCSCOPE_ENABLED=0"]));
    let mut run = ipcscope(&["run", CHIP, &host, OPENAMP_REMOTE.as_str()]);
    let recording = Recording::until(&mut run, |it| it.has_received("hoard.h2r", 1));
    let (report, events) = (recording.report(), recording.events());
    assert_eq!(words(of(&events, "get", "square.h2r")), Vec::from_iter(0..COUNT as u32));
    assert_eq!(words(of(&events, "put", "square.r2h")), squares());
    for name in ["square.h2r", "square.r2h", "rpmsg.h2r", "rpmsg.r2h"] {
        assert_eq!(report.channel(name).depth, None, "{name}");
    }
    assert!(matches!(findings(&report)[..], [("unbound-send", _)]), "{report:?}");
}

#[test]
fn a_pico_queue_and_the_fifos_pair_their_messages() {
    let recording = scripted("pico.rhai", &[&built(PICO.traced("pico", 0, &["pico.c"]))]);
    let (report, events) = (recording.report(), recording.events());
    assert_eq!(totals(&report, "jobs"), (COUNT + 2, COUNT + 2, Some(0)));
    assert_eq!(report.channel("jobs").writers, [0, 1]);
    assert_eq!(totals(&report, "fifo.0-to-1"), (8, 0, Some(8)));
    assert_eq!(totals(&report, "backlog"), (3, 0, Some(3)));
    let refusals = events.iter().filter(|it| it.kind == "refuse");
    let full = Vec::from_iter(refusals.map(|it| &it.channel.as_ref().unwrap()[..6]));
    assert_eq!(full, ["queue@", "fifo.0"]);
    let popped = words(of(&events, "get", "fifo.1-to-0"));
    assert_eq!(popped, [vec![0, 400], squares(), vec![900, 5]].concat());
    assert!(events.iter().filter(|it| it.kind == "get").all(|get| get.latency_ns.is_some()));
    assert!(of(&events, "wait", "jobs").count() > 0);
    assert_eq!(findings(&report), []);
}

#[test]
fn a_word_that_passes_the_hooks_is_noticed_and_mispairs_no_other() {
    let elf = built(PICO.traced("inline", 0, &["pico.c"]).flags(["-DPAST_THE_HOOKS"]));
    let recording = scripted("pico.rhai", &[&elf]);
    let (report, events) = (recording.report(), recording.events());
    let popped = words(of(&events, "get", "fifo.1-to-0"));
    assert_eq!(popped, [vec![0], squares(), vec![900, 5]].concat());
    assert_eq!(report.channel("fifo.1-to-0").depth, None);
    let [("silent-hooks", told)] = findings(&report)[..] else { panic!("{report:?}") };
    assert!(told.contains("`fifo.1-to-0` have gone past its hooks"), "{told}");
}

/// Checks what both a trace and `doctor` say of a program that only opens its link.
#[track_caller]
fn check_idle(firmware: Firmware, level: &str, said: &str) {
    let (elf, recording) = (built(firmware), Recording::unmade());
    assert_eq!(diagnosis(&elf), [format!("{level} {said}")]);
    success(&mut ipcscope(&["run", CHIP, &elf, "--duration=50ms", "--record", &recording.path]));
    let report = recording.report();
    // A program that never started would have no findings either.
    assert_eq!(Vec::from_iter(report.cores.iter().map(|core| &*core.name)), ["idle"]);
    let told = report.findings.iter().map(|it| (&*it.kind, it.advice().ends_with(said)));
    let warning = (level == "warning").then_some(("silent-hooks", true));
    assert_eq!(Vec::from_iter(told), warning.as_slice(), "{report:?}");
}

const IDLE: &[&str] = &["idle.c"];

#[test]
fn lto_is_named_as_what_silences_the_hooks() {
    check_idle(
        RPMSG_LITE.traced("lto", 0, IDLE).flags(["-flto"]),
        "warning",
        "hooks on RPMsg-Lite never fire, since link-time optimisation has bypassed --wrap; \
         compile virtqueue.c and rpmsg_lite.c with -fno-lto",
    );
}

#[test]
fn cmake_keeps_the_wrapped_files_out_of_lto() {
    let (build, library) = (tempfile::tempdir().unwrap(), M33.library(Counter::Up).unwrap());
    let places = [("IPCSCOPE", CRATE.into()), ("BOARD", AN521.into()), ("LIBRARY", library)];
    let places = places.map(|(name, it)| format!("-D{name}={}", repository().join(it).display()));
    success(Command::new("cmake").arg(repository().join(HERE)).args(places).current_dir(&build));
    success(Command::new("cmake").args(["--build", "."]).current_dir(&build));
    let elf = build.path().join("idle").display().to_string();
    assert_eq!(diagnosis(&elf), ["ok calls into RPMsg-Lite reach its shim"]);
}

#[test]
fn missing_linker_options_are_named() {
    check_idle(
        RPMSG_LITE.without_options("no-options", 0, IDLE),
        "warning",
        "hooks on RPMsg-Lite never fire, since the linker was not given their --wrap options; \
         link with -Wl,@ipcscope_rpmsg_lite.wrap",
    );
}

#[test]
fn one_missing_option_is_named() {
    let file = repository().join(RPMSG_LITE.shim_files("wrap").next().unwrap());
    let options = std::fs::read_to_string(file).unwrap();
    let others = options.lines().filter(|it| *it != "--wrap=virtqueue_add_buffer");
    let firmware = RPMSG_LITE.without_options("one-option", 0, IDLE);
    let told = diagnosis(&built(firmware.link_flags(others.map(|it| format!("-Wl,{it}")))));
    assert!(told[0].contains("link with --wrap=virtqueue_add_buffer,"), "{told:?}");
}

#[test]
fn an_idle_link_is_no_finding() {
    check_idle(RPMSG_LITE.traced("idle", 0, IDLE), "ok", "calls into RPMsg-Lite reach its shim");
}

#[test]
fn a_library_with_no_shim_is_no_finding() {
    check_idle(
        RPMSG_LITE.without_shim("no-shim", 0, IDLE),
        "note",
        "RPMsg-Lite is not traced, since its shim is not linked; \
         compile ipcscope_rpmsg_lite.c and link with -Wl,@ipcscope_rpmsg_lite.wrap",
    );
}
