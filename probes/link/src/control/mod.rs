//! Halting, stepping and resuming cores, and leaving them as they were found.

mod error;
mod instruction;

use std::collections::btree_map::Entry;
use std::thread;
use std::time::{Duration, Instant};

use ipcscope_model::{Architecture, Memory, RunState};

use crate::Link;
use crate::hardware::{Stop, each_reachable};
pub use error::ControlError;

/// How long a core may take to halt, and a register to arrive.
const PATIENCE: Duration = Duration::from_millis(500);

pub(crate) type Result<T = (), E = ControlError> = std::result::Result<T, E>;

/// A core whose debug state may have been changed.
pub(crate) struct Taken {
    /// It was found halted, and has not been resumed on request.
    stays_halted: bool,
    breakpoints: Option<Vec<u32>>,
}

/// Why a core is halted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// It reached a hardware breakpoint at this address.
    Breakpoint(u32),
    /// It is about to make a semihosting call.
    Semihosting,
    /// It is about to execute any other `bkpt` or `ebreak`.
    Instruction,
    /// A debugger asked for it, or stepped it.
    Asked,
}

/// A register, by its part in the calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// The address of the next instruction.
    Pc,
    /// The stack pointer that is in use.
    Sp,
    /// A call's first argument, and its result.
    FirstArgument,
    /// A call's second argument.
    SecondArgument,
}

/// Cores are numbered as in the chip's description. Halting one leaves the others running.
impl Link {
    /// Has a `bkpt` or an `ebreak` halt the core instead of trapping. A RISC-V hart is halted for a
    /// moment if that changes anything, as it is for its breakpoints.
    pub fn enable_debug(&mut self, core: usize) -> Result {
        self.take(core)?;
        self.hardware.enable_debug(core)
    }

    /// Stops a core. One that is halted stays as it is.
    pub fn halt(&mut self, core: usize) -> Result {
        self.take(core)?;
        self.hardware.halt(core)
    }

    /// Why a core is halted, or `None` if it is not. That costs one read and changes nothing.
    pub fn why_halted(&mut self, core: usize) -> Result<Option<Halt>> {
        Ok(self.examine(core)?.map(|(halt, _)| halt))
    }

    /// Lets a halted core run on, past the breakpoint that it stands at.
    pub fn resume(&mut self, core: usize) -> Result {
        let Some(halt) = self.why_halted(core)? else { return Ok(()) };
        self.enable_debug(core)?;
        let pc = self.register(core, Register::Pc)?;
        if halt != Halt::Asked || self.take(core)?.breakpoints.iter().flatten().any(|&at| at == pc)
        {
            self.step(core)?;
        }
        self.run(core)
    }

    /// Lets a core run that was halted on request, or has been moved past a call. One that has halted
    /// by itself stays so, which makes this safe to repeat after a failure.
    pub fn run_on(&mut self, core: usize) -> Result {
        if self.hardware.stop(core)? == Some(Stop::Asked) {
            self.run(core)?;
        }
        Ok(())
    }

    /// Moves a core past the semihosting call at `pc`, which gives `result`. It stays halted, and
    /// until it runs this is safe to repeat after a failure.
    pub fn return_from_call(&mut self, core: usize, pc: u32, result: u32) -> Result {
        let next = pc.wrapping_add(instruction::call_length(self.architecture));
        // It may have been reset since the call.
        if self.hardware.stop(core)?.is_none()
            || ![pc, next].contains(&self.register(core, Register::Pc)?)
        {
            return Ok(());
        }
        self.enable_debug(core)?;
        self.set_register(core, Register::FirstArgument, result)?;
        self.hardware.skip_to(core, next)
    }

    /// `None` if nothing can be read there, which a probe that fails must not pass for.
    pub fn readable_bytes(
        &mut self,
        core: usize,
        address: u32,
        len: u32,
    ) -> Result<Option<Vec<u8>>> {
        if let Ok(bytes) = self.read_bytes(core, address, len) {
            return Ok(Some(bytes));
        }
        self.hardware.run_state(core)?;
        Ok(self.read_bytes(core, address, len).ok())
    }

    /// Executes one instruction of a halted core, with interrupts held back. A `bkpt` or an
    /// `ebreak` that has halted it is skipped.
    pub fn step(&mut self, core: usize) -> Result {
        let (_, next) = self.examine(core)?.ok_or(ControlError::NotHalted)?;
        self.enable_debug(core)?;
        match next {
            Some(pc) => self.hardware.skip_to(core, pc),
            None => self.hardware.step(core),
        }
    }

    /// Whether a core's breakpoints can be changed only while it is halted.
    pub fn halts_for_breakpoints(&self) -> bool {
        self.architecture == Architecture::Riscv
    }

