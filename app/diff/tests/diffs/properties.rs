//! What must hold whatever the seed.

use ipcscope_diff::{Profile, Settings, Suggestion, compare};
use ipcscope_query::Rules;
use ipcscope_verdict::{Source, Verdict};

use crate::traffic::Run;

/// Runs of unequal lengths.
fn runs(seeds: std::ops::Range<u64>, like: Run) -> Vec<Profile> {
    seeds.map(|seed| Run { seed, length_ms: 1200 + seed * 617 % 2500, ..like }.profile()).collect()
}

/// For each pair, the name and the detail of each outcome with that verdict.
fn outcomes(olds: &[Profile], news: &[Profile], verdict: Verdict) -> Vec<Vec<(String, String)>> {
    let pairs = olds.iter().flat_map(|old| news.iter().map(move |new| (old, new)));
    let diffs = pairs.map(|(old, new)| compare(old, new, &Settings::default()).unwrap().outcomes);
    diffs
        .map(|all| {
            all.into_iter()
                .filter(|it| it.verdict == verdict)
                .map(|it| (it.rule, it.detail))
                .collect()
        })
        .collect()
}

#[track_caller]
fn assert_none(olds: &[Profile], news: &[Profile], verdict: Verdict) {
    assert_eq!(outcomes(olds, news, verdict).concat(), []);
}

#[track_caller]
fn assert_each_has(olds: &[Profile], news: &[Profile], verdict: Verdict, rule: &str) {
    for found in outcomes(olds, news, verdict) {
        assert!(found.iter().any(|it| it.0 == rule), "no {rule} in {found:#?}");
    }
}

#[test]
fn healthy_runs_do_not_differ() {
    let mut all = runs(0..12, Run::default());
    all.extend(runs(12..15, Run { has_own_clocks: true, ..Run::default() }));
    assert_none(&all, &all, Verdict::Fail);
    assert_none(&all, &all, Verdict::Inconclusive);
    for rule in ["clockwork: rate", "clockwork: p99 latency", "random: p50 latency"] {
        assert_each_has(&all[..12], &all[..12], Verdict::Pass, rule);
    }
}

#[test]
fn what_came_before_an_attach_is_no_traffic() {
    let late = [500, 4000, 9000]
        .map(|attach_ms| runs(attach_ms..attach_ms + 2, Run { attach_ms, ..Run::default() }));
    let late = Vec::from_iter(late.into_iter().flatten());
    assert_none(&late, &late, Verdict::Fail);
    assert_none(&late, &late, Verdict::Inconclusive);
    assert_each_has(&late, &late, Verdict::Pass, "clockwork: rate");
}

#[test]
fn each_regression_is_caught() {
    let (good, healthy) = (runs(0..5, Run::default()), Run::default());
    for (bad, rules) in [
        (
            Run { slower_percent: 30, ..healthy },
            &["clockwork: p99 latency", "random: p99 latency"][..],
        ),
        (Run { is_halved: true, ..healthy }, &["random: rate"]),
        (Run { stop_ms: Some(0), ..healthy }, &["clockwork: presence"]),
        (Run { stop_ms: Some(1050), ..healthy }, &["clockwork: rate"]),
        (Run { is_reversed: true, ..healthy }, &["clockwork: cores"]),
    ] {
        let bad = runs(5..8, bad);
        rules.iter().for_each(|rule| assert_each_has(&good, &bad, Verdict::Fail, rule));
    }
}

#[test]
fn halts_for_reading_are_not_held_against_the_firmware_and_hide_no_regression() {
    let (good, stalled) = (runs(0..2, Run::default()), Run { has_stalls: true, ..Run::default() });
    assert_each_has(&good, &runs(2..3, stalled), Verdict::Fail, "clockwork: rate");
    let paused = Run { is_paused: true, ..stalled };
    assert_none(&good, &runs(2..4, paused), Verdict::Fail);
    let slower = runs(2..3, Run { slower_percent: 30, ..paused });
    assert_each_has(&good, &slower, Verdict::Fail, "clockwork: p50 latency");
}

#[test]
fn a_few_slow_messages_are_no_pass() {
    let rule = r#"a "b" \ ü*: p99 latency"#;
    for (length_ms, verdict) in [(1600, Verdict::Inconclusive), (2600, Verdict::Fail)] {
        let [good, bad] = [500, 650]
            .map(|us| [Run { length_ms, spike_us: Some(us), ..Run::default() }.profile()]);
        assert_each_has(&good, &bad, verdict, rule);
    }
}

#[test]
fn a_long_tail_seldom_differs_by_chance() {
    let all = runs(0..20, Run { has_long_tail: true, ..Run::default() });
    let [failed, open] = [Verdict::Fail, Verdict::Inconclusive]
        .map(|verdict| outcomes(&all, &all, verdict).iter().filter(|it| !it.is_empty()).count());
    assert!(failed <= 4 && open <= 8, "of 400 pairs, {failed} fail and {open} are inconclusive");
}

#[test]
fn a_rise_after_the_baseline_ends_is_no_pass() {
    let good = Run { length_ms: 500, ..Run::default() };
    let bad = Run { length_ms: 1500, slower_percent: 30, slower_from_ms: 700, ..good };
    let rule = "clockwork: p99 latency";
    assert_each_has(&[good.profile()], &[bad.profile()], Verdict::Inconclusive, rule);
}

#[test]
fn a_gap_gives_no_pass_and_no_false_failure() {
    let stormy = Run { has_storms: true, ..Run::default() };
    let all = runs(0..6, stormy);
    assert_none(&all, &all, Verdict::Fail);
    assert_each_has(&all, &all, Verdict::Inconclusive, "clockwork: p99 latency");
    assert_each_has(&all, &all, Verdict::Pass, "clockwork: rate");
    assert_each_has(
        &all,
        &runs(6..8, Run { is_halved: true, ..stormy }),
        Verdict::Fail,
        "random: rate",
    );
}

#[test]
fn any_name_is_quoted_in_a_suggestion() {
    let text = Suggestion::new("a\nb.mcap", &runs(0..1, Run::default())[0]).text(&[]);
    assert!(text.contains(r#"rate(put and channel == "a \"b\" \\ ü*") >= "#), "{text}");
    Rules::parse(&Source::new("", &text)).unwrap();
}
