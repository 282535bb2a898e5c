//! What the tables and the ring still tell a host that comes late, and the limits of the tables.

use ipcscope_agent::{Class, Id, Name, Object, Spec};
use ipcscope_model::Kind;
use ipcscope_sim::Counter;
use ipcscope_trace::Activity;

use crate::script::trace;

fn channel(key: u32, name: &str) -> Object<'_> {
    Object::channel(key, Name::Copied(name), 8, 4)
}

#[test]
fn ticks_and_idling_evict_nothing() {
    let (events, state) = trace(Counter::shared(150_000_000), 60_000, 60_200, |now| {
        if now.ms == 0 {
            let tracer = now.boot(0);
            tracer.point(Spec::put(tracer.create(channel(1, "early")))).record(0, 0);
        }
        now.tick(0);
        now.core(0, 1).point(Spec::idle()).during(|| now.core(0, 900));
    });
    assert_eq!(
        events.iter().take(3).map(|event| event.kind).collect::<Vec<_>>(),
        [Kind::Boot, Kind::Create, Kind::Put]
    );
    let first_idle = events.iter().find(|event| event.kind == Kind::Idle).unwrap();
    assert!((60_000..60_100).contains(&(first_idle.time_ns / 1_000_000)), "{first_idle:?}");
    assert_eq!(state.lost(), 0);
    // The minute in which sleep was not recorded does not count as work.
    assert!((0.09..0.11).contains(&state.cores[0].load(state.now_ns).unwrap()));
}

#[test]
fn a_wait_outlives_the_ring_and_needs_no_reply_from_the_core() {
    let (events, state) = trace(Counter::shared(1_000_000), 5000, 5200, |now| match now.ms {
        0 => {
            let tracer = now.boot(0);
            tracer.point(Spec::wait(tracer.create(channel(1, "never")))).begin_wait();
        }
        1..3000 => now.core(0, 0).point(Spec::mark(Id::unnamed(Class::Mark, 0), 1)).record(0, 1),
        _ => {}
    });
    assert!(events.iter().all(|event| event.kind == Kind::Mark(1)));
    let Activity::Waiting(subject, since_ns) = state.cores[0].activity() else {
        panic!("{:?}", state.cores[0])
    };
    assert_eq!(state.name(subject), "never");
    assert_eq!((state.now_ns as i64 - since_ns + 500_000) / 1_000_000, 2999);
    assert_eq!(state.cores[1].activity(), Activity::NotStarted);
}

#[test]
fn a_filtered_channel_keeps_exact_totals() {
    let mut id = Id::unnamed(Class::Channel, 0);
    let (events, state) = trace(Counter::shared(1_000_000), 0, 400, |now| {
        if now.ms == 0 {
            id = now.boot(0).create(channel(1, "busy"));
        }
        let tracer = now.core(0, 0);
        if now.ms < 300 {
            tracer.point(Spec::put(id)).record(0, 0);
            tracer.point(Spec::get(id)).record(0, 0);
        }
        if [99, 199, 249].contains(&now.ms) {
            tracer.filter(id, now.ms != 199);
        }
        now.tick(0);
    });
    let busy = &state.channels[0];
    assert_eq!(
        (busy.sent, busy.received, busy.depth_max, busy.partial, state.lost()),
        (300, 300, 1, true, 0)
    );
    assert_eq!(events.iter().filter(|event| event.latency.is_some()).count(), 150);
}

#[test]
fn full_tables_are_named_and_their_events_counted_as_lost() {
    let (_, state) = trace(Counter::shared(1_000_000), 0, 900, |now| {
        if now.ms == 0 {
            now.boot(0);
        }
        if now.ms % 5 == 0 && now.ms < 5 * 130 {
            let tracer = now.core(0, 0);
            tracer
                .point(Spec::put(tracer.create(channel(now.ms as u32, "one of many"))))
                .record(0, 0);
        }
        now.tick(0);
    });
    assert_eq!(state.lost(), 2);
    let messages: Vec<_> = state.findings.iter().map(|finding| &finding.fix).collect();
    assert!(
        matches!(messages[..], [names, points] if names.contains("OBJECTS") && points.contains("POINTS")),
        "{messages:?}"
    );
}

#[test]
fn a_name_from_the_target_stays_text() {
    let (_, state) = trace(Counter::shared(1_000_000), 0, 100, |now| {
        if now.ms == 0 {
            now.boot(0).create(channel(1, "\x1b[2Jbad\n"));
        }
    });
    assert_eq!(state.channels[0].name, r"\u{1b}[2Jbad\n");
}
