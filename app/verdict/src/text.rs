//! Results for people.

use std::fmt::Write;

use crate::{Outcome, Suite, Verdict};

/// A line for each outcome, then the whole story of each that did not pass, then the totals.
pub fn text(suites: &[Suite]) -> String {
    let mut text = String::new();
    for suite in suites {
        _ = writeln!(text, "{}", suite.name());
        let width = suite.outcomes.iter().map(|it| it.verdict.name().len()).max().unwrap_or(0);
        for Outcome { rule, verdict, detail, .. } in &suite.outcomes {
            _ = writeln!(text, "  {:width$}  {rule}: {detail}", verdict.name());
        }
        for outcome in suite.outcomes.iter().filter(|it| it.verdict != Verdict::Pass) {
            if outcome.quote.is_some() || !outcome.evidence.is_empty() {
                _ = writeln!(text, "\n{}", story(suite, outcome));
            }
        }
        text.push('\n');
    }
    let outcomes = || suites.iter().flat_map(|suite| &suite.outcomes);
    let [passed, failed, inconclusive] = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive]
        .map(|verdict| outcomes().filter(|outcome| outcome.verdict == verdict).count());
    _ = writeln!(text, "{passed} passed, {failed} failed, {inconclusive} inconclusive");
    text
}

/// What was checked, what was measured, the events to blame, and how to see them.
pub fn story(suite: &Suite, outcome: &Outcome) -> String {
    let label = outcome.verdict.name();
    let mut notes = vec![("found", outcome.detail.clone())];
    notes.extend(outcome.evidence.iter().map(|evidence| ("see", evidence.to_string())));
    notes.extend(suite.replay(outcome).map(|command| ("open", command)));
    match &outcome.quote {
        Some(quote) => quote.drawn(label, &outcome.rule, &notes),
        None => {
            let notes = notes.iter().map(|(label, note)| format!("\n  = {label}: {note}"));
            format!("{label}: {}{}", outcome.rule, String::from_iter(notes))
        }
    }
}
