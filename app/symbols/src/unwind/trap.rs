//! Explains a trap that the agent has reported.

use ipcscope_model::stack::{Backtrace, End, Explanation, FaultRegisters, Instruction, Row};
use ipcscope_model::{Memory, Tables};
use ipcscope_wire::vocabulary::TrapKind;

use super::panic::PANIC_HANDLER;
use super::remains::{CoreMemory, Remains};
use super::stack::Stack;
use super::walk::{Position, Walker};
use super::{Registers, arm, region, riscv, rows};
use crate::Elf;

/// How the names start of the functions through which the C library records a panic.
const RECORDERS: [&str; 3] =
    ["ipcscope_agent::", "ipcscope_panic", "ipcscope_freertos_stack_overflow"];

impl Elf {
    /// What led to the trap in `tables`. The core may be running, or have been reset since.
    pub fn explain(&self, tables: &Tables, memory: &mut impl Memory) -> Option<Explanation> {
        let (trap, agent) = (tables.trap.as_ref()?, CoreMemory::new(self, &tables.status));
        TrapKind::from_code(trap.kind.try_into().ok()?)?;
        let fault = FaultRegisters::of(trap);
        let (walker, mut remains) =
            (Walker::new(self), Remains::new(agent, &tables.status, memory));
        let unwind = |remains: &mut Remains<'_, _>| {
            let origin =
                remains.snapshot.as_ref().map(|it| Position::stopped(self.isa().origin(it)));
            match &fault {
                Some(FaultRegisters::CortexM(fault)) => {
                    arm::unwind_fault(&walker, fault, origin, remains)
                }
                Some(FaultRegisters::Riscv(fault)) => {
                    riscv::unwind_fault(&walker, fault, origin, remains)
                }
                None => (self.unwind_panic(&walker, origin, remains), Registers::default()),
            }
        };
        let mut unwound = unwind(&mut remains);
        if !remains.confirm(&tables.status, trap, fault.as_ref()) {
            unwound = unwind(&mut remains);
        }
        let (backtrace, registers) = unwound;

        let instruction = self.instruction(&registers);
        let region = fault.and_then(|fault| {
            let sp = registers.general[self.isa().sp_and_link().0].unwrap_or(fault.frame_address());
            let stack = (agent.stack(memory).unwrap_or_default(), sp);
            let is_memory = |address| memory.read(agent.core, address, &mut [0]).is_ok();
            region::of(self, &fault.fault(instruction), stack, is_memory)
        });
        Some(Explanation { trap: trap.into(), backtrace, instruction, region })
    }

    /// The one at pc. `None` if it is of no kind that faults.
    fn instruction(&self, registers: &Registers) -> Option<Instruction> {
        let pc = registers.pc?;
        // Code that runs from RAM has a symbol, but is not among the constants.
        let is_code = self.symbol_at(pc).is_some_and(|symbol| symbol.is_function);
        match self.halfword(pc) {
            Some(_) => self.isa().instruction(self, pc, registers),
            None => (!is_code).then_some(Instruction::Absent),
        }
    }

    fn unwind_panic(
        &self,
        walker: &Walker<'_>,
        origin: Option<Position>,
        stack: &mut dyn Stack,
    ) -> Backtrace {
        let mut steps = Vec::new();
        let end = origin.map_or(End::UnknownRegister, |at| walker.walk(at, stack, &mut steps));
        let mut rows = rows::of(self, &steps);
        let names = || {
            rows.iter().map(|row| match row {
                Row::Frame(frame) => frame.function.as_deref().unwrap_or_default(),
                _ => "",
            })
        };
        let is_recorder = |name: &&str| RECORDERS.iter().any(|start| name.starts_with(start));
        let plumbing = match names().position(|name| name.ends_with(PANIC_HANDLER)) {
            Some(handler) => handler + 1,
            None => names().take_while(is_recorder).count(),
        };
        rows.drain(..plumbing);
        Backtrace { rows, end }
    }
}
