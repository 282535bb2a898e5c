//! Each part of the runtime. The firmware checks what it receives, and these what the trace says.

use serde_json::json;

use crate::support::{CHIP, Event, Recording, Report, elf, ipcscope};

/// Much of this firmware is held back by its pools and queues, which is only worth a note. It also
/// tries wrong names and types, and answers late, to see what the runtime makes of that.
fn alarms(report: &Report) -> usize {
    let is_tried = |kind: &str| {
        ["unbound-send", "name-clash", "layout-mismatch", "unanswered-ask"].contains(&kind)
    };
    report.findings.iter().filter(|it| it.severity != "note" && !is_tried(&it.kind)).count()
}

/// Runs firmware until it has passed its own checks, or a trap shows that it has not.
fn run(name: &str, options: &[&str], traps: usize) -> Recording {
    let mut run = ipcscope(&["run", CHIP, &elf(name)]);
    let is_over = |report: &Report| report.has_received("passed", 1) || alarms(report) > traps;
    let recording = Recording::until(run.args(options), is_over);
    let report = recording.report();
    assert_eq!(alarms(&report), traps, "{:?}", report.findings);
    recording
}

/// The trace on the counted clock. It must also pass with the cores truly at once.
fn check_with_traps(name: &str, traps: usize) -> (Report, Vec<Event>) {
    run(name, &["--parallel"], traps).events();
    let recording = run(name, &[], traps);
    let report = recording.report();
    assert_eq!(report.lost, 0);
    (report, recording.events())
}

fn check(name: &str) -> (Report, Vec<Event>) {
    check_with_traps(name, 0)
}

fn assert_nothing_leaked(report: &Report) {
    let in_use = report.table("pools", &["in_use"]);
    assert!(in_use.as_array().unwrap().iter().all(|pool| pool[0] == 0), "{in_use}");
}

/// The kind of each event of the message that `put` sends, with the pool that it is about.
fn story(events: &[Event], put: &Event) -> Vec<String> {
    let own = events.iter().filter(|event| event.message == put.message);
    own.map(|event| format!("{} {}", event.kind, event.pool.as_deref().unwrap())).collect()
}

#[test]
fn every_kind_notification_and_mode_delivers_in_order() {
    let (report, events) = check("combinations");
    assert_nothing_leaked(&report);
    for kind in ["queue", "virtual", "dma"] {
        for notification in ["polled", "doorbell", "accumulated"] {
            for mode in ["try", "block", "timeout", "async", "callback"] {
                let name = format!("{kind}.{notification}.{mode}");
                let channel = report.channel(&name);
                assert_eq!(
                    (&*channel.kind, channel.sent, channel.received),
                    (kind, 26, 26),
                    "{name}"
                );
                assert_eq!(channel.writers, [0, 1]);
                assert_eq!(channel.carrier.as_deref(), (kind == "virtual").then_some("bus"));

                let of = |kind| Vec::from_iter(events.iter().filter(|event| event.is(kind, &name)));
                let rings = of("notify").iter().filter(|event| event.core == 1).count();
                let slowest = channel.latency_ns.as_ref().unwrap()["max"];
                match (notification, mode) {
                    ("polled", _) => assert_eq!(rings, 0, "{name}"),
                    // A reader that only its millisecond tick woke would be slower.
                    ("doorbell", _) => {
                        assert!(rings == 22 && slowest < 300_000, "{name}: {slowest}")
                    }
                    (_, "try") => assert_eq!(rings, 0, "{name}"),
                    _ => {
                        // A reader that its tick has woken may take a batch before the writer counts
                        // that. But no full batch may wait for a tick.
                        assert!((4..=5).contains(&rings), "{name}: {rings}");
                        let is_late = |get: &&Event| get.latency_ns >= Some(300_000);
                        assert!(of("get").into_iter().filter(is_late).count() < 4, "{name}");
                        assert_eq!(of("expire").len(), 1, "{name}");
                        assert_eq!(channel.accumulator.as_ref().unwrap()["watermark"], 4);
                        assert!(slowest >= 3_000_000, "{name}: {slowest}");
                    }
                }
            }
        }
    }
    let copied = events.iter().rfind(|event| event.is("put", "dma.polled.block")).unwrap();
    assert_eq!(
        story(&events, copied),
        ["alloc source", "copy small", "put small", "free source", "get small", "free small"]
    );
}

