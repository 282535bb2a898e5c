//! Faults, asks and calls from the debugger, with what the firmware notes of them as the witness.

use crate::support::{CHIP, Event, Recording, elf, failure, ipcscope};

const KINDS: [&str; 4] = ["queue", "virtual", "dma", "chain"];
const WITH_PORT: [&str; 5] = ["queue", "virtual", "dma", "chain", "port"];

/// Runs `firmware` until `count` events are `awaited`, and for long enough to see what follows.
fn run(
    firmware: &str,
    options: &[String],
    count: usize,
    awaited: fn(&Event) -> bool,
) -> Vec<Event> {
    const AFTERMATH_NS: u64 = 100_000_000;
    let mut run = ipcscope(&["run", CHIP, &elf(firmware)]);
    let (recording, mut running) = Recording::start(run.args(options), |_| true);
    recording.await_growth("the debugger's doings", &mut running, || {
        let lines = ipcscope(&["export", "--format=jsonl", &recording.path]).output().unwrap();
        let events = serde_json::Deserializer::from_slice(&lines.stdout).into_iter::<Event>();
        let events = Vec::from_iter(events.flatten());
        assert!(
            events.iter().all(|event| event.kind != "trap"),
            "{:?}",
            recording.report().findings
        );
        let last = events.iter().filter(|event| awaited(event)).nth(count - 1)?;
        (events.last()?.time_ns > last.time_ns + AFTERMATH_NS).then_some(())
    });
    running.interrupt();
    let (report, events) = (recording.report(), recording.events());
    assert_eq!((report.lost, events.iter().filter(|event| awaited(event)).count()), (0, count));
    for channel in report.channels.iter().filter(|channel| channel.kind != "port") {
        assert!(!channel.partial && channel.depth <= Some(2), "{channel:?}");
    }
    assert_buffers_come_back(&events);
    events
}

/// Runs `witness` with `fault` on each of `names`, which strikes each `times`.
fn strike(names: &[&str], fault: &str, times: usize) -> Vec<Event> {
    let options = Vec::from_iter(names.iter().map(|name| format!("--fault={name}={fault}")));
    run("witness", &options, names.len() * times, |event| event.kind == "fault")
}

/// Every buffer is freed, but those of the last moments.
fn assert_buffers_come_back(events: &[Event]) {
    let mut out = std::collections::HashMap::new();
    for event in events {
        match (&*event.kind, (&event.pool, event.descriptor)) {
            ("alloc" | "copy", buffer) => assert_eq!(out.insert(buffer, event.time_ns), None),
            ("free", buffer) => assert!(out.remove(&buffer).is_some(), "{event:?}"),
            _ => {}
        }
    }
    let end_ns = events.last().unwrap().time_ns;
    assert!(out.values().all(|since_ns| end_ns - since_ns < 10_000_000), "{out:?}");
}

/// What the firmware has written to a variable.
fn noted(events: &[Event], name: &str) -> Vec<u32> {
    let writes = events.iter().filter(|it| it.kind == "write" && it.name.as_deref() == Some(name));
    writes.map(|write| write.value.unwrap()).collect()
}

/// Each step between the numbers that arrived on a channel, unless it is 1.
fn odd_steps(events: &[Event], name: &str) -> Vec<i64> {
    let numbers = noted(events, name).into_iter().map(i64::from);
    let steps = numbers.scan(-1, |last, number| Some(number - std::mem::replace(last, number)));
    steps.filter(|&step| step != 1).collect()
}

/// The events of a channel from its first fault on.
fn from_fault<'a>(events: &'a [Event], name: &'a str) -> impl Iterator<Item = &'a Event> + Clone {
    let later = events.iter().skip_while(move |event| !event.is("fault", name));
    later.filter(move |event| event.channel.as_deref() == Some(name))
}

/// The put that a channel's first fault struck, and its get.
fn struck<'a>(events: &'a [Event], name: &'a str) -> (&'a Event, &'a Event) {
    let mut later = from_fault(events, name);
    let put = later.find(|event| event.kind == "put").unwrap();
    (put, later.find(|event| event.kind == "get" && event.message == put.message).unwrap())
}

#[test]
fn dropped_messages_never_arrive_and_their_sender_sees_success() {
    let events = strike(&WITH_PORT, "drop:3", 3);
    for name in WITH_PORT {
        assert_eq!(odd_steps(&events, name), [4], "{name}");
    }
    assert!(noted(&events, "refused").is_empty());
}

