//! Counters that stand still while a core runs.

use ipcscope_model::{Absence, RunState};
use serde::{Deserialize, Serialize};

use super::FindingKind::{ClockPaused, ClockStopped};
use super::State;
use super::diagnosis::Wording;

/// The times that a counter stood still. Nothing that spans one has a latency.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Freezes {
    unended: u32,
    latest_end_ns: u64,
}

impl Freezes {
    /// What began before this time may have waited unmeasured.
    pub fn until_ns(&self) -> u64 {
        if self.unended == 0 { self.latest_end_ns } else { u64::MAX }
    }
}

impl State {
    /// This comes ahead of the events that the counter has given one time.
    pub(super) fn begin_freeze(&mut self) {
        self.freezes.unended += 1;
        self.watch_latencies();
    }

    pub(super) fn end_freeze(&mut self, core: usize) {
        self.name_freeze(core);
        self.freezes.unended = self.freezes.unended.saturating_sub(1);
        self.freezes.latest_end_ns = self.now_ns;
        self.watch_latencies();
    }

    /// A counter that stands still would otherwise pass for a target that has stopped.
    pub(super) fn check_clock(&mut self, core: usize) {
        const TOO_MANY_FOR_ONE_TICK: u64 = 1000;
        if self.now_ns != 0 || self.halted_core().is_some() {
            if self.freezes.unended != 0 {
                self.name_freeze(core);
            }
        } else if self.cores[core].events > TOO_MANY_FOR_ONE_TICK && !self.has_found(ClockStopped) {
            let fix = "give its Clock a counter that is running".into();
            let core_label = self.core_label(core);
            let message =
                format!("{core_label} has a counter that does not count, so no time is right");
            self.affirm(ClockStopped.on(core), Wording { fix, ..message.into() });
        }
    }

    fn name_freeze(&mut self, core: usize) {
        if self.has_found(ClockPaused) {
            return;
        }
        let cause = match self.halted_core() {
            Some(halted) => format!("while a debugger halted {}", self.core_label(halted)),
            None => "as some do while a debugger halts any core".into(),
        };
        let message = format!(
            "the counter stood still {cause}, so what ran on meanwhile has one time and no latencies"
        );
        let fix = "keep it counting in debug: on an RP2040 or RP2350 clear the timer's DBGPAUSE, \
                   and on an STM32 its freeze bit in DBGMCU";
        self.affirm(ClockPaused.on(core), Wording { fix: fix.into(), ..message.into() });
    }

    fn halted_core(&self) -> Option<usize> {
        (0..self.cores.len()).find(|&core| {
            self.cores[core].run == RunState::Halted || self.absence(core) == Some(&Absence::Halted)
        })
    }
}
