//! Why messages were slow, against firmware whose every microsecond is known.

use std::ops::Range;

use ipcscope_agent::{ChannelKind, Class, Id, Name, Object, Property, Spec, Tracer};
use ipcscope_model::{Event, Kind, MessageId, RunState};
use ipcscope_sim::Counter;
use ipcscope_trace::{Decoder, Explanation, Lineage, Relation, State, Trace};

use crate::ms;
use crate::script::{Now, board, trace};

/// What a core does at one time. The names are those of [`objects`].
#[derive(Clone, Copy)]
enum Act {
    Put(&'static str),
    Get(&'static str),
    Notify(&'static str),
    Expire(&'static str),
    Wait(&'static str),
    Resume(&'static str),
    Enter(&'static str),
    Exit(&'static str),
    Post(&'static str),
    Sleep,
    Wake,
    /// A copy into the reader's pool, and its put.
    Copy,
    PutCopy,
    Mute(&'static str),
    /// More events than the ring holds.
    Flood,
}
use Act::*;

/// The microsecond, the core and what it does.
type Step = (u64, usize, Act);

fn objects(tracer: Tracer) -> Vec<(&'static str, Id)> {
    let channel = |key, name| Object::channel(key, Name::Copied(name), 64, 4);
    let named = |class, key, name| Object::named(class, key, Name::Copied(name));
    let all = [
        ("a", channel(1, "a")),
        ("b", channel(2, "b")),
        ("c", channel(3, "c")),
        ("batch", channel(4, "batch")),
        ("dma", channel(5, "dma").of_kind(ChannelKind::Dma)),
        ("pool", Object::pool(1, Name::Copied("pool"), 8, 4)),
        ("radio", named(Class::Interrupt, 1, "radio")),
        ("worker", named(Class::Task, 1, "worker")),
        ("other", named(Class::Task, 2, "other")),
        ("on_a", named(Class::Handler, 1, "on_a")),
        ("atomic", named(Class::Section, 1, "atomic")),
    ];
    let ids = Vec::from(all.map(|(name, object)| (name, tracer.create(object))));
    tracer.describe(ids[3].1, Property::Accumulator { watermark: 2, timeout_us: 500 });
    ids
}

/// Both cores are awake from the start, and `steps` begin at 100 ms.
fn firmware(steps: &[Step]) -> impl FnMut(&mut Now<'_>) {
    let mut ids = Vec::new();
    move |now| {
        if now.ms == 0 {
            ids = objects(now.boot(0));
            now.boot(1);
            for core in 0..2 {
                [1, 0].iter().for_each(|&a| now.core(core, 0).point(Spec::idle()).record(a, 0));
            }
        }
        (0..2).for_each(|core| now.tick(core));
        let id = |name| ids.iter().find(|it| it.0 == name).unwrap().1;
        for &(us, core, act) in steps.iter().filter(|step| 100 + step.0 / 1000 == now.ms) {
            let (tracer, pool) = (now.core(core, us % 1000), (id("pool"), 8));
            let record = |spec, a| tracer.point(spec).record(a, 0);
            match act {
                Put(name) => record(Spec::put(id(name)), 0),
                Get(name) => record(Spec::get(id(name)), 0),
                Notify(name) => record(Spec::notify(id(name)), 0),
                Expire(name) => record(Spec::expire(id(name)), 0),
                Wait(name) => tracer.point(Spec::wait(id(name))).begin_wait(),
                Resume(name) => tracer.point(Spec::wait(id(name))).end_wait(),
                Enter(name) => record(Spec::run(id(name)), 1),
                Exit(name) => record(Spec::run(id(name)), 0),
                Post(name) => record(Spec::post(id(name)), 0),
                Sleep => record(Spec::idle(), 1),
                Wake => record(Spec::idle(), 0),
                Copy => record(Spec::copy(pool, pool), 1),
                PutCopy => record(Spec::put(id("dma")).descriptors(pool.0, 8), 1),
                Mute(name) => tracer.filter(id(name), true),
                Flood => (0..5000).for_each(|_| record(Spec::notify(id("c")), 0)),
            }
        }
    }
}

fn run(steps: &[Step]) -> (Vec<Event>, State) {
    trace(Counter::shared(1_000_000), 0, 400, firmware(steps))
}

/// Every message's, in the order of their gets, as of the end of the trace.
fn explain_all(counters: [Counter; 2], steps: &[Step]) -> (Vec<Explanation>, State) {
    explain_with_halt(counters, steps, 0..0)
}

/// A debugger holds core 1 for `halt_ms`.
fn explain_with_halt(
    counters: [Counter; 2],
    steps: &[Step],
    halt_ms: Range<u64>,
) -> (Vec<Explanation>, State) {
    let mut board = board(counters, firmware(steps));
    let mut host = ipcscope_sim::Host::attach(&board);
    host.drain_until(&mut board, ms(400 + steps[steps.len() - 1].0 / 1000));
    host.detach(&mut board);
    let (mut trace, mut decoder) = (Trace::new(&host.manifest), Decoder::new(&host.manifest));
    let mut journeys = Vec::new();
    for mut round in host.rounds {
        if (ms(halt_ms.start)..ms(halt_ms.end)).contains(&round.host_time) {
            round.cores[1].run = RunState::Halted;
        }
        trace.push(decoder.decode(round), |state, event| journeys.extend(state.journey(event)));
    }
    let all = Vec::from_iter(journeys.iter().map(|journey| trace.state().explain(journey)));
    for Explanation { journey, parts } in &all {
        assert_eq!(parts.iter().map(|part| part.ns).sum::<u64>(), journey.total_ns());
        assert_eq!(journey.latency.is_some(), halt_ms.is_empty());
    }
    (all, trace.state().clone())
}

/// Each part's microseconds and words.
fn words(state: &State, Explanation { journey, parts }: &Explanation) -> String {
    let parts =
        parts.iter().map(|it| format!("{} {}", it.ns / 1000, it.reason.words(state, journey)));
    Vec::from_iter(parts).join("; ")
}

fn why(steps: &[Step]) -> Vec<String> {
    let (all, state) = explain_all(Counter::shared(1_000_000), steps);
    all.iter().map(|explanation| words(&state, explanation)).collect()
}

#[test]
fn an_interrupt_is_named_and_untraced_code_is_not_taken_for_notification() {
    #[rustfmt::skip]
    let steps = [
        (0, 1, Wait("a")), (1, 1, Sleep), (10, 0, Put("a")), (11, 0, Notify("a")), (15, 1, Wake),
        (15, 1, Enter("radio")), (715, 1, Exit("radio")), (745, 1, Resume("a")), (747, 1, Get("a")),
    ];
    let expected =
        "700 reader busy in interrupt `radio`; 30 unexplained: untraced code; 7 notification";
    assert_eq!(why(&steps), [expected]);
}

#[test]
fn a_message_waits_behind_others_only_once_the_reader_is_at_them() {
    #[rustfmt::skip]
    let steps = [
        (0, 0, Put("a")), (1, 0, Put("a")), (2, 0, Put("a")),
        (102, 1, Get("a")), (152, 1, Get("a")), (160, 1, Enter("atomic")), (180, 1, Exit("atomic")),
        (202, 1, Get("a")),
    ];
    let expected = "100 reader busy outside any traced task or interrupt; \
        80 waiting behind 2 other messages; 20 reader busy in an atomic section";
    assert_eq!(why(&steps)[2], expected);
}

#[test]
fn a_callback_s_earlier_runs_are_the_queue_and_another_task_is_not() {
    #[rustfmt::skip]
    let steps = [
        (0, 1, Enter("other")), (0, 0, Put("a")), (1, 0, Put("a")), (41, 1, Exit("other")),
        (41, 1, Enter("worker")), (41, 1, Get("a")), (42, 1, Enter("on_a")), (140, 1, Exit("on_a")),
        (141, 1, Get("a")),
    ];
    assert_eq!(
        why(&steps)[1],
        "100 waiting behind 1 other message; 40 reader busy in task `other`"
    );
}

#[test]
fn an_accumulator_holds_a_message_for_its_watermark_or_its_timer() {
    #[rustfmt::skip]
    let steps = [
        (0, 1, Wait("batch")), (0, 1, Sleep), (10, 0, Put("batch")), (310, 0, Put("batch")),
        (311, 0, Notify("batch")), (315, 1, Wake), (315, 1, Resume("batch")),
        (316, 1, Get("batch")), (326, 1, Get("batch")), (327, 1, Wait("batch")), (327, 1, Sleep),
        (400, 0, Put("batch")), (900, 1, Wake), (900, 1, Expire("batch")),
        (900, 1, Resume("batch")), (902, 1, Get("batch")),
    ];
    let expected = [
        "300 waiting for the accumulator's watermark; 6 notification",
        "10 waiting behind 1 other message; 6 notification",
        "500 waiting for the accumulator's timer; 2 notification",
    ];
    assert_eq!(why(&steps), expected);
}

#[test]
fn a_polled_reader_spins_or_sleeps_and_a_missing_signal_shows() {
    #[rustfmt::skip]
    let steps = [
        (0, 1, Wait("a")), (10, 0, Put("a")), (30, 1, Resume("a")), (30, 1, Get("a")),
        (40, 1, Sleep), (50, 0, Put("a")), (250, 1, Wake), (250, 1, Get("a")),
        (260, 1, Wait("b")), (260, 1, Sleep), (300, 0, Put("b")), (700, 0, Put("b")),
        (701, 0, Notify("b")), (703, 1, Wake), (703, 1, Resume("b")), (703, 1, Get("b")),
    ];
    let unnotified = "400 reader asleep, not yet notified; 3 notification";
    assert_eq!(why(&steps), ["20 reader polling", "200 reader asleep", unnotified]);
}

#[test]
fn sleep_between_an_interrupt_and_the_task_that_it_wakes_is_notification() {
    #[rustfmt::skip]
    let steps = [
        (0, 1, Wait("a")), (0, 1, Sleep), (10, 0, Put("a")), (11, 0, Notify("a")),
        (13, 1, Enter("radio")), (14, 1, Exit("radio")), (20, 1, Wake), (20, 1, Enter("worker")),
        (22, 1, Resume("a")), (23, 1, Get("a")),
    ];
    assert_eq!(why(&steps), ["12 notification; 1 reader busy in interrupt `radio`"]);
}

#[test]
fn a_copy_is_a_part_though_it_comes_before_the_put() {
    let steps = [(0, 0, Copy), (70, 0, PutCopy), (75, 1, Get("dma"))];
    let (all, state) = explain_all(Counter::shared(1_000_000), &steps);
    assert!(words(&state, &all[0]).starts_with("70 copying, before its put; 5 reader busy"));
    assert_eq!((all[0].journey.latency_ns(), all[0].journey.total_ns()), (5000, 75_000));
}

#[test]
fn time_in_a_halt_is_not_the_readers() {
    let steps = [(0, 0, Put("a")), (0, 1, Enter("other")), (500_000, 1, Get("a"))];
    let (all, state) = explain_with_halt(Counter::shared(1_000_000), &steps, 150..550);
    let halt = all[0].parts[0];
    assert!(halt.reason.name(&state) == "halt" && halt.ns >= 300_000_000, "{:?}", all[0]);
    assert!(all[0].remarks().any(|it| it.contains("no statistic counts it")));
}

#[test]
fn nor_is_time_in_which_an_interrupt_was_muted() {
    #[rustfmt::skip]
    let steps = [
        (0, 1, Enter("radio")), (5, 1, Exit("radio")), (10, 1, Mute("radio")), (2000, 0, Put("a")),
        (2001, 1, Enter("radio")), (2600, 1, Exit("radio")), (2700, 1, Get("a")),
    ];
    assert_eq!(why(&steps), ["700 unexplained: events were muted"]);
}

#[test]
fn time_in_a_gap_is_blamed_on_nothing() {
    #[rustfmt::skip]
    let steps = [
        (0, 0, Put("a")), (0, 1, Enter("other")), (500, 1, Flood), (600, 1, Exit("other")),
        (200_000, 1, Get("a")),
    ];
    let (all, state) = explain_all(Counter::shared(1_000_000), &steps);
    let time = |name| {
        let parts = all[0].parts.iter().filter(|part| part.reason.name(&state) == name);
        parts.map(|part| part.ns).sum::<u64>()
    };
    assert!(state.lost() > 0 && time("gap") >= 100_000, "{}", words(&state, &all[0]));
    assert_eq!(time("task"), 500_000);
}

#[test]
fn separate_clocks_still_add_up_and_state_their_doubt() {
    let own = |zero_at_ns| Counter { hz: 1_000_000, bits: 32, shared: false, zero_at_ns };
    let trip = |start: u64| {
        let acts = [(0, Put("a")), (1, Get("a")), (1, Put("b")), (0, Get("b"))];
        (0..).zip(acts).map(move |(index, (core, act))| (start + 20 * index, core, act))
    };
    let steps = Vec::from_iter((0..50).flat_map(|index| trip(index * 2000)));
    let (all, _) = explain_all([own(0), own(-3_000_000)], &steps);
    assert_eq!(all.len(), 100);
    assert!(all.iter().all(|it| it.remarks().any(|remark| remark.contains("may be off by"))));
}

#[test]
fn the_slowest_outlast_the_trail() {
    let mut steps = Vec::new();
    for (start, took) in [(0, 30), (1000, 90), (2000, 10), (3000, 60)] {
        steps.extend([(start, 0, Put("a")), (start, 1, Enter("radio"))]);
        steps.extend([(start + took, 1, Exit("radio")), (start + took, 1, Get("a"))]);
    }
    steps.extend((0..26_000).map(|step| (5000 + step * 100, 1, [Sleep, Wake][step as usize % 2])));
    let (all, state) = explain_all(Counter::shared(1_000_000), &steps);
    assert_eq!(words(&state, &all[1]), "90 unexplained: too long before the get");
    let slowest = state.slowest(all[0].journey.channel).map(|it| words(&state, &it));
    let expected = [90, 60, 30].map(|us| format!("{us} reader busy in interrupt `radio`"));
    assert_eq!(Vec::from_iter(slowest), expected);
}

/// The messages related to the `nth` that was put, by the same count from 0.
fn relatives(steps: &[Step], nth: usize) -> Vec<(Relation, usize)> {
    let (events, state) = run(steps);
    let puts = events.iter().filter(|event| event.kind == Kind::Put);
    let puts: Vec<MessageId> = puts.map(|event| event.message.unwrap()).collect();
    let mut lineage = Lineage::of(puts[nth]);
    events.iter().for_each(|event| lineage.observe(&state, event));
    let count = |message| puts.iter().position(|&put| put == message).unwrap();
    lineage.hops().into_iter().map(|(relation, hop)| (relation, count(hop.message))).collect()
}

#[test]
fn effects_cross_cores_and_outlast_preemption_but_not_the_handler() {
    use Relation::{Cause, Effect, Itself};
    #[rustfmt::skip]
    let steps = [
        (0, 0, Put("a")), (1, 1, Enter("worker")), (2, 1, Get("a")),
        (3, 1, Enter("radio")), (4, 1, Put("c")), (5, 1, Exit("radio")),
        (6, 1, Exit("worker")), (7, 1, Post("worker")), (8, 1, Enter("other")),
        (9, 1, Put("c")), (10, 1, Exit("other")), (11, 1, Enter("worker")),
        (12, 1, Put("b")), (13, 1, Exit("worker")),
        (14, 1, Enter("worker")), (15, 1, Put("c")), (16, 1, Exit("worker")),
        (20, 0, Get("b")), (21, 0, Put("a")), (22, 0, Sleep), (23, 0, Wake), (24, 0, Put("a")),
    ];
    assert_eq!(relatives(&steps, 0), [(Itself, 0), (Effect(1), 3), (Effect(2), 5)]);
    assert_eq!(relatives(&steps, 5), [(Cause, 0), (Cause, 3), (Itself, 5)]);
}

#[test]
fn no_cause_is_found_across_a_gap() {
    let steps = [(0, 0, Put("a")), (1, 1, Get("a")), (2, 1, Flood), (200_000, 1, Put("b"))];
    assert_eq!(relatives(&steps, 1), [(Relation::Itself, 1)]);
}
