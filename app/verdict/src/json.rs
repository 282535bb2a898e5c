//! Results for programs.

use serde::Serialize;

use crate::{Evidence, Suite};

#[derive(Serialize)]
struct Results<'a> {
    verdict: &'static str,
    results: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    rule: &'a str,
    file: Option<&'a str>,
    verdict: &'static str,
    detail: &'a str,
    source: Option<String>,
    events: &'a [Evidence],
    replay: Option<String>,
}

/// One object, with a row for each outcome. Its paths are as given, so whoever writes it escapes them.
pub fn json(suites: &[Suite]) -> impl Serialize {
    let rows = suites.iter().flat_map(|suite| {
        suite.outcomes.iter().map(|outcome| Row {
            rule: &outcome.rule,
            file: suite.file.as_deref(),
            verdict: outcome.verdict.name(),
            detail: &outcome.detail,
            source: outcome.quote.as_ref().map(ToString::to_string),
            events: &outcome.evidence,
            replay: suite.replay(outcome),
        })
    });
    Results { verdict: Suite::verdict_of(suites).name(), results: rows.collect() }
}
