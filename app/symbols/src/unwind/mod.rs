//! Backtraces of Cortex-M cores, from an ELF's `.debug_frame`.

mod access;
mod cfi;
mod exception;
mod panic;
mod remains;
mod rows;
mod stack;
mod thumb;
mod trap;
mod walk;

use ipcscope_model::Memory;
use ipcscope_model::stack::Backtrace;

use crate::Elf;
pub use remains::CoreMemory;
use stack::Blocks;
use walk::{Position, Walker};

const R7: usize = 7;
const SP: usize = 13;
const LR: usize = 14;
const PC: usize = 15;

/// What is known of a core's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    /// r0 to r12, sp, lr and pc.
    pub general: [Option<u32>; 16],
    /// It says which exception is being handled.
    pub xpsr: Option<u32>,
    /// It leads from a handler to a task.
    pub psp: Option<u32>,
}

impl Registers {
    /// Those of a halted core.
    pub fn new(general: [u32; 16], xpsr: u32, psp: Option<u32>) -> Self {
        Self { general: general.map(Some), xpsr: Some(xpsr), psp }
    }
}

impl Elf {
    /// The calls that led to the instruction at `registers`' pc. The core must not be running.
    pub fn backtrace(
        &self,
        registers: Registers,
        memory: &mut impl Memory,
        core: usize,
    ) -> Backtrace {
        let (position, mut steps) = (Position::stopped(registers), Vec::new());
        let end = Walker::new(self).walk(position, &mut Blocks::new(memory, core), &mut steps);
        Backtrace { rows: rows::of(self, &steps), end }
    }
}