#[test]
fn chains_and_copies_stay_intact_behind_caches() {
    let (report, events) = check("cached");
    assert_nothing_leaked(&report);
    let chain = events.iter().find(|event| event.is("put", "chains")).unwrap();
    assert_eq!(chain.len, Some(5 + 1));
    assert_eq!(
        story(&events, chain)[..8],
        [
            "alloc small",
            "chain parts",
            "clean small",
            "clean parts",
            "put small",
            "get small",
            "invalidate small",
            "invalidate parts"
        ]
    );
}

#[test]
fn bad_use_gives_a_typed_error_and_the_buffer_back() {
    let (report, events) = check("bad-use");
    assert_nothing_leaked(&report);
    for (channel, refusals) in [("queue", 3), ("slow", 1), ("third", 1), ("typed", 3)] {
        assert_eq!(events.iter().filter(|event| event.is("refuse", channel)).count(), refusals);
    }
}

#[test]
fn ports_keep_the_newest_tell_and_take_no_late_answer() {
    let (report, _) = check("ports");
    assert_eq!(report.channel("line").kind, "port");
    assert_eq!(
        report
            .table("ports", &["asks", "answered", "abandoned", "pending", "tells", "overwritten"]),
        json!([[14, 13, 1, 0, 8, 4]])
    );
}