    /// Has a core halt at exactly `addresses`. If they do not fit, its breakpoints stay as they are.
    pub fn set_breakpoints(&mut self, core: usize, addresses: &[u32]) -> Result {
        self.take(core)?;
        self.hardware.set_breakpoints(core, addresses)?;
        self.take(core)?.breakpoints = Some(addresses.to_vec());
        Ok(())
    }

    /// One register of a halted core.
    pub fn register(&mut self, core: usize, register: Register) -> Result<u32> {
        self.hardware.register(core, register)
    }

    /// Changes one register of a halted core.
    pub fn set_register(&mut self, core: usize, register: Register, value: u32) -> Result {
        self.hardware.set_register(core, register, value)
    }

    /// The names and values of a halted core's registers: the general ones and pc, and then those
    /// of the others that it gives.
    pub fn registers(&mut self, core: usize) -> Result<Vec<(String, u32)>> {
        self.hardware.registers(core)
    }

    /// Resets the chip, with the breakpoints in place before its first instruction. Every core is
    /// then let go.
    pub fn reset(&mut self) -> Result {
        self.each_reachable(Self::halt)?;
        self.hardware.reset()?;
        self.each_reachable(Self::run_afresh)
    }

    /// Resets one core and nothing else, as only some chips can. On a chip with one core, resets that.
    pub fn reset_core(&mut self, core: usize) -> Result {
        if (core, self.core_count()) == (0, 1) {
            return self.reset();
        }
        self.take(core)?;
        self.hardware.reset_core(core)?;
        self.run_afresh(core)
    }

    /// Gives a core back as it was found: without this link's breakpoints, and running unless it
    /// was found halted. A `bkpt` or an `ebreak` that it stands at then does what it would without
    /// a probe.
    pub fn give_back(&mut self, core: usize) -> Result {
        let Some(taken) = self.taken.get(&core) else { return Ok(()) };
        self.hardware.restore(core, taken.stays_halted)?;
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
        self.taken.entry(core).and_modify(|taken| taken.stays_halted = false);
        self.hardware.release(core)
    }

    pub(crate) fn each_reachable(&mut self, job: fn(&mut Self, usize) -> Result) -> Result {
        each_reachable(self.core_count(), |core| job(self, core))
    }

    fn take(&mut self, core: usize) -> Result<&mut Taken> {
        Ok(match self.taken.entry(core) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let stays_halted = self.hardware.run_state(core)? == RunState::Halted;
                entry.insert(Taken { stays_halted, breakpoints: None })
            }
        })
    }

    /// Why a core is halted, and where it goes on if an instruction is the reason.
    fn examine(&mut self, core: usize) -> Result<Option<(Halt, Option<u32>)>> {
        match self.hardware.stop(core)? {
            None => return Ok(None),
            Some(Stop::Asked) => return Ok(Some((Halt::Asked, None))),
            Some(Stop::Break) => {}
        }
        let pc = self.register(core, Register::Pc)?;
        let mut failure: Result = Ok(());
        // Code that cannot be read has only hardware breakpoints that matter here.
        let instruction = instruction::decode(self.architecture, pc, |address| {
            let read = self.readable_bytes(core, address, 2);
            let bytes = read.map_err(|error| failure = Err(error)).ok()??;
            Some(u16::from_le_bytes([bytes[0], bytes[1]]))
        });
        failure?;
        Ok(Some(match instruction {
            Some((halt, length)) => (halt, Some(pc.wrapping_add(length))),
            None => (Halt::Breakpoint(pc), None),
        }))
    }

    /// A reset clears a core's debug state on some chips.
    fn run_afresh(&mut self, core: usize) -> Result {
        match self.take(core)?.breakpoints.clone() {
            Some(addresses) => self.hardware.set_breakpoints(core, &addresses)?,
            None => self.hardware.enable_debug(core)?,
        }
        self.run(core)
    }

    fn run(&mut self, core: usize) -> Result {
        self.take(core)?.stays_halted = false;
        self.hardware.run(core)
    }
}

/// Polls debug hardware until `condition` holds.
pub(crate) fn wait_until(mut condition: impl FnMut() -> Result<bool>) -> Result {
    let began = Instant::now();
    loop {
        let is_late = began.elapsed() > PATIENCE;
        if condition()? {
            return Ok(());
        } else if is_late {
            return Err(ControlError::Timeout);
        }
        thread::sleep(Duration::from_millis(1));
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        _ = self.give_all_back();
        // A trace that fails as it begins must not leave the chip held at reset.
        _ = self.release_all();
    }
}
