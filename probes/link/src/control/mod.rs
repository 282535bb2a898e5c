//! Halting, stepping and resuming cores, and leaving them as they were found.
//!
//! probe-rs's own `Core` comes only from a `Session`, which halts every core when it opens. So this
//! goes through its debug interface, register types and the chip's debug sequence instead.

mod breakpoints;
mod error;
mod pause;
mod registers;
mod reset;
mod sample;

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use ipcscope_model::Memory;
use probe_rs::architecture::arm::armv8m::Dhcsr;

use crate::Link;
use crate::link::DHCSR;
use breakpoints::Comparators;
pub use error::ControlError;
pub(crate) use pause::Pauses;
pub use registers::Register;

const VTOR: u32 = 0xE000_ED08;
const DFSR: u32 = 0xE000_ED30;
const DFSR_HALTED: u32 = 1 << 0;
const DFSR_BKPT: u32 = 1 << 1;
const DFSR_ALL: u32 = 0x1F;

/// How long a core may take to halt, and a register to arrive.
const PATIENCE: Duration = Duration::from_millis(500);

type Result<T = (), E = ControlError> = std::result::Result<T, E>;

/// The cores whose debug state has been changed.
pub(crate) type Taken = BTreeMap<usize, Found>;

/// What a core is given back with.
#[derive(Clone)]
pub(crate) struct Found {
    was_enabled: bool,
    /// Until it is resumed on request.
    stays_halted: bool,
    comparators: Option<Comparators>,
}

/// Why a core is halted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// It reached a hardware breakpoint at this address.
    Breakpoint(u32),
    /// It is about to execute a `bkpt` with this operand.
    Instruction(u8),
    /// A debugger asked for it, or stepped it.
    Asked,
}

/// What DHCSR can ask of a core.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Running with halting debug off, as if no probe were there.
    Free,
    Running,
    Halted,
    /// Interrupts may be masked or unmasked only while it stays halted.
    Masked,
    Stepping,
}

/// Cores are numbered as in the chip's description. Halting one leaves the others running.
impl Link {
    /// How many cores the chip's description has.
    pub fn core_count(&self) -> usize {
        self.kinds.len()
    }

    /// Where a core's vector table is, if that is in the chip's memory and holds a program.
    pub fn program_of(&mut self, core: usize) -> Option<u32> {
        let (vectors, mut entry) = (self.word(core, VTOR).ok()?, [0]);
        self.read(core, vectors.checked_add(4)?, &mut entry).ok()?;
        (entry[0] & 1 == 1 && self.is_memory(entry[0] & !3)).then_some(vectors)
    }

    /// Turns halting debug on, so that a `bkpt` halts the core instead of faulting.
    pub fn enable_debug(&mut self, core: usize) -> Result {
        let dhcsr = self.dhcsr(core)?;
        if !dhcsr.s_halt() && !self.taken.contains_key(&core) {
            self.set_word(core, DFSR, DFSR_ALL)?;
        }
        let (was_enabled, stays_halted) = (dhcsr.c_debugen(), dhcsr.s_halt());
        self.taken.entry(core).or_insert(Found { was_enabled, stays_halted, comparators: None });
        if was_enabled { Ok(()) } else { self.set_mode(core, Mode::Running) }
    }

    /// Stops a core. One that is halted stays as it is.
    pub fn halt(&mut self, core: usize) -> Result {
        self.enable_debug(core)?;
        self.set_mode(core, Mode::Halted)?;
        self.wait_until(core, Dhcsr::s_halt)
    }

    /// Why a core is halted, or `None` if it is not. That costs one read and changes nothing.
    pub fn why_halted(&mut self, core: usize) -> Result<Option<Halt>> {
        if !self.dhcsr(core)?.s_halt() {
            return Ok(None);
        }
        if self.word(core, DFSR)? & DFSR_BKPT == 0 {
            return Ok(Some(Halt::Asked));
        }
        let (pc, mut word) = (self.register(core, Register::PC)?, [0]);
        // Code that cannot be read has only hardware breakpoints that matter here.
        _ = self.read(core, pc & !3, &mut word);
        Ok(Some(match (word[0] >> (8 * (pc & 2))).to_le_bytes() {
            [operand, 0xBE, ..] => Halt::Instruction(operand),
            _ => Halt::Breakpoint(pc),
        }))
    }

