//! What is compared of a run as a whole.

use std::collections::BTreeMap;

use ipcscope_model::{Nanos, counted};
use ipcscope_trace::{Finding, Severity, Subject};
use ipcscope_verdict::Evidence;

use super::TITLES;
use crate::profile::Profile;
use crate::results::{Diff, Judgement};

const SUBJECT: &str = "the run";

pub fn findings(old: &Profile, new: &Profile, diff: &mut Diff) {
    let [before, after] = [old, new].map(sorts_of_finding);
    let mut is_same = true;
    for (sort, finding) in after.iter().filter(|(sort, _)| !before.contains_key(*sort)) {
        let evidence = Evidence::of_finding(&new.state, finding);
        diff.add(
            sort,
            "finding",
            Judgement::Worse("the baseline has none such".into(), Some(evidence)),
        );
        is_same = false;
    }
    for (sort, finding) in before.iter().filter(|(sort, _)| !after.contains_key(*sort)) {
        let said = format!("the baseline's, at {}, is not in this run", Nanos(finding.time_ns));
        let judgement = match finding.time_ns <= old.matched_by(new) {
            true => Judgement::Better(said),
            false => Judgement::NotCompared("the other run ends too soon", said),
        };
        diff.add(sort, "finding", judgement);
    }
    if is_same {
        let said =
            format!("{}, and none is new", counted(new.state.findings.len() as u64, "finding"));
        diff.add(SUBJECT, "findings", Judgement::Same(said));
    }
    let [before, after] = [old, new].map(|run| run.state.stops.exit().map(|(_, status)| status));
    if let Some(status) = after.filter(|&status| status != 0 && before != after) {
        let said = format!("the firmware exited with {status}, and did not in the baseline");
        diff.add(SUBJECT, "exit status", Judgement::Worse(said, None));
    }
}

/// The first error or warning of each sort. Addresses and lines change with every build, so they are no part
/// of a sort.
fn sorts_of_finding(run: &Profile) -> BTreeMap<String, &Finding> {
    let state = &run.state;
    let sort = |finding: &Finding| {
        let what = match (finding.trap(state), finding.channel) {
            (Some(trap), _) => {
                let words = trap.cause.split(' ').map(|word| {
                    if word.contains(|it: char| it.is_ascii_digit()) { "_" } else { word }
                });
                format!(" ({})", Vec::from_iter(words).join(" "))
            }
            (None, _) if finding.subject != Subject::None && finding.channel.is_none() => {
                let name = state.name(finding.subject);
                if name.starts_with("0x") { String::new() } else { format!(" of `{name}`") }
            }
            (None, Some(id)) => format!(" of `{}`", state.channels[id.index()].name),
            (None, None) => String::new(),
        };
        format!("{}{what} on core {}", finding.kind.name(), state.cores[finding.core].id)
    };
    let graver = state.findings.iter().filter(|finding| finding.severity != Severity::Note);
    graver.rev().map(|finding| (sort(finding), finding)).collect()
}

pub fn is_uncounted(old: &Profile, new: &Profile) -> bool {
    old.state.has_uncounted_events() || new.state.has_uncounted_events()
}

/// Keeps a diff from passing if much of either run could not be compared.
pub fn coverage(old: &Profile, new: &Profile, has_measured: bool, diff: &mut Diff) {
    let mut open = |title: &str, said: String| diff.add(title, "coverage", Judgement::Open(said));
    for (title, run) in TITLES.into_iter().zip([old, new]) {
        let end = Nanos(run.end().time_ns);
        if run.halt.is_some() {
            open(title, format!("a debugger halted it at {end}, and nothing later is measured"));
        } else if run.is_truncated {
            open(title, format!("its file is truncated, so all after {end} is missing"));
        } else if run.state.blind_spots.is_damaged() {
            open(title, "its file is damaged, so a part of it is missing".into());
        } else if run.length_ns() == 0 {
            open(
                title,
                format!(
                    "it ends at {end}, so nothing is left to measure; skip less, or record for longer"
                ),
            );
        } else if run.state.has_uncounted_events() {
            open(title, "a core ran out of trace points, so any total may be short".into());
        }
    }
    // Two short runs of firmware that sends little have been compared as far as they can be.
    let is_much_shorter = |one: &Profile, other: &Profile| one.length_ns() < other.length_ns() / 2;
    let has_traffic =
        [old, new].iter().any(|run| run.flows.values().any(|it| it.totals.sent() >= 100));
    if !has_measured && has_traffic && (is_much_shorter(old, new) || is_much_shorter(new, old)) {
        let length = Nanos(old.length_ns().min(new.length_ns()));
        open(
            SUBJECT,
            format!("{length} has too few messages for any rate or latency; record for longer"),
        );
    }
}
