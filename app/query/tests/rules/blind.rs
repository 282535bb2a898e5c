//! What a trace cannot tell, case by case.

use ipcscope_model::{Absence, Note, RunState};
use ipcscope_sim::Counter;

use crate::world::{Act, Fact, Run, Setup};

const DELIVERED: &str = "after put and channel == ask expect get within 1ms by message";

/// A message each way every 2 ms for `ms`, each taken after 100 µs unless `is_dropped`.
fn steady(ms: u64, is_dropped: impl Fn(u64) -> bool) -> Vec<Fact> {
    let both = |ms: u64| {
        let puts = [Fact::put(1000 * ms + 1, 0, 0), Fact::put(1000 * ms + 501, 1, 0)];
        let got = puts.map(|put| put.got(put.us + 100));
        [Some(puts[0]), Some(got[0]).filter(|_| !is_dropped(ms)), Some(puts[1]), Some(got[1])]
    };
    (2..ms).step_by(2).flat_map(both).flatten().collect()
}

#[test]
fn a_gap_leaves_open_only_what_it_could_change() {
    let marks = (0..1500).map(|it| Fact::mark(100_002 + it / 2 * 2 + it % 2 * 5000, 0, 1));
    let mut facts = Vec::from_iter(steady(4000, |_| false).into_iter().chain(marks));
    facts.sort_by_key(|fact| fact.us);
    Run::new(&facts, &Setup { stall: 90_000..110_000, ..Setup::default() }).assert(&[
        ("never gap", "fail"),
        ("count(gap) < 100", "pass"),
        ("never refuse", "inconclusive: core 0 (core0) lost"),
        ("never refuse and core == 1", "pass"),
        ("never refuse and time > 1s", "pass"),
        ("count(put) >= 3000", "pass"),
        ("count(put) < 9000", "pass"),
        ("count(put) == 3998", "inconclusive"),
        ("median(latency) < 200us", "pass"),
        ("median(latency) < 50us", "fail"),
        ("max(latency) < 200us", "inconclusive"),
        ("mean(latency) < 200us", "inconclusive"),
        ("mean(latency) < 10us", "fail"),
    ]);
}

#[test]
fn a_muted_channel_leaves_the_others_alone() {
    let side = (1..50).map(|it| Fact::put(2000 * it + 300, 2, 0));
    let mut facts = Vec::from_iter(steady(100, |_| false).into_iter().chain(side));
    facts.sort_by_key(|fact| fact.us);
    Run::new(&facts, &Setup { mute: 20_000..u64::MAX, ..Setup::default() }).assert(&[
        ("count(put and channel == side) >= 49", "inconclusive: `side` was muted"),
        ("never channel ~ \"s*\" and len > 4", "inconclusive: `side` was muted"),
        ("never channel == ask and len > 4", "pass"),
        ("never trap or mark", "pass"),
        (DELIVERED, "pass"),
    ]);
}

#[test]
fn an_uncaptured_payload_says_how_to_capture_it() {
    Run::new(&steady(50, |_| false), &Setup { uncaptured: 10_000..11_000, ..Setup::default() })
        .assert(&[
            (
                "never put and payload[0] == 1",
                "inconclusive: 2 events up to 10.5 ms cannot be judged: too little was captured",
            ),
            ("count(put and payload[0] == 1) <= 2", "pass"),
            ("never put and payload[0] == 0", "fail"),
        ]);
}

#[test]
fn what_came_before_an_attach_is_neither_missing_nor_known() {
    let run = |is_dropped: fn(u64) -> bool| {
        Run::new(&steady(1500, is_dropped), &Setup { attach_us: 1_000_000, ..Setup::default() })
    };
    run(|_| false).assert(&[
        ("never refuse", "pass"),
        ("rate(put) > 750/s", "pass"),
        ("rate(put) < 1000/s", "pass"),
        ("before put expect create by channel", "inconclusive: ran before the trace began"),
        ("after put and channel == ask expect get and channel == ask within 1ms", "pass"),
        ("before get and channel == ask expect put and channel == ask within 1ms", "pass"),
    ]);
    let answered = "after put and channel == ask expect get and channel == ask within 1ms";
    run(|ms| ms == 990).assert(&[(answered, "fail: 1 of")]);
}

#[test]
fn a_debuggers_halt_is_never_blamed_on_the_firmware() {
    let asks = (1..=12).map(|it| Fact::put(100_000 + 2000 * it + 1, 0, 0));
    let asks =
        asks.enumerate().map(|(n, it)| if n < 8 { it } else { Fact { act: Act::Refuse, ..it } });
    let facts = Vec::from_iter(steady(50, |_| false).into_iter().chain(asks));
    let rules =
        [DELIVERED, "max(depth) <= 4", "never refuse", "rate(get) > 500/s", "count(get) > 100"];
    let mut run = Run::new(&facts, &Setup::default());
    run.assert(&rules.map(|rule| (rule, "fail")));
    run.during(70_000..u64::MAX).for_each(|round| round.cores[1].run = RunState::Halted);
    run.assert(&rules.map(|rule| (rule, "inconclusive: a debugger halted")));
    run.assert(&[
        ("never halt", "fail"),
        ("never trap", "pass"),
        (&format!("{DELIVERED} until 50ms"), "pass"),
    ]);
}

#[test]
fn separate_clocks_judge_only_what_is_beyond_their_error() {
    let own = |hz, zero_at_ns| Counter { hz, bits: 32, shared: false, zero_at_ns };
    let setup =
        Setup { counters: [own(20_000_000, -7_000_000), own(1_250_000, 0)], ..Setup::default() };
    let within = |time| format!("after put expect get within {time} by message from 200ms");
    Run::new(&steady(600, |_| false), &setup).assert(&[
        (&within("1ms"), "pass"),
        (&within("120us"), "inconclusive: clocks"),
        (DELIVERED, "inconclusive: clocks"),
        ("max(latency) < 1ms from 200ms", "pass"),
        ("max(latency) < 120us from 200ms", "inconclusive: clocks"),
    ]);
    Run::new(&steady(600, |ms| ms >= 590), &setup).assert(&[(&within("1ms"), "fail")]);
}

#[test]
fn a_core_whose_memory_stops_answering_is_not_taken_to_be_quiet() {
    let mut run = Run::new(&steady(300, |_| false), &Setup::default());
    run.assert(&[("never trap", "pass")]);
    run.rounds.last_mut().unwrap().cores[1].notes.push(Note::Absent(Absence::Unreachable));
    run.rounds.last_mut().unwrap().cores[1].tables = None;
    run.assert(&[
        ("never trap", "inconclusive: could not be read"),
        ("never trap until 100ms", "pass"),
    ]);
}

#[test]
fn a_damaged_start_is_not_taken_for_the_time_before_an_attach() {
    let setup = Setup { attach_us: 1_000_000, ..Setup::default() };
    let mut run = Run::new(&steady(1100, |_| false), &setup);
    run.assert(&[("never refuse", "pass"), ("never log from 300ms", "pass")]);
    run.rounds[0].cores.iter_mut().for_each(|core| core.notes.push(Note::Damage {}));
    run.assert(&[
        ("never refuse", "inconclusive: lost"),
        ("never log from 300ms", "inconclusive: damaged"),
    ]);
}
