//! All that a board needs to know of its kind of core.

use std::fmt::Debug;

use crate::cores::Cores;
use crate::stub::Stub;
use crate::transfer::{Fault, Reply, Transfer};

#[derive(Debug)]
pub(crate) struct Architecture {
    /// The stub's number for the program counter.
    pub pc: u32,
    /// The instructions that call for a debugger, in halfwords.
    pub break_instructions: &'static [&'static [u16]],
    /// The length of the instruction at a core's pc, if it does nothing but sleep.
    pub sleep_length: fn(&mut Stub, usize, u32) -> Result<Option<u32>, Fault>,
    /// Whether the one access port leads to a RISC-V debug module. If not, each core has a port
    /// that leads to its bus.
    pub has_debug_module: bool,
    /// Makes the debug hardware of this many cores.
    pub hardware: fn(usize) -> Box<dyn DebugHardware>,
}

/// The debug registers that QEMU lacks. As on silicon they outlast probes.
pub(crate) trait DebugHardware: Debug + Send {
    /// Answers `transfer`, if it is meant for these registers.
    fn perform(&mut self, cores: &mut Cores, transfer: &Transfer) -> Option<Reply>;

    /// Where a core should halt.
    fn breakpoints(&self, cores: &Cores, core: usize) -> Vec<u32>;

    /// A core has reached `pc`, which is one of its [`breakpoints`](Self::breakpoints).
    fn on_breakpoint(&mut self, cores: &mut Cores, core: usize, pc: u32);

    /// Resets the chip, as its reset pin does. The cores in `halting` are asked to halt meanwhile.
    fn reset(&mut self, cores: &mut Cores, halting: &[usize]) -> Result<(), Fault>;
}
