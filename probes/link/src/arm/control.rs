//! Halting, stepping and resuming a core.

use ipcscope_model::RunState;
use probe_rs::Target;
use probe_rs::architecture::arm::armv8m::Dhcsr;
use probe_rs::probe::Probe;

use super::breakpoints::Comparators;
use super::{Connection, CortexM, DHCSR, registers};
use crate::control::{Result, wait_until};
use crate::hardware::{Access, Hardware, Stop, Transferred};
use crate::{Error, Register};

pub(super) const DFSR: u32 = 0xE000_ED30;
pub(super) const DFSR_HALTED: u32 = 1 << 0;
pub(super) const DFSR_BKPT: u32 = 1 << 1;
const DFSR_ALL: u32 = 0x1F;

/// What a core is given back with.
#[derive(Clone)]
pub(super) struct Found {
    was_enabled: bool,
    pub comparators: Option<Comparators>,
}

/// What DHCSR can ask of a core.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Running with halting debug off, as if no probe were there.
    Free,
    Running,
    Halted,
    /// Interrupts may be masked or unmasked only while it stays halted.
    Masked,
    Stepping,
}

impl Hardware for CortexM {
    fn read(&mut self, access: Access, words: &mut [u32]) -> Transferred {
        self.access(access, |port, interface, at| port.read(interface, at, words))
    }

    fn write(&mut self, access: Access, words: &[u32]) -> Transferred {
        self.access(access, |port, interface, at| port.write(interface, at, words))
    }

    fn disconnect(&mut self) {
        self.connection = Connection::Closed;
    }

    fn connect(&mut self, probe: Probe, target: &Target) -> Result<(), Error> {
        self.open(probe, target)
    }

    fn run_state(&mut self, core: usize) -> Result<RunState> {
        Ok(match self.dhcsr(core)? {
            dhcsr if dhcsr.s_lockup() => RunState::LockedUp,
            dhcsr if dhcsr.s_halt() => RunState::Halted,
            _ => RunState::Running,
        })
    }

    fn stop(&mut self, core: usize) -> Result<Option<Stop>> {
        if !self.dhcsr(core)?.s_halt() {
            return Ok(None);
        }
        Ok(Some(if self.word(core, DFSR)? & DFSR_BKPT == 0 { Stop::Asked } else { Stop::Break }))
    }

    fn enable_debug(&mut self, core: usize) -> Result {
        let dhcsr = self.dhcsr(core)?;
        if !dhcsr.s_halt() && !self.found.contains_key(&core) {
            self.forget_stop(core)?;
        }
        let was_enabled = dhcsr.c_debugen();
        self.found.entry(core).or_insert(Found { was_enabled, comparators: None });
        if was_enabled { Ok(()) } else { self.set_mode(core, Mode::Running) }
    }

    fn halt(&mut self, core: usize) -> Result {
        self.enable_debug(core)?;
        self.end_failed_step(core)?;
        self.set_mode(core, Mode::Halted)?;
        self.wait_until(core, Dhcsr::s_halt)
    }

    fn set_breakpoints(&mut self, core: usize, addresses: &[u32]) -> Result {
        self.set_comparators(core, addresses)
    }

    fn run(&mut self, core: usize) -> Result {
        self.rearm(core)?;
        self.end_failed_step(core)?;
        self.forget_stop(core)?;
        self.set_mode(core, Mode::Running)
    }

    fn step(&mut self, core: usize) -> Result {
        self.forget_stop(core)?;
        self.without_breakpoints(core, |chip| {
            chip.set_mode(core, Mode::Masked)?;
            chip.set_mode(core, Mode::Stepping)?;
            // A step into sleep or lock-up ends only when it is told to.
            let stepped = chip.wait_until(core, |is| is.s_halt() || is.s_sleep() || is.s_lockup());
            chip.end_step(core).and(stepped)
        })
    }

    fn skip_to(&mut self, core: usize, pc: u32) -> Result {
        self.forget_stop(core)?;
        self.set_register(core, Register::Pc, pc)
    }

    fn register(&mut self, core: usize, register: Register) -> Result<u32> {
        self.numbered(core, registers::number(register))
    }

    fn set_register(&mut self, core: usize, register: Register, value: u32) -> Result {
        self.set_numbered(core, registers::number(register), value)
    }

    fn registers(&mut self, core: usize) -> Result<Vec<(String, u32)>> {
        self.all_registers(core)
    }

    fn reset(&mut self) -> Result {
        self.reset_system()
    }

    fn reset_core(&mut self, core: usize) -> Result {
        self.reset_locally(core)
    }

    /// Halting debug was on only for loading, unless it has been asked for since.
    fn release(&mut self, core: usize) -> Result {
        let Some(found) = self.found.get_mut(&core) else { return self.set_mode(core, Mode::Free) };
        found.was_enabled = false;
        self.run(core)
    }

    fn restore(&mut self, core: usize, stays_halted: bool) -> Result {
        let Some(found) = self.found.get(&core).cloned() else { return Ok(()) };
        self.rearm(core)?;
        self.end_failed_step(core)?;
        if let Some(comparators) = found.comparators {
            comparators.restore(self, core)?;
        }
        if !stays_halted {
            self.forget_stop(core)?;
            self.set_mode(core, if found.was_enabled { Mode::Running } else { Mode::Free })?;
        }
        self.found.remove(&core);
        Ok(())
    }

    fn cortex_m(&mut self) -> Option<&mut CortexM> {
        Some(self)
    }
}

impl CortexM {
    pub(super) fn set_mode(&mut self, core: usize, mode: Mode) -> Result {
        if self.pauses.absorb(core, mode) {
            return Ok(());
        }
        let mut dhcsr = Dhcsr(0);
        dhcsr.enable_write();
        dhcsr.set_c_debugen(mode != Mode::Free);
        dhcsr.set_c_halt(matches!(mode, Mode::Halted | Mode::Masked));
        dhcsr.set_c_maskints(matches!(mode, Mode::Masked | Mode::Stepping));
        dhcsr.set_c_step(mode == Mode::Stepping);
        Ok(self.set_word(core, DHCSR, dhcsr.0)?)
    }

    pub(super) fn wait_until(&mut self, core: usize, condition: impl Fn(&Dhcsr) -> bool) -> Result {
        wait_until(|| Ok(condition(&self.dhcsr(core)?)))
    }

    /// Halts a core whose interrupts are masked, and unmasks them.
    fn end_step(&mut self, core: usize) -> Result {
        self.set_mode(core, Mode::Masked)?;
        self.wait_until(core, Dhcsr::s_halt)?;
        self.set_mode(core, Mode::Halted)
    }

    /// A step that failed may have left them masked, and to unmask them in the write that halts the
    /// core or lets it go is unpredictable.
    fn end_failed_step(&mut self, core: usize) -> Result {
        let dhcsr = self.dhcsr(core)?;
        if dhcsr.c_debugen() && dhcsr.c_maskints() { self.end_step(core) } else { Ok(()) }
    }

    fn forget_stop(&mut self, core: usize) -> Result {
        Ok(self.set_word(core, DFSR, DFSR_ALL)?)
    }
}