    /// Lets a halted core run on, past the breakpoint that it stands at.
    pub fn resume(&mut self, core: usize) -> Result {
        let Some(halt) = self.why_halted(core)? else { return Ok(()) };
        self.enable_debug(core)?;
        let pc = self.register(core, Register::PC)?;
        if halt != Halt::Asked || self.breaks_at(core, pc) {
            self.step(core)?;
        }
        self.run(core)
    }

    /// Executes one instruction of a halted core, with interrupts held back. A `bkpt` that has
    /// halted it is skipped.
    pub fn step(&mut self, core: usize) -> Result {
        let halt = self.why_halted(core)?.ok_or(ControlError::NotHalted)?;
        self.enable_debug(core)?;
        let pc = self.register(core, Register::PC)?;
        self.set_word(core, DFSR, DFSR_ALL)?;
        if let Halt::Instruction(_) = halt {
            return self.set_register(core, Register::PC, pc.wrapping_add(2));
        }
        self.without_breakpoints(core, |link| {
            link.set_mode(core, Mode::Masked)?;
            link.set_mode(core, Mode::Stepping)?;
            // A step into sleep or lock-up ends only when it is told to.
            let stepped = link.wait_until(core, |is| is.s_halt() || is.s_sleep() || is.s_lockup());
            link.set_mode(core, Mode::Masked)?;
            link.wait_until(core, Dhcsr::s_halt)?;
            link.set_mode(core, Mode::Halted).and(stepped)
        })
    }

    /// Gives a core back as it was found: without this link's breakpoints, and running unless it
    /// was found halted. A `bkpt` that it stands at then does what it would without a probe.
    pub fn give_back(&mut self, core: usize) -> Result {
        let Some(found) = self.taken.get(&core).cloned() else { return Ok(()) };
        if let Some(comparators) = found.comparators {
            comparators.restore(self, core)?;
        }
        if !found.stays_halted {
            self.set_word(core, DFSR, DFSR_ALL)?;
            self.set_mode(core, if found.was_enabled { Mode::Running } else { Mode::Free })?;
        }
        // Only now, so that dropping the link tries again after a failure.
        self.taken.remove(&core);
        Ok(())
    }

    /// Gives every core back, as dropping the link does. One that has been powered off needs nothing.
    pub fn give_all_back(&mut self) -> Result {
        self.each_reachable(Self::give_back)
    }

    /// Lets a core go that has been held since its firmware was loaded.
    pub(crate) fn release(&mut self, core: usize) -> Result {
        let Some(found) = self.taken.get_mut(&core) else { return self.set_mode(core, Mode::Free) };
        found.was_enabled = false;
        self.run(core)
    }

    fn run(&mut self, core: usize) -> Result {
        self.taken.entry(core).and_modify(|found| found.stays_halted = false);
        self.set_word(core, DFSR, DFSR_ALL)?;
        self.set_mode(core, Mode::Running)
    }

    fn set_mode(&mut self, core: usize, mode: Mode) -> Result {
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

    fn wait_until(&mut self, core: usize, condition: impl Fn(&Dhcsr) -> bool) -> Result {
        let began = Instant::now();
        loop {
            let is_late = began.elapsed() > PATIENCE;
            if condition(&self.dhcsr(core)?) {
                return Ok(());
            } else if is_late {
                return Err(ControlError::Timeout);
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        _ = self.give_all_back();
        // A trace that fails as it begins must not leave the chip held at reset.
        _ = self.release_all();
        _ = self.end_pauses();
        self.restore_quirks();
    }
}