#[test]
fn delayed_messages_arrive_late_and_in_order_while_their_sender_goes_on() {
    // One at a time, since together they would be more than a core holds back.
    for name in KINDS {
        let events = strike(&[name], "delay:20ms:2", 2);
        assert!(odd_steps(&events, name).is_empty(), "{name}");
        let (put, get) = struck(&events, name);
        assert!(get.latency_ns >= Some(20_000_000), "{get:?}");
        let meanwhile = from_fault(&events, name).filter(|event| {
            event.kind == "put" && (put.time_ns..get.time_ns).contains(&event.time_ns)
        });
        assert!(meanwhile.count() > 1, "{name}");
    }
}

#[test]
fn duplicated_messages_arrive_twice() {
    let events = strike(&KINDS, "duplicate:2", 2);
    for name in KINDS {
        assert_eq!(odd_steps(&events, name), [0, 0], "{name}");
    }
}

#[test]
fn a_corrupted_message_changes_between_its_put_and_its_get() {
    let events = strike(&WITH_PORT, "corrupt:3^0x01", 1);
    for name in WITH_PORT {
        const BIT: u32 = 1 << 24;
        assert_eq!(odd_steps(&events, name), [1 + i64::from(BIT), 1 - i64::from(BIT)], "{name}");
        let (put, get) = struck(&events, name);
        assert_eq!(put.words()[0] ^ get.words()[0], BIT, "{name}");
        assert!(noted(&events, name).contains(&get.words()[0]));
    }
}

#[test]
fn a_typed_reader_is_never_given_a_corrupted_message_that_is_no_value() {
    let events = strike(&["flag"], "corrupt:0^0x02:2", 2);
    assert!(noted(&events, "flag").iter().all(|&byte| byte == 1));
    assert_eq!(events.iter().filter(|event| event.is("refuse", "flag")).count(), 2);
}

#[test]
fn a_starved_pool_fails_its_allocs() {
    let events = strike(&["tails"], "starve:3", 3);
    let refused = noted(&events, "refused");
    assert_eq!(refused, Vec::from_iter((refused[0]..).take(3)));
    assert_eq!(odd_steps(&events, "chain"), [4]);
}

#[test]
fn a_swallowed_notification_leaves_its_reader_asleep() {
    let events =
        run("unrung", &["--fault=bell=swallow:2".into()], 2, |event| event.kind == "fault");
    assert_eq!(Vec::from_iter(noted(&events, "waiting").into_iter().filter(|&n| n != 1)), [3]);
    assert!(events.iter().all(|event| event.payload.is_none()), "nobody asked for a capture");
}

/// The injected events of asks and calls, with their words.
fn injected(events: &[Event]) -> Vec<(&str, Vec<u32>)> {
    let own = events.iter().filter(|event| is_injected_call(event));
    own.map(|event| (&*event.kind, event.words())).collect()
}

fn is_injected_call(event: &Event) -> bool {
    event.injected == Some(true) && !["put", "get"].contains(&&*event.kind)
}

#[test]
fn injected_asks_and_tells_pass_among_the_firmwares_own() {
    let options = ["--inject=sums=tell:[7, 0, 0]", "--inject=sums=times:20 ask:[100, 20, 3]"];
    let events = run("asked", &options.map(Into::into), 40, is_injected_call);
    let exchange = [("ask", vec![100, 20, 3]), ("answer", vec![123, 0, 0])];
    assert!(injected(&events).chunks(2).all(|pair| pair == exchange), "{:?}", injected(&events));
    assert_eq!(noted(&events, "told"), [7]);
    // The firmware checks the answers to its own, and would have trapped.
    let later = events.iter().skip_while(|event| !is_injected_call(event));
    assert!(later.filter(|it| it.is("answer", "sums") && !is_injected_call(it)).count() > 5);
}

#[test]
fn what_no_core_calls_can_be_called_and_gives_its_whole_answer() {
    let options = ["--inject=count_from=5", "--inject=note=9"];
    let events = run("asked", &options.map(Into::into), 4, is_injected_call);
    assert_eq!(
        injected(&events),
        [("ask", vec![5]), ("answer", (5..15).collect()), ("send", vec![9]), ("done", vec![])]
    );
    assert_eq!(noted(&events, "noted"), [9]);
    let entries =
        events.iter().filter(|it| it.kind == "create" && it.name.as_deref() == Some("not"));
    assert_eq!(entries.count(), 1, "a handler takes one of the agent's objects");
}

#[test]
fn what_cannot_be_asked_or_is_not_answered_is_an_error() {
    let asked = elf("asked");
    let run = |message: &str| ipcscope(&["run", CHIP, &asked, "--inject", message]);
    failure(&mut run("sums=ask:[0, 0, 0]"), &["`sums`", "no answer"]);
    failure(&mut run("stall=1500"), &["`stall`", "no answer came within a second"]);
    failure(&mut run("not=hex:02"), &["`not`", "not valid"]);
    failure(&mut run(&format!("wide=hex:{}", "00".repeat(200))), &["raise COMMANDS"]);
}
