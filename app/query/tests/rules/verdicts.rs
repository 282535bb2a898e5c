//! What each form means at its edges, and what it says.

use ipcscope_verdict::Verdict;

use crate::world::{Fact, Run, Setup};

const ANSWERED: &str =
    "after put and channel == ask expect put and channel == reply within 2ms by payload[0]";

/// Asks at 10, 20 and 30 ms, whose replies take these many microseconds.
fn exchanges(delays: [Option<u64>; 3]) -> Vec<Fact> {
    let exchange = |(id, delay): (u8, Option<u64>)| {
        let us = 10_000 * u64::from(id) + 1;
        [Some(Fact::put(us, 0, id)), delay.map(|delay| Fact::put(us + delay, 1, id))]
    };
    (1..).zip(delays).flat_map(exchange).flatten().collect()
}

#[test]
fn a_deadline_is_met_up_to_its_last_tick() {
    let run = |last| Run::new(&exchanges([Some(5), Some(700), last]), &Setup::default());
    run(Some(2000))
        .assert(&[(ANSWERED, "pass: 3 events followed within 2.00 ms, the slowest after 2.00 ms")]);
    run(Some(2001)).assert(&[(
        ANSWERED,
        "fail: 1 of 3 events not followed within 2.00 ms; the first was followed after",
    )]);
    let [outcome] = &run(None).check(&[ANSWERED])[..] else { panic!() };
    assert_eq!((outcome.verdict, outcome.evidence[0].time_ns), (Verdict::Fail, 30_001_000));
    assert_eq!(outcome.quote.as_ref().unwrap().words(), ANSWERED);
}

#[test]
fn a_deadline_that_is_open_at_the_end_is_told_and_not_counted() {
    let (run, patient) = (
        Run::new(&exchanges([Some(5), Some(5), None]), &Setup::default()),
        ANSWERED.replace("2ms", "1s"),
    );
    run.assert(&[
        (&patient, "pass: (not counted: 1 still open at the end)"),
        (&format!("{patient} from 25ms"), "inconclusive: 1 still open at the end"),
        ("after mark expect put within 1ms", "pass: no event calls for another"),
    ]);
    run.cut_at(100_000).assert(&[
        (&patient, "inconclusive: cut short"),
        (&format!("{patient} until 35ms"), "inconclusive: cut short"),
        (&format!("{patient} until 25ms"), "pass"),
        (ANSWERED, "fail"),
    ]);
}

#[test]
fn each_side_may_have_its_own_key() {
    let facts = [
        Fact::put(1001, 0, 7),
        Fact::mark(1100, 1, 7),
        Fact::put(2001, 0, 8),
        Fact::mark(2100, 1, 9),
    ];
    Run::new(&facts, &Setup::default()).assert(&[
        ("after put expect mark within 1ms by payload[0] == value", "fail: 1 of 2"),
        ("after put expect mark by payload[0] = value within 1ms until 2ms", "pass"),
        ("before mark expect put by value == payload[0]", "fail: 1 of 2"),
        ("after put expect mark within 1ms by pool", "inconclusive: 2 without the key"),
    ]);
}

#[test]
fn nothing_passes_for_want_of_events() {
    Run::new(&exchanges([None; 3]), &Setup::default()).assert(&[
        ("max(latency) < 1s", "inconclusive: there is no event"),
        ("mean(len) < 9 from 50ms", "inconclusive: there is no event"),
        ("never get from 1s", "inconclusive: before the window does"),
        ("never get until 1s", "inconclusive: before the window does"),
        ("never put until 1s", "fail"),
        ("count(put) >= 3 until 1s", "pass"),
        ("count(get) >= 1", "fail: no event matches"),
    ]);
    let mut empty = Run::new(&[], &Setup::default());
    empty.rounds.clear();
    empty.assert(&[("never trap", "inconclusive: the trace has no events")]);
}

#[test]
fn a_rate_may_be_written_in_any_unit() {
    let run = Run::new(&exchanges([Some(5); 3]), &Setup::default());
    for limit in [
        "60",
        "60/s",
        "60 / s",
        "60 per second",
        "60Hz",
        "0.06 kHz",
        "6e1/s",
        "3_600/min",
        "6/100ms",
        "3 / 50 ms",
    ] {
        run.assert(&[(
            &format!("rate(put) == {limit} until 100ms"),
            "pass: 60 a second, from 6 events in 100 ms",
        )]);
    }
}

#[test]
fn a_failure_shows_the_events_that_tell_most() {
    let facts = Vec::from_iter(
        (1..).zip([3, 9, 7, 1, 8, 6]).map(|(ms, it)| Fact::mark(1000 * ms + 1, 0, it)),
    );
    let rules = ["max(value) < 5", "min(value) > 5", "count(mark) <= 4", "count(mark) > 6"];
    let outcomes = Run::new(&facts, &Setup::default()).check(&rules);
    let times = outcomes
        .iter()
        .map(|it| Vec::from_iter(it.evidence.iter().map(|it| it.time_ns / 1_000_000)));
    assert_eq!(Vec::from_iter(times), [vec![2, 5, 3], vec![4, 1], vec![5, 6], vec![6]]);
}

#[test]
fn more_keys_than_are_remembered_give_no_false_verdict() {
    let exchange = |number: u64| {
        let put = Fact { len: 1, ..Fact::put(1001 + 40 * number, 0, 0) };
        [put, put.got(put.us + 10)]
    };
    let facts = Vec::from_iter((0..201_000).flat_map(exchange));
    let last_us = facts[facts.len() - 1].us;
    let facts = [facts, vec![Fact::mark(last_us + 5, 0, 1)]].concat();
    Run::new(&facts, &Setup { uncaptured: 0..u64::MAX, ..Setup::default() }).assert(&[
        ("never gap", "pass"),
        ("after put expect get within 1h by message", "pass: 201,000 events"),
        ("before get expect put by message", "pass: 201,000 events"),
        ("before mark expect put by value == message", "inconclusive: remembers only 100,000"),
        ("after put expect mark within 1h", "inconclusive: remembers only 100,000"),
    ]);
}