#[test]
fn calls_active_messages_and_names_reach_the_other_core() {
    let (report, events) = check("calls");
    assert_nothing_leaked(&report);
    let calls =
        report.table("calls", &["name", "kind", "calls", "answered", "abandoned", "failed"]);
    for expected in [
        json!(["add", "function", 4, 3, 0, 1]),
        json!(["stall", "function", 2, 1, 1, 0]),
        json!(["reading", "message", 4, 4, 0, 0]),
        json!(["unheard", "message", 1, 0, 0, 1]),
    ] {
        assert!(calls.as_array().unwrap().contains(&expected), "{expected} in {calls}");
    }
    // Only `add` asks for that.
    let captured = events.iter().filter(|event| event.payload.is_some() && event.channel.is_none());
    let mut captured =
        Vec::from_iter(captured.map(|event| (&*event.kind, event.name.as_deref().unwrap())));
    // Two of its calls are under way at once.
    captured.sort();
    assert_eq!(captured, [[("answer", "add"); 3], [("ask", "add"); 3]].concat());
    let refusals = events.iter().filter(|event| event.kind == "refuse");
    let causes = refusals.filter_map(|event| event.name.as_deref().zip(event.cause.as_deref()));
    assert_eq!(
        Vec::from_iter(causes.take(2)),
        [("missing", "that core has no such handler"), ("add", "its handler has other types")]
    );
    for (kind, words) in [("unbound-send", "`missing`"), ("layout-mismatch", "`add`")] {
        let mut findings = report.findings.iter();
        assert!(findings.any(|it| it.kind == kind && it.message.contains(words)), "{report:?}");
    }
    let reading = events.iter().filter(|event| event.name.as_deref() == Some("reading"));
    let steps =
        reading.filter(|event| event.kind != "create").map(|event| (event.core, &*event.kind));
    assert_eq!(
        Vec::from_iter(steps),
        [(0, "send"), (1, "enter"), (1, "exit"), (0, "done")].repeat(4)
    );

    let names = report.table("names", &["core", "name", "owner", "value"]);
    for core in [0, 1] {
        let own = names.as_array().unwrap().iter().filter(|entry| entry[0] == core);
        let mut own =
            Vec::from_iter(own.map(|entry| format!("{} {} {}", entry[1], entry[2], entry[3])));
        own.sort();
        assert_eq!(
            own,
            [r#""both" 0 10"#, r#""both" 1 11"#, r#""dsp.version" 1 7"#, r#""gain" 0 3"#]
        );
    }
}

#[test]
fn tasks_run_in_turn_under_interrupts_and_a_trap_is_heard() {
    let (report, events) = check_with_traps("tasks", 1);
    let starts = events
        .iter()
        .filter(|event| event.kind == "enter")
        .filter_map(|event| event.name.as_deref());
    assert_eq!(
        Vec::from_iter(starts.filter(|name| !["atomic", "doorbell"].contains(name))),
        ["urgent", "second", "first", "sampler", "sampler", "sampler", "urgent", "sample"]
    );
    let writes = events
        .iter()
        .filter(|event| event.kind == "write" && event.name.as_deref() == Some("samples"));
    assert_eq!(
        Vec::from_iter(
            writes.map(|event| (event.value.unwrap(), event.context.as_deref().unwrap()))
        ),
        [(1, "sampler"), (2, "sampler"), (3, "sampler")]
    );
    // They are listed as they are first heard of, which may be from either core's table.
    let mut variables = report.table("variables", &["name", "sharing", "value"]);
    variables.as_array_mut().unwrap().sort_by_key(|variable| variable[0].to_string());
    assert_eq!(
        variables,
        json!([["runs", "local", 1], ["samples", "guarded", 3], ["step", "racy", 11]])
    );

    assert!(report.findings[0].message.contains("`samples` belongs to core 0"));
    let peer = &report.cores[1].rest;
    assert_eq!((&peer["started_by"], &peer["trap_heard_by"]), (&json!(0), &json!([0])));
    assert!(peer["launched_ns"].as_i64().unwrap() < peer["main_ns"].as_i64().unwrap());
}

#[test]
fn what_a_plan_grants_is_kept_and_works() {
    let (report, _) = check("plan");
    assert_eq!(
        report.table("resources", &["resource", "name", "amount"]),
        json!([
            ["queue", "kept", 1],
            ["accumulator", "kept", 1],
            ["semaphore", "ledger", 1],
            ["interrupt", "urgent", 1],
            ["memory", "small", 32],
            ["memory", "ledger", 8]
        ])
    );
}

#[test]
fn over_subscription_is_refused_by_name() {
    let mut run = ipcscope(&["run", CHIP, &elf("over-subscribed")]);
    let report = Recording::until(&mut run, |report| report.findings.len() == 2).report();
    let [refusal, panic] = &report.findings[..] else { panic!("{report:?}") };
    assert!(refusal.kind == "over-subscribed" && refusal.message.contains("`video`"));
    assert!(panic.message.ends_with("`video` needs an interrupt line, and none is left"));
    assert_eq!(
        report.table("resources", &["name", "granted"]),
        json!([["audio", true], ["video", false]])
    );
}

#[test]
fn the_guides_first_program_gets_its_squares() {
    let mut run = ipcscope(&["run", CHIP, &elf("first-program")]);
    let recording = Recording::until(&mut run, |report| report.has_received("squares", 5));
    let gets = recording.events().into_iter().filter(|event| event.is("get", "squares"));
    assert_eq!(Vec::from_iter(gets.take(5).flat_map(|get| get.words())), [0, 1, 4, 9, 16]);
    assert!(recording.report().findings.is_empty());
}

#[test]
fn full_tables_still_serve_the_console_and_show_no_false_leak() {
    let mut run = ipcscope(&["run", CHIP, &elf("cramped")]);
    let report = Recording::until(&mut run, |report| report.findings.len() == 2).report();
    assert!(report.findings.iter().all(|finding| finding.kind == "table-full"));
    assert!(report.findings.iter().any(|it| it.message.contains("more than 24 trace points")));
    assert_eq!(report.rest["console"], json!(["still heard"]));
    assert_eq!(report.table("pools", &["name", "in_use"]), json!([["io", null], ["small", null]]));
    assert!(report.channels.iter().all(|channel| channel.partial));
}

#[test]
fn a_million_messages_leak_nothing() {
    // The slow link loses most events, which keeps the recording small. Totals stay exact.
    let mut run = ipcscope(&["run", CHIP, "--parallel", "--link=slow", &elf("stress")]);
    let is_exact = |report: &Report| {
        let pools = report.table("pools", &["in_use"]);
        report.channels.iter().all(|it| it.depth.is_some()) && !pools.to_string().contains("null")
    };
    let is_over = |report: &Report| report.has_received("passed", 1) && is_exact(report);
    let report = Recording::until(&mut run, |it| alarms(it) != 0 || is_over(it)).report();
    assert_eq!(alarms(&report), 0, "{:?}", report.findings);
    assert_nothing_leaked(&report);
    let kinds = ["queue.", "virtual.", "dma."];
    let traffic =
        report.channels.iter().filter(|it| kinds.iter().any(|kind| it.name.starts_with(kind)));
    let totals = traffic.fold([0, 0], |[sent, got], it| [sent + it.sent, got + it.received]);
    assert_eq!(totals, [1_000_000; 2]);
}
