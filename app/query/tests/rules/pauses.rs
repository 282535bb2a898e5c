//! Halts for reading excuse what they may have caused, and nothing else.

use ipcscope_model::{Note, Pause};

use crate::world::{Fact, Run, Setup};

const HALTED: &str = "inconclusive: halted 1 time to be read";
const DELIVERED: &str = "after put and channel == ask expect get within 1ms by message";

/// A message each way every 2 ms, each taken after 100 µs. From each of `stalls`, in milliseconds,
/// core 1 does nothing for 10 ms. It takes no message after `last_ms`.
fn traffic(stalls: &[u64], last_ms: u64) -> Vec<Fact> {
    let mut facts = Vec::new();
    for ms in (2..300).step_by(2) {
        let stall = stalls.iter().find(|&&from| (from..from + 10).contains(&ms));
        let (ask, reply) = (Fact::put(1000 * ms + 1, 0, 0), Fact::put(1000 * ms + 501, 1, 0));
        let got_us = stall.map_or(ask.us + 100, |from| 1000 * (from + 10) - 100 + ms - from);
        facts.extend((ms <= last_ms + 10).then_some(ask));
        facts.extend((ms <= last_ms).then_some(ask.got(got_us)));
        facts.extend([reply, reply.got(reply.us + 100)].into_iter().filter(|_| stall.is_none()));
    }
    facts.sort_by_key(|fact| fact.us);
    facts
}

/// Core 1 is halted once, after 21 ms.
fn paused(facts: &[Fact], pause: Pause) -> Run {
    let mut run = Run::new(facts, &Setup::default());
    run.during(21_000..28_000).next().unwrap().cores[1].notes.push(Note::Pause(pause));
    run
}

#[test]
fn what_a_halt_may_have_caused_is_not_failed() {
    let facts = traffic(&[22], 300);
    let rules = [
        DELIVERED,
        "max(latency) < 5ms",
        "max(depth) <= 2",
        "never depth > 2",
        "rate(put and channel == reply) > 490/s until 300ms",
        "count(put and channel == reply) >= 147 until 300ms",
        "before get and channel == ask expect put within 1ms by message",
    ];
    Run::new(&facts, &Setup::default()).assert(&rules.map(|rule| (rule, "fail")));
    paused(&facts, Pause(10_000, 10_500)).assert(&rules.map(|rule| (rule, HALTED)));
}

#[test]
fn what_it_cannot_have_changed_is_judged() {
    paused(&traffic(&[22], 300), Pause(10_000, 10_500)).assert(&[
        ("max(latency) < 11ms", "pass"),
        ("p90(latency) < 200us", "pass"),
        ("max(latency) < 50us", "fail"),
        ("max(depth) <= 5", "pass"),
        ("rate(put and channel == reply) > 450/s until 300ms", "pass"),
        ("rate(put and channel == reply) > 550/s until 300ms", "fail"),
        ("count(put and channel == reply) >= 200", "fail"),
        (&format!("{DELIVERED} from 34ms"), "pass"),
        ("count(pause) == 1", "pass"),
    ]);
}

#[test]
fn it_excuses_no_more_than_its_length_and_its_backlog() {
    let rules = [DELIVERED, "max(latency) < 5ms", "max(depth) <= 2"].map(|rule| (rule, "fail"));
    paused(&traffic(&[22, 50], 300), Pause(10_000, 10_500)).assert(&rules);
    paused(&traffic(&[22], 300), Pause(900, 1000)).assert(&rules[..1]);
    // Every deadline that is missed here spans the halt.
    let slack = "after put and channel == ask expect get within 30ms by message";
    paused(&traffic(&[22], 10), Pause(10_000, 10_500)).assert(&[(slack, "fail")]);
}

#[test]
fn a_halt_that_the_counter_did_not_count_costs_nothing() {
    let mut run = Run::new(&traffic(&[], 300), &Setup::default());
    for round in run.during(10_000..290_000).step_by(3) {
        round.cores[1].notes.push(Note::Pause(Pause(10_000, 10_500)));
    }
    run.assert(&[
        ("max(latency) <= 100us", "pass"),
        ("min(latency, channel == ask) >= 100us", "pass"),
        ("rate(put and channel == reply) > 510/s until 290ms", "fail"),
    ]);
}
