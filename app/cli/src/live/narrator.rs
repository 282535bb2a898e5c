//! Tells standard error what the terminal interface would show as it happens.

use anyhow::Result;
use ipcscope_model::{Event, Kind};
use ipcscope_trace::{ConsoleLine, State, Voice};

use super::service::{Bench, Service};
use crate::output::tell;

/// How many of each it has told.
#[derive(Default)]
pub struct Narrator {
    findings: usize,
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
        state.findings[self.findings..].iter().for_each(|finding| tell(&finding.message));
        (self.findings, self.lines) = (state.findings.len(), state.console.count());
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

/// With its core's name first, so that it cannot pass for ipcscope's own words.
fn tell_line(state: &State, line: &ConsoleLine) {
    if line.voice != Voice::Input {
        tell(format_args!("[{}] {}", state.cores[line.core].name, line.text));
    }
}
