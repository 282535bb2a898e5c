//! Tells standard error what the terminal interface would show as it happens.

use anyhow::Result;
use ipcscope_trace::{ConsoleLine, State, Voice};

use super::service::{Bench, Service};
use crate::output::tell;

/// How many of each it has told.
#[derive(Default)]
pub struct Narrator {
    findings: usize,
    lines: u64,
}

impl Service for Narrator {
    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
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
