//! The verdicts on a trace, whole or not, against what really happened.

use std::ops::Range;

use fastrand::Rng;
use ipcscope_query::Rules;
use ipcscope_verdict::{Source, Verdict};

use crate::naive::Rule;
use crate::world::{Fact, Run, Setup, TRAFFIC_US, file, traffic};

const SEEDS: u64 = 6;
const RULES: usize = 150;

/// More than any deadline, or than the events of a block take.
const MARGIN_US: u64 = 70_000;

fn world(seed: u64) -> (Rng, Vec<Fact>, Vec<Rule>) {
    let mut rng = Rng::with_seed(seed);
    let facts = traffic(&mut rng);
    // Such as the latency of a put.
    let makes_sense =
        |rule: &Rule| Rules::parse(&Source::new("", &file(&[rule.to_string()]))).is_ok();
    let rules = std::iter::repeat_with(|| Rule::new(&mut rng, &facts)).filter(makes_sense);
    let rules = rules.take(RULES).collect();
    (rng, facts, rules)
}

fn texts(rules: &[Rule]) -> Vec<String> {
    rules.iter().map(Rule::to_string).collect()
}

#[test]
fn a_whole_trace_gets_the_verdicts_of_a_naive_evaluator() {
    let mut verdicts = [0; 3];
    for seed in 0..2 * SEEDS {
        let (_, facts, rules) = world(seed);
        for (rule, outcome) in
            rules.iter().zip(Run::new(&facts, &Setup::default()).check(&texts(&rules)))
        {
            assert_eq!(
                outcome.verdict,
                rule.verdict(&facts),
                "seed {seed}: {rule}: {}",
                outcome.detail
            );
            verdicts[outcome.verdict as usize] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 10), "{verdicts:?}");
}

/// `spoil` gives a run that lacks something of the stretch, and perhaps of all that follows it.
fn assert_right_whatever_is_missing(
    first_seed: u64,
    spoil: impl Fn(&mut Rng, &[Fact], Range<u64>) -> (Run, Range<u64>),
) {
    let (mut doubted, mut spared) = (0, [0; 2]);
    for seed in first_seed..first_seed + SEEDS {
        let (mut rng, facts, rules) = world(seed);
        let start = rng.u64(100..TRAFFIC_US / 2000) * 1000;
        let stretch = start..start + rng.u64(5..100) * 1000;
        let (run, stretch) = spoil(&mut rng, &facts, stretch);
        let outcomes = run.check(&texts(&rules));
        for (rule, outcome) in rules.iter().zip(&outcomes) {
            let (truth, window) =
                (rule.verdict(&facts), rule.window.clone().unwrap_or(0..u64::MAX));
            let before = window.start..window.end.min(stretch.start - MARGIN_US);
            let after = window.start.max(stretch.end.saturating_add(MARGIN_US))..window.end;
            let mut clear = [before].into_iter().chain(rule.is_local().then_some(after));
            let is_clear = clear.clone().any(|clear| clear == window);
            let fails_in = |part| rule.clone().within(part).verdict(&facts) == Verdict::Fail;
            let is_spared = is_clear || rule.is_broken_by_one() && clear.any(fails_in);
            assert!(
                outcome.verdict == truth || outcome.verdict == Verdict::Inconclusive && !is_spared,
                "seed {seed}, {stretch:?}: {rule} is {truth:?}, but {}",
                outcome.detail
            );
            doubted += usize::from(outcome.verdict != truth);
            spared[usize::from(truth == Verdict::Fail)] += usize::from(is_spared);
        }
        let live =
            run.check_with(&file(&texts(&rules)), |rules, state| rules.catch_up(state).unwrap());
        assert_eq!(live.unwrap(), outcomes, "seed {seed}: a live trace differs");
    }
    assert!(doubted > 10 && spared.iter().all(|&count| count > 10), "{doubted}, {spared:?}");
}

#[test]
fn deleting_a_stretch_of_events_flips_no_verdict_and_spares_the_rest() {
    assert_right_whatever_is_missing(100, |rng, facts, stretch| {
        let (mut run, cores) = (Run::new(facts, &Setup::default()), rng.usize(1..4));
        for core in (0..2).filter(|core| cores >> core & 1 != 0) {
            run.during(stretch.clone()).for_each(|round| round.cores[core].bytes.clear());
            // The gap shows only at the next block, and a drain says when it has one to give.
            let unsaid = run.during(stretch.start..stretch.end + MARGIN_US);
            unsaid.for_each(|round| round.cores[core].behind = true);
        }
        (run, stretch)
    });
}

#[test]
fn nor_does_a_ring_that_overflows() {
    assert_right_whatever_is_missing(200, |_, facts, stretch| {
        let stall = stretch.start..stretch.end + 200_000;
        (Run::new(facts, &Setup { stall: stall.clone(), ..Setup::default() }), stall)
    });
}

#[test]
fn nor_a_channel_that_is_filtered_out() {
    assert_right_whatever_is_missing(300, |_, facts, mute| {
        (Run::new(facts, &Setup { mute: mute.clone(), ..Setup::default() }), mute)
    });
}

#[test]
fn nor_payloads_that_were_not_captured() {
    assert_right_whatever_is_missing(400, |_, facts, uncaptured| {
        (Run::new(facts, &Setup { uncaptured: uncaptured.clone(), ..Setup::default() }), uncaptured)
    });
}

#[test]
fn nor_a_file_that_is_cut_short() {
    assert_right_whatever_is_missing(500, |_, facts, stretch| {
        (Run::new(facts, &Setup::default()).cut_at(stretch.end), stretch.end..u64::MAX)
    });
}

#[test]
fn a_verdict_that_is_settled_never_changes() {
    let (_, facts, rules) = world(600);
    let run = Run::new(&facts, &Setup { stall: 300_000..550_000, ..Setup::default() });
    let (mut settled, mut rounds) = (vec![None; rules.len()], 0);
    let outcomes = run.check_with(&file(&texts(&rules)), |rules, state| {
        rules.catch_up(state).unwrap();
        rounds += 1;
        if rounds % 10 == 0 {
            for (first, now) in settled.iter_mut().zip(rules.standings(state)) {
                *first = first.or(now.is_settled.then_some(now.outcome.verdict));
            }
            assert_eq!(rules.is_violated(), settled.contains(&Some(Verdict::Fail)));
        }
    });
    for ((rule, first), last) in rules.iter().zip(&settled).zip(outcomes.unwrap()) {
        assert!(first.is_none_or(|first| first == last.verdict), "{rule}: {first:?}, {last:?}");
    }
    assert!(settled.iter().flatten().count() > RULES / 3);
}
