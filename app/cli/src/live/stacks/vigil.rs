//! Notices a core that sits in a fault handler which has not told the agent.

use std::time::Duration;

use ipcscope_model::stack::Stuck;
use ipcscope_model::{Drained, Memory, RunState, Target};

use super::fault_status;
use crate::live::probe::Probe;

const ICSR: u32 = 0xe000_ed04;
const VECTACTIVE: u32 = 0x1ff;

/// Longer than two of the agent's heartbeats, so a core that runs is left alone.
const SILENCE: Duration = Duration::from_millis(150);
/// Longer than a handler takes that returns, or that calls the agent.
const SECOND_LOOK: Duration = Duration::from_millis(100);
const NEXT_LOOK: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Vigil {
    /// Its number on the chip, once it has started.
    core: Option<usize>,
    /// The boot whose trap is known.
    told: Option<u32>,
    boot: u32,
    due: Duration,
    /// The handler that it was in at the last look.
    suspect: Option<u32>,
}

impl Vigil {
    /// Takes in the core's part of the round that began at `host_time`.
    pub fn keep(
        &mut self,
        probe: &mut Probe,
        host_time: Duration,
        drained: &Drained,
    ) -> Option<Stuck> {
        if let Some(tables) = &drained.tables {
            self.boot = tables.status.boot;
            if tables.trap.is_some_and(|trap| trap.boot == self.boot) {
                self.told = Some(self.boot);
            }
            self.core = Some(tables.status.id.into());
        }
        if !drained.bytes.is_empty() || drained.behind {
            (self.due, self.suspect) = (host_time + SILENCE, None);
        }
        let core = self.core.filter(|_| host_time >= self.due && self.told != Some(self.boot))?;
        let (before, handler) = (self.suspect, fault_handler(probe, core));
        // Rounds may lag, and those up to the look must show that the agent has no trap.
        self.due = probe.now() + if handler.is_some() { SECOND_LOOK } else { NEXT_LOOK };
        self.suspect = handler;
        let exception = handler.filter(|_| handler == before)?;
        self.told = Some(self.boot);
        Some(Stuck { exception, status: fault_status(probe, core).unwrap_or_default() })
    }
}

/// The number of the fault whose handler the core runs. One that is halted there may yet tell the agent.
fn fault_handler(probe: &mut Probe, core: usize) -> Option<u32> {
    probe.with(move |link| link.run_state(core)).ok().filter(|&run| run == RunState::Running)?;
    let mut icsr = [0];
    probe.read(core, ICSR, &mut icsr).ok()?;
    Some(icsr[0] & VECTACTIVE).filter(|exception| (3..=7).contains(exception))
}
