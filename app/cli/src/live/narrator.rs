//! Tells standard error what the terminal interface would show as it happens.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use ipcscope_model::{Event, Kind};
use ipcscope_trace::{ConsoleLine, Finding, FindingKind, Severity, State, Voice};

use super::service::{Bench, Service};
use crate::output::tell;

/// Of one kind. A report has the rest.
const MAX_TOLD: usize = 5;

/// How many of each it has told.
#[derive(Default)]
pub struct Narrator {
    /// By their places. A note is not told, but may yet grow graver.
    findings: HashSet<usize>,
    /// By kind, how many findings have come.
    kinds: HashMap<FindingKind, usize>,
    lines: u64,
    /// Logged and not yet told. One round can bring more than the state keeps.
    logs: Vec<String>,
}

impl Service for Narrator {
    fn overhear(&mut self, state: &State, event: &Event) {
        if let (Kind::Log(_), Some(line)) = (event.kind, state.console.latest_log()) {
            let writer =
                if line.is_shared { "log" } else { &state.cores[usize::from(event.core)].name };
            self.logs.push(format!("[{writer}] {line}"));
        }
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.logs.drain(..).for_each(tell);
        let scene = bench.scene();
        let state = scene.trace().state();
        state.console.since(self.lines).for_each(|line| tell_line(state, line));
        (0..state.findings.len()).for_each(|place| self.tell_finding(state, place));
        self.lines = state.console.count();
        Ok(())
    }

    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.advance(bench)?;
        let scene = bench.scene();
        let state = scene.trace().state();
        state.console.unfinished().for_each(|line| tell_line(state, &line));
        Ok(())
    }
}

impl Narrator {
    /// Tells an error or a warning once, however often it happens.
    fn tell_finding(&mut self, state: &State, place: usize) {
        let finding = &state.findings[place];
        if finding.severity == Severity::Note || !self.findings.insert(place) {
            return;
        }
        let count = self.kinds.entry(finding.kind).or_default();
        *count += 1;
        if *count <= MAX_TOLD {
            tell_briefly(state, finding, *count == 1);
        } else if *count == MAX_TOLD + 1 {
            tell(format_args!(
                "Further `{}` findings are only in the report.",
                finding.kind.name()
            ));
        }
    }
}

/// Tells the findings after the terminal interface has gone, each consequence under its cause.
pub fn recount(state: &State) {
    let mut narrator = Narrator::default();
    for (place, _) in state.findings_by_cause() {
        narrator.tell_finding(state, place);
    }
}

fn tell_briefly(state: &State, finding: &Finding, with_fix: bool) {
    let Finding { severity, kind, message, fix, cause, .. } = finding;
    let line = format!("{} [{}]: {message}", severity.name(), kind.name());
    match cause {
        Some(cause) => tell(format_args!(
            "    as a result of `{}`, {line}",
            state.findings[*cause].kind.name()
        )),
        None if with_fix && !fix.is_empty() => {
            [line, format!("    fix: {fix}")].iter().for_each(tell)
        }
        None => tell(line),
    }
}

/// With its core's name first, so that it cannot pass for ipcscope's own words.
fn tell_line(state: &State, line: &ConsoleLine) {
    if line.voice != Voice::Input {
        tell(format_args!("[{}] {}", state.cores[line.core].name, line.text));
    }
}
