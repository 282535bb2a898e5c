//! Notes the backtrace of each trap, and each stack's high-water mark.

mod gauge;
mod vigil;

use std::time::{Duration, Instant};

use anyhow::Result;
use ipcscope_model::stack::{TrapBacktrace, TrapId};
use ipcscope_model::{Drained, Memory, Note, Round, RunState};
use ipcscope_symbols::Elf;
use ipcscope_symbols::unwind::CoreMemory;

use crate::firmware::Firmware;
use crate::live::probe::Probe;
use crate::live::service::{Bench, Service};
use gauge::Gauge;
use vigil::Vigil;

/// CFSR, which HFSR, DFSR, MMFAR and BFAR follow.
const FAULT_STATUS: u32 = 0xe000_ed28;
/// Stacks are read for at most one part in this many of the time.
const SHARE: u32 = 20;
/// The least time between two readings, however fast the link is.
const REST: Duration = Duration::from_millis(5);
/// The longest that the last look at the stacks holds up the end of a trace.
const LAST_LOOK: Duration = Duration::from_secs(2);

pub struct Stacks {
    cores: Vec<Core>,
    /// When the link can next be spared.
    due: Instant,
    /// Whether the rings need the whole link.
    is_behind: bool,
    has_looked_last: bool,
}

#[derive(Default)]
struct Core {
    explained: Option<TrapId>,
    is_locked_up: bool,
    vigil: Option<Vigil>,
    /// `None` until it has started.
    gauge: Option<Gauge>,
}

impl Stacks {
    pub fn new(firmware: &Firmware) -> Result<Self> {
        let core = |elf| Core { vigil: Vigil::new(elf), ..Core::default() };
        let cores = firmware.elfs().map(core).collect();
        Ok(Self { cores, due: Instant::now(), is_behind: false, has_looked_last: false })
    }

    fn gauges(&mut self) -> impl Iterator<Item = &mut Gauge> {
        self.cores.iter_mut().flat_map(|core| &mut core.gauge)
    }
}

impl Service for Stacks {
    fn reload(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        Self::new(&bench.firmware).map(|new| *self = new)
    }

    fn annotate(&mut self, bench: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        let cores = self.cores.iter_mut().zip(bench.firmware.elfs());
        for ((core, elf), drained) in cores.zip(&mut round.cores) {
            core.annotate(elf, &mut bench.probe, drained);
            let stuck = (core.vigil.as_mut())
                .and_then(|vigil| vigil.keep(elf, &mut bench.probe, round.host_time, drained));
            drained.notes.extend(stuck.map(Note::Stuck));
        }
        self.is_behind = round.cores.iter().any(|core| core.behind);
        if bench.stop.is_set() && !std::mem::replace(&mut self.has_looked_last, true) {
            let end = Instant::now() + LAST_LOOK;
            self.gauges().for_each(|gauge| gauge.read_all(&mut bench.probe, end));
        }
        for (core, drained) in self.cores.iter_mut().zip(&mut round.cores) {
            drained.notes.extend(core.gauge.as_mut().and_then(Gauge::news).map(Note::Stack));
        }
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let began = Instant::now();
        if began >= self.due && !self.is_behind && !bench.is_away {
            self.gauges().for_each(|gauge| gauge.read_some(&mut bench.probe));
            self.due = began + REST.max(began.elapsed() * SHARE);
        }
        Ok(())
    }
}

impl Core {
    fn annotate(&mut self, elf: &Elf, probe: &mut Probe, drained: &mut Drained) {
        if let Some(tables) = &drained.tables {
            if self.gauge.as_ref().is_none_or(|gauge| gauge.boot != tables.status.boot) {
                let agent = CoreMemory::new(elf, &tables.status);
                self.gauge = Some(Gauge::new(agent, tables.status.boot));
            }
            if let Some(trap) = tables.trap.as_ref().map(TrapId::from)
                && self.explained.replace(trap) != Some(trap)
            {
                let explanation = elf.explain(tables, probe).map(TrapBacktrace::Trap);
                drained.notes.extend(explanation.map(Note::Backtrace));
            }
        }
        let was_locked_up =
            std::mem::replace(&mut self.is_locked_up, drained.run == RunState::LockedUp);
        if let Some(gauge) = self.gauge.as_ref().filter(|_| self.is_locked_up && !was_locked_up) {
            let status = fault_status(probe, gauge.agent.core);
            drained
                .notes
                .extend(status.map(|status| Note::Backtrace(TrapBacktrace::LockUp { status })));
        }
    }
}

/// CFSR, HFSR, MMFAR and BFAR. ARMv6-M has none of them.
fn fault_status(probe: &mut Probe, core: usize) -> Option<[u32; 4]> {
    let mut words = [0; 5];
    probe.read(core, FAULT_STATUS, &mut words).ok()?;
    let [cfsr, hfsr, _, mmfar, bfar] = words;
    Some([cfsr, hfsr, mmfar, bfar])
}
