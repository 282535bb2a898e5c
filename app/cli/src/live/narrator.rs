//! Tells standard error what the terminal interface would show as it happens.

use ipcscope_dashboards::Scene;
use ipcscope_trace::{ConsoleLine, State, Voice};

use crate::output::tell;

/// How many of each it has told.
#[derive(Default)]
pub struct Narrator {
    findings: usize,
    lines: u64,
}

impl Narrator {
    pub fn catch_up(&mut self, scene: &mut Scene) {
        scene.notice.take().into_iter().for_each(|notice| tell(notice.text));
        let state = scene.trace().state();
        state.console.since(self.lines).for_each(|line| tell_line(state, line));
        state.findings[self.findings..].iter().for_each(|finding| tell(&finding.message));
        (self.findings, self.lines) = (state.findings.len(), state.console.count());
    }

    pub fn finish(mut self, scene: &mut Scene) {
        self.catch_up(scene);
        let state = scene.trace().state();
        state.console.unfinished().for_each(|line| tell_line(state, &line));
    }
}

/// With its core's name first, so that it cannot pass for ipcscope's own words.
fn tell_line(state: &State, line: &ConsoleLine) {
    if line.voice != Voice::Input {
        tell(format_args!("[{}] {}", state.cores[line.core].name, line.text));
    }
}
