//! Backtraces, from an ELF's call frame information.
//!
//! What depends on the architecture is behind [`Isa`].

mod arm;
mod cfi;
mod panic;
mod region;
mod remains;
mod riscv;
mod rows;
mod stack;
mod trap;
mod walk;

use ipcscope_model::stack::{Backtrace, End, Instruction};
use ipcscope_model::{Architecture, Memory};
use ipcscope_wire::layout::Snapshot;

use crate::Elf;
pub(crate) use panic::PANIC_HANDLER;
pub use remains::CoreMemory;
use stack::{Blocks, Stack};
use walk::{Position, Step, Walker};

/// What is known of a core's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Registers {
    /// By their numbers in DWARF.
    general: [Option<u32>; 32],
    pc: Option<u32>,
    /// Arm's. It says which exception is being handled.
    xpsr: Option<u32>,
    /// Arm's. It leads from a handler to a task.
    psp: Option<u32>,
    /// RISC-V's. It says which trap was taken last.
    mcause: Option<u32>,
    /// RISC-V's. It leads from a handler to what that trap interrupted.
    mepc: Option<u32>,
}

/// An instruction set, with its conventions for calls and for exceptions.
trait Isa {
    /// The numbers of the stack pointer, and of the register that a call leaves its return address in.
    fn sp_and_link(&self) -> (usize, usize);

    /// Those of the function that took `snapshot`.
    fn origin(&self, snapshot: &Snapshot) -> Registers;

    /// The function that the one at `position` returns to. An exception on the way goes into `steps`.
    fn step_out(
        &self,
        walker: &Walker<'_>,
        position: &Position,
        stack: &mut dyn Stack,
        steps: &mut Vec<Step>,
    ) -> Result<Position, End>;

    /// The length of the instruction at `address`, if it is a call.
    fn call_length(&self, elf: &Elf, address: u32) -> Option<u32>;

    /// What the instruction at `address` does, if it is of a kind that faults.
    fn instruction(&self, elf: &Elf, address: u32, registers: &Registers) -> Option<Instruction>;

    /// Whether every chip of this architecture keeps `address` for devices.
    fn is_device(&self, address: u32) -> bool;
}

impl Elf {
    /// The calls that led to where a halted core is, from its `registers` by name.
    pub fn backtrace(
        &self,
        registers: &[(String, u32)],
        memory: &mut impl Memory,
        core: usize,
    ) -> Backtrace {
        let named = |name: &str| registers.iter().find(|it| it.0 == name).map(|it| it.1);
        let names = self.architecture.register_names();
        let general = std::array::from_fn(|number| named(names.get(number)?));
        let [pc, xpsr, psp, mcause, mepc] = ["pc", "xpsr", "psp", "mcause", "mepc"].map(named);
        let position = Position::stopped(Registers { general, pc, xpsr, psp, mcause, mepc });
        let mut steps = Vec::new();
        let end = Walker::new(self).walk(position, &mut Blocks::new(memory, core), &mut steps);
        Backtrace { rows: rows::of(self, &steps), end }
    }

    /// The length of the instruction at `address`, if it is a call.
    pub fn call_length(&self, address: u32) -> Option<u32> {
        self.isa().call_length(self, address)
    }

    fn isa(&self) -> &'static dyn Isa {
        match self.architecture {
            Architecture::Arm => &arm::Arm,
            Architecture::Riscv => &riscv::Riscv,
        }
    }

    /// Every instruction of both sets is one or two of these.
    fn halfword(&self, address: u32) -> Option<u16> {
        Some(u16::from_le_bytes(self.bytes_at(address, 2)?.try_into().ok()?))
    }
}
