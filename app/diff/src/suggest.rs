//! A starting rules file, from one good run.
//!
//! Other healthy runs may be shorter, longer or on a busier host. So each limit is drawn from the
//! worst that this run would have shown had it ended sooner, with headroom on top.

use std::fmt::Write;

use ipcscope_model::{Nanos, counted};
use ipcscope_query::quote;
use ipcscope_verdict::{Outcome, Verdict};

use crate::profile::{Bound, FEWEST, Flow, Key, Slices, Sort};
use crate::{Identity, Profile};

const FEWEST_FOR_P99: u64 = 200;

/// What happens within this time of a reset happens in any run that is worth checking.
const START_UP_NS: u64 = 200_000_000;

/// Rules that one run seems to follow.
#[derive(Debug)]
pub struct Suggestion {
    heading: String,
    lines: Vec<Line>,
}

#[derive(Debug)]
enum Line {
    Heading(String),
    Comment(String),
    Rule { name: String, body: String, seen: String },
}

impl Suggestion {
    /// `file` is the recording's name.
    pub fn new(file: &str, run: &Profile) -> Self {
        let heading = format!(
            "# Suggested from {}: {} of {}.\n\
             # The limits have headroom. Tighten those that matter, and delete those that do not.\n",
            ipcscope_model::printable(file),
            Nanos(run.length_ns()),
            Identity::new(file, run, run).firmware(),
        );
        let mut all = Self { heading, lines: vec![Line::Heading("The whole system".into())] };
        all.rule("no traps", "never trap".into(), "");
        all.rule("nothing diagnosed", "never finding".into(), "");
        all.rule("nothing is refused", "never refuse".into(), "");
        if run.flows.iter().any(|(key, flow)| key.sort != Sort::Channel && flow.totals.sent() > 0) {
            all.rule("every ask is answered", "never abandon or fail".into(), "");
        }
        for (key, flow) in &run.flows {
            if flow.totals.sent() > 0 && !run.is_carrier(flow) && !run.is_nameless(flow) {
                all.add_flow(run, key, flow);
            }
        }
        all
    }

    /// The file. Each rule that did not pass among `outcomes` is a comment that says why.
    pub fn text(&self, outcomes: &[Outcome]) -> String {
        let unmet = outcomes.iter().filter(|outcome| outcome.verdict != Verdict::Pass);
        let unmet = foldhash::HashMap::from_iter(unmet.map(|outcome| (&outcome.rule, outcome)));
        let mut text = self.heading.clone();
        for line in &self.lines {
            _ = match line {
                Line::Heading(heading) => writeln!(text, "\n# {heading}"),
                Line::Comment(comment) => writeln!(text, "# {comment}"),
                Line::Rule { name, body, seen } => {
                    let rule = format!("rule {}: {body}", quote(name));
                    match unmet.get(name) {
                        Some(Outcome { detail, .. }) => {
                            writeln!(
                                text,
                                "# Left out, since this run does not pass it: {detail}\n# {rule}"
                            )
                        }
                        None if seen.is_empty() => writeln!(text, "{rule}"),
                        None => writeln!(text, "{rule}  # was {seen}"),
                    }
                }
            };
        }
        text
    }

    fn rule(&mut self, name: &str, body: String, seen: &str) {
        self.lines.push(Line::Rule { name: name.into(), body, seen: seen.into() });
    }

    fn add_flow(&mut self, run: &Profile, key: &Key, flow: &Flow) {
        let (label, name) = (key.label(), quote(&key.name));
        self.lines
            .push(Line::Heading(format!("{label}: {}", counted(flow.totals.sent(), "message"))));
        let [begins, ends] = match key.sort {
            Sort::Channel => ["put", "get"].map(|kind| format!("{kind} and channel == {name}")),
            Sort::Asks => ["ask", "answer"].map(|kind| format!("{kind} and channel == {name}")),
            Sort::Call => ["ask or send", "answer or done"]
                .map(|kinds| format!("({kinds}) and name == {name}")),
        };
        let firsts =
            flow.writers.iter().filter_map(|writer| Some(writer.first.as_ref()?.event.time_ns));
        let first_ns = firsts.min().map_or(u64::MAX, |ns| ns - run.start_ns());
        // A statistic over no events is inconclusive, so a shorter run must have some.
        let is_early = first_ns <= START_UP_NS.max(run.length_ns() / 16);
        // What came only after an injection may have been its answer.
        let is_used = is_early && run.manifest.from_reset && first_ns < run.first_injection_ns;
        let rate = steady_rate(run, flow).filter(|_| is_early);
        // Rules count only what is seen, so a gap or a mute may leave the rate open.
        if is_used && (rate.is_none() || flow.totals.unseen() > 0) {
            self.rule(&format!("{label} is used"), format!("count({begins}) >= 1"), "");
        }
        match rate {
            Some((least, mean)) => {
                let body = format!("rate({begins}) >= {}/s", round_down(least / 2.0));
                self.rule(
                    &format!("{label} keeps flowing"),
                    body,
                    &crate::compare::per_second(mean),
                );
            }
            None if is_used => {}
            None => return self.comment("Its traffic is too irregular to expect in every run."),
        }
        self.add_latency(run, flow, &label, &ends);
        if run.is_queue(key, flow) {
            let capacity = run.channel(flow).and_then(|channel| channel.capacity());
            let most = flow.depths(run.all(), capacity).quantile(1.0, Bound::Measured);
            let limit = (2 * most).max(most + 3);
            if most > 0 && capacity.is_none_or(|capacity| limit < capacity) {
                let body = format!("max(depth, {begins}) <= {limit}");
                self.rule(&format!("{label} stays short"), body, &most.to_string());
            }
        }
    }

