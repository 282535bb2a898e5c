//! A diff for people: what changed in full, and the rest folded.

use std::collections::BTreeMap;
use std::fmt::Write;

use ipcscope_model::{Nanos, at_least, counted, grouped, printable};
use ipcscope_verdict::{Suite, Verdict, story};
use serde::Serialize;

use crate::compare::{BY_CHANCE, HALTED, LATE_HOST};
use crate::{Diff, Profile};

/// Unless all are asked for, the most outcomes of one verdict that are told in full.
const MAX_TOLD: usize = 20;
/// The same for the names on one folded line.
const MAX_NAMED: usize = 5;

/// What a recording is of. All its text is safe to print.
#[derive(Debug, Serialize)]
pub struct Identity {
    file: String,
    chip: String,
    probe: String,
    firmware: Vec<Build>,
    labels: BTreeMap<String, String>,
    measured_ns: u64,
    /// How much of that an emulator's host, or halts for reading, may be to blame for.
    late_ns: u64,
    /// How much of it, from its start, is held against the other run.
    compared_ns: u64,
    events: u64,
    lost: u64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unknown_loss: bool,
    #[serde(skip)]
    was_halted: bool,
}

#[derive(Debug, Serialize)]
struct Build {
    name: String,
    build: Option<String>,
}

impl Identity {
    /// `file` is the recording's path, and `other` the run that it is compared with.
    pub fn new(file: &str, run: &Profile, other: &Profile) -> Self {
        let manifest = &run.manifest;
        let firmware = manifest.images.iter().map(|image| Build {
            name: printable(&image.name),
            build: image.build.as_deref().map(printable),
        });
        let labels = manifest.labels.iter().map(|(key, value)| (printable(key), printable(value)));
        Self {
            file: printable(file),
            chip: printable(&manifest.chip),
            probe: printable(&manifest.probe),
            firmware: firmware.collect(),
            labels: labels.collect(),
            measured_ns: run.length_ns(),
            late_ns: run.late_ns(run.all()),
            compared_ns: run.time_ns(run.shared_with(other)),
            events: run.state.events(),
            lost: run.state.lost(),
            unknown_loss: run.state.has_unknown_loss(),
            was_halted: run.state.pauses.any(),
        }
    }

    /// The firmware and its builds, on the chip.
    pub(crate) fn firmware(&self) -> String {
        let images = self.firmware.iter().map(|Build { name, build }| match build {
            Some(build) => format!("{name} (build {build})"),
            None => name.clone(),
        });
        format!("{} on {}", Vec::from_iter(images).join(" + "), self.chip)
    }

    fn write(&self, title: &str, text: &mut String) {
        let [all, compared] = [self.measured_ns, self.compared_ns].map(|ns| Nanos(ns).to_string());
        let time = if compared == all { all } else { format!("the first {compared} of {all}") };
        let events = counted(self.events, "event");
        _ = write!(
            text,
            "{title}  {}: {time} compared, {events}, {} lost",
            self.file,
            at_least(grouped(self.lost), self.unknown_loss)
        );
        if let late @ 1.. = self.late_ns / (self.measured_ns / 100).max(1) {
            let what = if self.was_halted { "halted or late" } else { "timers late" };
            _ = write!(text, ", {what} for {late}% of the run");
        }
        _ = writeln!(text, "\n          {}, through {}", self.firmware(), self.probe);
        if !self.labels.is_empty() {
            let labels = self.labels.iter().map(|(key, value)| format!("{key}={value}"));
            _ = writeln!(text, "          {}", Vec::from_iter(labels).join(", "));
        }
    }
}

impl Diff {
    /// `suite` has this diff's outcomes. If `is_verbose`, nothing is folded.
    pub fn text(&self, [old, new]: &[Identity; 2], suite: &Suite, is_verbose: bool) -> String {
        let mut text = String::new();
        old.write("baseline", &mut text);
        new.write("this run", &mut text);
        let with = |verdict| self.outcomes.iter().filter(move |it| it.verdict == verdict);
        let most = if is_verbose { usize::MAX } else { MAX_TOLD };
        for verdict in [Verdict::Fail, Verdict::Inconclusive] {
            for outcome in with(verdict).take(most) {
                _ = writeln!(text, "\n{}", story(suite, outcome));
            }
            if let more @ 1.. = with(verdict).skip(most).count() {
                _ = writeln!(text, "\n{}: {more} more, which --verbose shows", verdict.name());
            }
        }
        text.push('\n');
        for remark in self.improved.iter().take(most) {
            _ = writeln!(text, "improved      {}: {}", remark.rule, remark.detail);
        }
        let passes = with(Verdict::Pass)
            .filter(|it| self.improved.iter().all(|better| better.rule != it.rule));
        if is_verbose {
            passes.for_each(|it| _ = writeln!(text, "pass          {}: {}", it.rule, it.detail));
        } else {
            let aspects = grouped_by(passes.map(|it| (parts(&it.rule).1, ())));
            let counts = aspects.iter().map(|(aspect, all)| format!("{aspect} ({})", all.len()));
            if !aspects.is_empty() {
                _ = writeln!(text, "pass          {}", Vec::from_iter(counts).join(", "));
            }
        }
        self.write_not_compared(is_verbose, &mut text);
        let [passed, failed, open] =
            [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive].map(|it| with(it).count());
        let (improved, left) = (self.improved.len(), self.not_compared.len());
        _ = writeln!(
            text,
            "\n{passed} passed ({improved} improved), {failed} failed, {open} inconclusive, {left} not compared"
        );
        text
    }

    fn write_not_compared(&self, is_verbose: bool, text: &mut String) {
        let reasons = self.not_compared.iter().map(|it| (it.reason.unwrap_or_default(), it));
        for (reason, remarks) in grouped_by(reasons) {
            _ = writeln!(text, "not compared  {reason}:");
            // These may hide a regression, so their figures are worth a look.
            let is_doubtful = [BY_CHANCE, LATE_HOST, HALTED].contains(&reason);
            if is_verbose || is_doubtful && remarks.len() <= MAX_TOLD {
                remarks.iter().for_each(|it| {
                    _ = writeln!(text, "                {}: {}", it.rule, it.detail)
                });
                continue;
            }
            let by_aspect = remarks.iter().map(|it| (parts(&it.rule).1, parts(&it.rule).0));
            for (aspect, subjects) in grouped_by(by_aspect) {
                let named = subjects[..subjects.len().min(MAX_NAMED)].join(", ");
                _ = match subjects.len().saturating_sub(MAX_NAMED) {
                    0 => writeln!(text, "                {aspect} of {named}"),
                    more => writeln!(text, "                {aspect} of {named} and {more} more"),
                };
            }
        }
    }
}

/// The subject and the aspect in an outcome's name.
fn parts(rule: &str) -> (&str, &str) {
    rule.rsplit_once(": ").unwrap_or((rule, ""))
}

fn grouped_by<'a, T>(items: impl Iterator<Item = (&'a str, T)>) -> BTreeMap<&'a str, Vec<T>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    items.for_each(|(key, item)| groups.entry(key).or_default().push(item));
    groups
}
