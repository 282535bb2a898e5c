//! Chips whose memory answers only while a core is halted.
//!
//! Such a halt is no business of the debugger's: the rest of the link sees the core as it was
//! found, and what is asked of the core meanwhile takes effect as the halt ends.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, Instant};

use ipcscope_model::Pause;
use ipcscope_qemu::Machine;
use probe_rs::architecture::arm::ArmError;
use probe_rs::architecture::arm::armv8m::Dhcsr;

use super::control::{DFSR, DFSR_BKPT, DFSR_HALTED, Mode};
use super::{CortexM, VTOR};
use crate::control::{ControlError, Result};
use crate::hardware::Transferred;
use crate::{Error, Link, ProbeOptions};

#[derive(Default)]
pub(super) struct Pauses {
    is_needed: bool,
    /// Whether a halt outlasts the transfer that it was made for.
    are_prolonged: bool,
    /// An emulated board's other cores run on by a time of its own, which may lag the host's.
    may_lag: bool,
    cores: BTreeMap<usize, Paused>,
}

struct Paused {
    /// The core's status before, which it is to have again.
    found: u32,
    asked_at: Instant,
    halted_at: Option<Instant>,
}

impl Pauses {
    /// The status of a core that is paused, as it would be otherwise.
    pub fn found(&self, core: usize) -> Option<Dhcsr> {
        self.cores.get(&core).map(|paused| Dhcsr(paused.found))
    }

    /// Takes over a request for a paused core to run. One to halt it makes the halt the debugger's.
    pub(super) fn absorb(&mut self, core: usize, mode: Mode) -> bool {
        let (Some(paused), Mode::Free | Mode::Running) = (self.cores.get_mut(&core), mode) else {
            self.cores.remove(&core);
            return false;
        };
        let mut found = Dhcsr(paused.found);
        found.set_c_debugen(mode == Mode::Running);
        paused.found = found.0;
        true
    }
}

impl Link {
    /// Whether each access to memory halts the core that it goes through.
    pub fn halts_to_read(&self) -> bool {
        self.halts_to_read
    }

    /// Has each such halt last until [`Link::end_pauses`], so that many accesses share it.
    pub fn prolong_pauses(&mut self) {
        self.hardware.cortex_m().into_iter().for_each(|chip| chip.pauses.are_prolonged = true);
    }

    /// Lets the cores run that were halted to be read, and gives how long each was.
    pub fn end_pauses(&mut self) -> Result<Vec<(usize, Pause)>> {
        self.hardware.cortex_m().map_or(Ok(Vec::new()), CortexM::end_pauses)
    }

    /// Decides whether to halt, and says so before the first time. A real chip's timing matters to
    /// someone, so only its user decides that. So does whoever describes a chip for themselves.
    pub(crate) fn choose_to_halt(&mut self, options: &ProbeOptions) {
        let chip = &self.describe().chip;
        let board = Machine::named(chip).filter(|_| options.chip_description_path.is_none());
        if options.halt_to_read || board.is_some_and(Machine::must_halt_to_read) {
            _ = writeln!(
                std::io::stderr(),
                "{chip} will be halted briefly each time that it is read. The trace marks those halts."
            );
            let may_lag = Machine::named(chip).is_some() && self.core_count() > 1;
            if let Some(chip) = self.hardware.cortex_m() {
                (chip.pauses.is_needed, chip.pauses.may_lag) = (true, may_lag);
                self.halts_to_read = true;
            }
        }
    }

    /// Fails if the first core's memory is of no use while it runs.
    pub(crate) fn check_readable(&mut self) -> Result<(), Error> {
        if self.hardware.cortex_m().is_some_and(CortexM::must_halt) {
            return Err(Error::MustHalt(self.describe().chip.clone()));
        }
        Ok(())
    }
}

impl CortexM {
    pub(super) fn end_pauses(&mut self) -> Result<Vec<(usize, Pause)>> {
        let cores = Vec::from_iter(self.pauses.cores.keys().copied());
        let ended = Vec::from_iter(cores.into_iter().map(|core| Ok((core, self.end_pause(core)?))));
        ended.into_iter().collect()
    }

    /// The first core's reset vector tells, as that is never zero.
    fn must_halt(&mut self) -> bool {
        let Ok(before) = self.dhcsr(0) else { return false };
        if self.pauses.is_needed || before.s_halt() {
            return false;
        }
        let vectors = self.word(0, VTOR).ok().filter(|&at| at == 0 || self.map.is_memory(at));
        match vectors.map(|vectors| self.word(0, vectors.wrapping_add(4))) {
            Some(Ok(0)) => before.s_sleep(),
            Some(Err(_)) => {
                self.map.first_writable().is_some_and(|ram| self.word(0, ram).is_err())
                    && self.dhcsr(0).is_ok()
            }
            _ => false,
        }
    }

    /// Runs `access` to memory through `core`, halted if it must be.
    pub(super) fn paused(
        &mut self,
        core: usize,
        access: impl FnOnce(&mut Self) -> Result<(), ArmError>,
    ) -> Transferred {
        if !self.pauses.is_needed {
            return Ok(access(self)?);
        }
        let paused = match self.pause(core) {
            // The first core stands in for it.
            Err(ControlError::Unreachable) if core != 0 => self.pause(0),
            paused => paused,
        };
        let result = paused.map(|()| access(self));
        if !self.pauses.are_prolonged {
            self.end_pauses()?;
        }
        Ok(result??)
    }

    fn pause(&mut self, core: usize) -> Result {
        if self.pauses.cores.contains_key(&core) {
            return Ok(());
        }
        let found = self.dhcsr(core)?;
        if found.s_halt() {
            return Ok(());
        }
        let asked_at = Instant::now();
        let halted =
            self.set_mode(core, Mode::Halted).and_then(|()| self.wait_until(core, Dhcsr::s_halt));
        // A core that reached a breakpoint just then must stay there.
        if halted.is_ok()
            && found.c_debugen()
            && self.word(core, DFSR).is_ok_and(|it| it & DFSR_BKPT != 0)
        {
            return Ok(());
        }
        // Also after a failure, which may have come after the core had halted.
        let halted_at = halted.is_ok().then(Instant::now);
        self.pauses.cores.insert(core, Paused { found: found.0, asked_at, halted_at });
        halted
    }

    fn end_pause(&mut self, core: usize) -> Result<Pause> {
        let Some(paused) = self.pauses.cores.remove(&core) else { return Ok(Pause(0, 0)) };
        let mode = if Dhcsr(paused.found).c_debugen() { Mode::Running } else { Mode::Free };
        let cleared = self.set_word(core, DFSR, DFSR_HALTED);
        let least = paused.halted_at.filter(|_| !self.pauses.may_lag);
        let least = least.map_or(Duration::ZERO, |at| at.elapsed());
        if let Err(error) = self.set_mode(core, mode) {
            // Dropping the link tries again.
            self.pauses.cores.insert(core, paused);
            return Err(error);
        }
        cleared?;
        let micros = |time: Duration| u32::try_from(time.as_micros()).unwrap_or(u32::MAX);
        Ok(Pause(micros(least), micros(paused.asked_at.elapsed()).saturating_add(1)))
    }
}