    fn add_latency(&mut self, run: &Profile, flow: &Flow, label: &str, ends: &str) {
        let all = flow.latencies(run.all());
        if all.seen < FEWEST {
            return;
        }
        // The greatest that it would have been, had the run ended sooner.
        let worst = |share: f64| {
            let starts = shorter_runs(run).map(|slices| flow.latencies(slices));
            let bound = if all.missing == 0 { Bound::Most } else { Bound::Measured };
            starts.map(|start| start.quantile(share, bound)).max().unwrap_or(0) as f64
        };
        let mut add = |name: &str, statistic: &str, share: f64, limit: f64| {
            let body = format!("{statistic}(latency, {ends}) < {}", time(limit));
            let seen = Nanos(all.quantile(share, Bound::Measured));
            self.rule(&format!("{label} {name}"), body, &seen.to_string());
        };
        // A median near the edge of a cluster jumps, so its limit clears most of the next one.
        let headroom = if flow.slept > all.seen / 4 { 2.0 } else { 1.5 };
        let cluster = all.quantile(0.7, Bound::Measured) as f64;
        add("is prompt", "median", 0.5, (headroom * worst(0.5)).max(1.2 * cluster));
        if all.seen >= FEWEST_FOR_P99 && flow.waits_through_sleep() {
            self.comment(
                "No p99: some wait while all cores sleep, and a busy host wakes QEMU late.",
            );
        } else if all.seen >= FEWEST_FOR_P99 {
            let tail = all.quantile(0.999, Bound::Measured) as f64;
            add("is rarely late", "p99", 0.99, 1.5 * worst(0.99).max(tail));
        }
    }

    fn comment(&mut self, comment: &str) {
        self.lines.push(Line::Comment(comment.into()));
    }
}

/// The run, cut at each bound from a sixteenth of its length on.
fn shorter_runs(run: &Profile) -> impl Iterator<Item = Slices> {
    let shortest = run.first(run.length_ns() / 16).end;
    (shortest..=run.all().end).map(|end| 0..end)
}

/// The least rate that a shorter or a longer run should have, and this one's, if it has no long pause.
fn steady_rate(run: &Profile, flow: &Flow) -> Option<(f64, f64)> {
    let rate = |slices| {
        let (counts, ns) = flow.totals.over(slices);
        counts.sent as f64 * 1e9 / ns.max(1) as f64
    };
    let later_half = run.first(run.length_ns() / 2).end - 1..run.all().end;
    let least = shorter_runs(run).map(rate).fold(rate(later_half), f64::min);
    let pause_ns = flow.longest_pause_ns.max(run.end().time_ns - flow.last?.0);
    let is_steady = flow.totals.sent() >= FEWEST && pause_ns <= run.length_ns() / 4;
    (is_steady && least > 0.0).then(|| (least, rate(run.all())))
}

/// Round numbers, from 0.001 up.
fn ladder() -> impl Iterator<Item = f64> {
    let steps = [10.0, 12.0, 15.0, 18.0, 20.0, 25.0, 30.0, 35.0, 40.0, 50.0, 60.0, 70.0, 80.0];
    (0..22).flat_map(move |power| steps.map(|step| step * 10_f64.powi(power) / 1e4))
}

fn round_down(value: f64) -> f64 {
    ladder().take_while(|&step| step <= value).last().unwrap_or(0.0)
}

/// The next round time above `ns`, as a rule has it.
fn time(ns: f64) -> String {
    let ns = ladder().find(|&step| step > ns.max(10.0)).unwrap_or(1e18);
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us")];
    let (scale, unit) = units.into_iter().find(|unit| ns >= unit.0).unwrap_or((1.0, "ns"));
    format!("{}{unit}", ns / scale)
}
