//! Notices a core that sits in a fault or panic handler which has not told the agent.

use std::time::Duration;

use ipcscope_model::stack::Stuck;
use ipcscope_model::{Architecture, Drained, Memory, RunState, Target};
use ipcscope_symbols::Elf;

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
    /// When its pc is next sampled. `None` if the agent hears of its panics.
    sample_due: Option<Duration>,
    /// The boot in which it has been seen in its panic handler.
    panicked: Option<u32>,
}

impl Vigil {
    /// `None` for a RISC-V hart, which tells a probe nothing of where it is unless it is halted.
    pub fn new(elf: &Elf) -> Option<Self> {
        (elf.architecture == Architecture::Arm).then(|| Self {
            sample_due: elf.hides_panics().then_some(NEXT_LOOK),
            ..Self::default()
        })
    }

    /// Takes in the core's part of the round that began at `host_time`.
    pub fn keep(
        &mut self,
        elf: &Elf,
        probe: &mut Probe,
        host_time: Duration,
        drained: &Drained,
    ) -> Option<Stuck> {
        if let Some(tables) = &drained.tables {
            if self.core.is_none() || self.boot != tables.status.boot {
                // A sample touches DEMCR, which start-up code may be setting.
                self.sample_due = self.sample_due.map(|_| host_time + NEXT_LOOK);
            }
            self.boot = tables.status.boot;
            if tables.trap.is_some_and(|trap| trap.boot == self.boot) {
                self.told = Some(self.boot);
            }
            self.core = Some(tables.status.id.into());
        }
        if !drained.bytes.is_empty() || drained.behind {
            (self.due, self.suspect) = (host_time + SILENCE, None);
        }
        let core = self.core.filter(|_| self.told != Some(self.boot))?;
        let exception = self
            .look_for_fault(probe, core, host_time)
            .or_else(|| self.look_for_panic(elf, probe, core, host_time))?;
        self.told = Some(self.boot);
        Some(Stuck { exception, status: fault_status(probe, core).unwrap_or_default() })
    }

    fn look_for_fault(&mut self, probe: &mut Probe, core: usize, now: Duration) -> Option<u32> {
        if now < self.due {
            return None;
        }
        let (before, handler) = (self.suspect, fault_handler(probe, core));
        // Rounds may lag, and those up to the look must show that the agent has no trap.
        self.due = probe.now() + if handler.is_some() { SECOND_LOOK } else { NEXT_LOOK };
        self.suspect = handler;
        handler.filter(|_| handler == before)
    }

    /// Such a handler may leave interrupts on, so the core need not be silent, and some samples
    /// are of those. One that is seen twice is not on its way to a fault or a reset.
    fn look_for_panic(
        &mut self,
        elf: &Elf,
        probe: &mut Probe,
        core: usize,
        now: Duration,
    ) -> Option<u32> {
        let due = self.sample_due.as_mut().filter(|due| now >= **due && !probe.halts_to_read)?;
        let pc = probe.with(move |link| link.sample_pc(core)).ok().flatten();
        let is_in_handler = pc.is_some_and(|pc| elf.is_panic_at(pc));
        let was_seen = self.panicked == Some(self.boot);
        *due = probe.now() + if is_in_handler || was_seen { SECOND_LOOK } else { NEXT_LOOK };
        self.panicked = (is_in_handler || was_seen).then_some(self.boot);
        (is_in_handler && was_seen).then_some(Stuck::PANIC)
    }
}

/// The number of the fault whose handler the core runs. One that is halted there may yet tell the agent.
fn fault_handler(probe: &mut Probe, core: usize) -> Option<u32> {
    probe.with(move |link| link.run_state(core)).ok().filter(|&run| run == RunState::Running)?;
    let mut icsr = [0];
    probe.read(core, ICSR, &mut icsr).ok()?;
    Some(icsr[0] & VECTACTIVE).filter(|exception| (3..=7).contains(exception))
}
