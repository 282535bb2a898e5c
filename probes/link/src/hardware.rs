//! What a link needs of an architecture's debug hardware.
//!
//! probe-rs's own `Core` comes only from a `Session`, which halts each of its cores when it opens. So
//! a `Core` only loads firmware, and the rest goes through probe-rs's debug interfaces and register
//! types.

use ipcscope_model::RunState;
use probe_rs::Target;
use probe_rs::probe::Probe;

use crate::arm::CortexM;
use crate::control::{ControlError, Result};
use crate::map::Visibility;
use crate::{Error, Register};

pub(crate) type Transferred = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// An access to memory that the map has allowed.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub core: usize,
    pub address: u32,
    pub visibility: Visibility,
}

/// What has stopped a core.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// A debugger's request or step.
    Asked,
    /// A breakpoint, or an instruction that calls for a debugger.
    Break,
}

/// It notes how it finds each core that it changes. A core that is off is
/// [`ControlError::Unreachable`].
pub(crate) trait Hardware: Send {
    fn read(&mut self, access: Access, words: &mut [u32]) -> Transferred;
    fn write(&mut self, access: Access, words: &[u32]) -> Transferred;

    /// Closes the probe, after which all but [`connect`](Self::connect) fails.
    fn disconnect(&mut self);
    /// Goes on through `probe`, and changes nothing in any core.
    fn connect(&mut self, probe: Probe, target: &Target) -> Result<(), Error>;

    /// Neither of these changes anything.
    fn run_state(&mut self, core: usize) -> Result<RunState>;
    fn stop(&mut self, core: usize) -> Result<Option<Stop>>;

    fn enable_debug(&mut self, core: usize) -> Result;
    /// These two enable debugging as well.
    fn halt(&mut self, core: usize) -> Result;
    fn set_breakpoints(&mut self, core: usize, addresses: &[u32]) -> Result;

    fn run(&mut self, core: usize) -> Result;
    /// Executes one instruction, whatever breakpoint is on it. If it fails, what it has switched
    /// off is on again before the core runs or is restored.
    fn step(&mut self, core: usize) -> Result;
    /// Moves a core on to `pc`, and forgets what has stopped it.
    fn skip_to(&mut self, core: usize, pc: u32) -> Result;

    fn register(&mut self, core: usize, register: Register) -> Result<u32>;
    fn set_register(&mut self, core: usize, register: Register, value: u32) -> Result;
    fn registers(&mut self, core: usize) -> Result<Vec<(String, u32)>>;

    /// Resets the chip, and leaves at least its first core halted at its first instruction.
    fn reset(&mut self) -> Result;
    /// The same for one core alone.
    fn reset_core(&mut self, core: usize) -> Result;

    /// Lets a core go that has been held since its firmware was loaded.
    fn release(&mut self, core: usize) -> Result {
        self.run(core)
    }

    /// Undoes every change to a core.
    fn restore(&mut self, core: usize, stays_halted: bool) -> Result;

    /// For what only a Cortex-M offers.
    fn cortex_m(&mut self) -> Option<&mut CortexM> {
        None
    }
}

/// Does `job` for each of `count` cores that is on. The first goes last, so that it finds the others
/// free to be started. A failure on one core does not keep `job` from the others.
pub(crate) fn each_reachable(count: usize, mut job: impl FnMut(usize) -> Result) -> Result {
    let results = (0..count).rev().map(|core| match job(core) {
        Err(ControlError::Unreachable) if core != 0 => Ok(()),
        result => result,
    });
    results.fold(Ok(()), Result::and)
}
