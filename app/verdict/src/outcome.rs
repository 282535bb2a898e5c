//! The result of one check, and of all the checks of one trace.

use ipcscope_model::printable;

use crate::{Evidence, Quote};

/// In this order, the verdict of several is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It holds, whatever the trace lacks.
    Pass,
    /// That depends on something that the trace lacks.
    Inconclusive,
    /// It does not hold, whatever the trace lacks.
    Fail,
}

impl Verdict {
    /// Its name in every form of the results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
        }
    }
}

/// The result of one rule, assertion or comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// What was checked. Safe to print.
    pub rule: String,
    /// How it went.
    pub verdict: Verdict,
    /// What was measured, or why nothing could be, as a clause. Safe to print.
    pub detail: String,
    /// Where the check is written.
    pub quote: Option<Quote>,
    /// The events to blame, the most telling first.
    pub evidence: Vec<Evidence>,
}

impl Outcome {
    /// One with no quote and no evidence.
    pub fn new(rule: &str, verdict: Verdict, detail: &str) -> Self {
        let (rule, detail) = (printable(rule), printable(detail));
        Self { rule, verdict, detail, quote: None, evidence: Vec::new() }
    }
}

/// All that was checked of one trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    /// The recording's path, as the user gave it. `None` for a live trace that was not recorded.
    pub file: Option<String>,
    /// In the order that they were written.
    pub outcomes: Vec<Outcome>,
}

impl Suite {
    /// What it is called. Safe to print.
    pub fn name(&self) -> String {
        printable(self.file.as_deref().unwrap_or("this run"))
    }

    /// The worst verdict in any of `suites`.
    pub fn verdict_of(suites: &[Self]) -> Verdict {
        let outcomes = suites.iter().flat_map(|suite| &suite.outcomes);
        outcomes.map(|outcome| outcome.verdict).max().unwrap_or(Verdict::Inconclusive)
    }

    /// The command that opens the moment of `outcome`'s first evidence. Safe to print.
    pub(crate) fn replay(&self, outcome: &Outcome) -> Option<String> {
        let (file, first) = (self.file.as_ref()?, outcome.evidence.first()?);
        let prefix = if file.starts_with('-') { "./" } else { "" };
        let file = printable(&format!("{prefix}{file}"));
        let at = first.event.map_or(format!("{}ns", first.time_ns), |number| number.to_string());
        Some(format!("ipcscope replay {} --at {at}", shlex::try_quote(&file).ok()?))
    }
}
