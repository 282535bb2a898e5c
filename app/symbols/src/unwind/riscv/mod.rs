//! How a RISC-V hart leaves a function or a trap's handler.

mod bare;
mod code;

use std::ops::Range;

use ipcscope_model::stack::{Access, Backtrace, End, Instruction, Mcause, RISCV_FRAME};
use ipcscope_wire::layout::Snapshot;
use ipcscope_wire::tables::RiscvFault;

use super::stack::Stack;
use super::walk::{Call, MAX_HANDLER_CALLS, Position, Step, Walker};
use super::{Isa, Registers, rows};
use crate::Elf;
use code::{MRET, Op};

const ZERO: usize = 0;
const RA: usize = 1;
const SP: usize = 2;
const S0: usize = 8;
/// riscv-rt's start-up jumps here, and leaves no return address.
const RUST_ENTRY: &str = "_start_rust";

pub(super) struct Riscv;

/// What a function returns to.
enum Outer {
    Caller(Position),
    /// With the registers at the handler's `mret`.
    Trap(Registers),
}

impl Isa for Riscv {
    fn sp_and_link(&self) -> (usize, usize) {
        (SP, RA)
    }

    fn origin(&self, &Snapshot { origin, ipsr, psp, .. }: &Snapshot) -> Registers {
        let mut general = [None; _];
        [general[SP], general[RA], general[S0]] = [origin.sp, origin.lr, origin.r7].map(Some);
        let [pc, mcause, mepc] = [origin.pc, ipsr, psp].map(Some);
        Registers { general, pc, mcause, mepc, ..Registers::default() }
    }

    fn step_out(
        &self,
        walker: &Walker<'_>,
        position: &Position,
        stack: &mut dyn Stack,
        steps: &mut Vec<Step>,
    ) -> Result<Position, End> {
        match leave(walker, position, stack)? {
            Outer::Caller(caller) => Ok(caller),
            Outer::Trap(left) => {
                steps.push(Step::Trap(left.mcause.map(Mcause)));
                Ok(interrupted(left))
            }
        }
    }

    fn call_length(&self, elf: &Elf, address: u32) -> Option<u32> {
        let (op, length) = decode(elf, address)?;
        matches!(op, Op::Jump { link, .. } if link != ZERO).then_some(length)
    }

    /// mcause says all that there is to say of the others.
    fn instruction(&self, elf: &Elf, address: u32, registers: &Registers) -> Option<Instruction> {
        let (is_write, place) = match decode(elf, address)?.0 {
            Op::Load { place, .. } => (false, place),
            Op::Store { place, .. } => (true, place),
            _ => return None,
        };
        let base = if place.base == ZERO { Some(0) } else { registers.general[place.base] };
        let address = base.map(|base| base.wrapping_add(place.offset));
        let is_unaligned = address.is_some_and(|address| !address.is_multiple_of(place.size));
        Some(Instruction::Access(Access { is_write, address, is_unaligned }))
    }

    fn is_device(&self, _: u32) -> bool {
        false
    }
}

/// The backtrace, and the registers at the faulting instruction.
pub(super) fn unwind_fault(
    walker: &Walker<'_>,
    fault: &RiscvFault,
    origin: Option<Position>,
    stack: &mut dyn Stack,
) -> (Backtrace, Registers) {
    let left = origin.ok_or(End::UnknownRegister).and_then(|it| leave_handler(walker, it, stack));
    let mut registers = Registers { pc: Some(fault.mepc), ..Registers::default() };
    // The origin has no other register, so others are known only if some function saved them.
    if let Ok(left) = left {
        registers.general = left.general;
    }
    for (number, value) in RISCV_FRAME.into_iter().zip(fault.frame) {
        registers.general[number] = Some(value);
    }
    let mut steps = vec![Step::Trap(Some(Mcause(fault.mcause)))];
    let end = match (walker.walk(Position::stopped(registers), stack, &mut steps), left) {
        (End::UnknownRegister, Err(cause)) => cause,
        (end, _) => end,
    };
    (Backtrace { rows: rows::of(walker.elf, &steps), end }, registers)
}

fn leave_handler(
    walker: &Walker<'_>,
    mut position: Position,
    stack: &mut dyn Stack,
) -> Result<Registers, End> {
    for _ in 0..MAX_HANDLER_CALLS {
        match leave(walker, &position, stack) {
            Ok(Outer::Caller(caller)) => position = caller,
            Ok(Outer::Trap(left)) => return Ok(left),
            // The faulting code's callers are still to come.
            Err(End::Entry) => return Err(End::UnknownRegister),
            Err(end) => return Err(end),
        }
    }
    Err(End::TooDeep)
}

/// An earlier trap's mcause and mepc are known only if its entry has saved them.
fn interrupted(left: Registers) -> Position {
    Position::stopped(Registers { pc: left.mepc, mcause: None, mepc: None, ..left })
}

fn leave(walker: &Walker<'_>, position: &Position, stack: &mut dyn Stack) -> Result<Outer, End> {
    let (address, Position { registers, is_caller }) = (position.address()?, *position);
    let (elf, described) = (walker.elf, walker.cfi.function(address));
    let code = &|address| decode(elf, address);
    let symbol = || elf.symbol_at(address).filter(|symbol| symbol.is_function);
    let function = described.clone().or_else(|| Some(symbol()?.range()));
    let start = function.as_ref().map(|function| function.start);
    if walker.is_entry(start) || symbol().is_some_and(|symbol| symbol.name == RUST_ENTRY) {
        return Err(End::Entry);
    }
    let is_handler = function.is_some_and(|function| has_mret(elf, function));
    let (left, has_changed_stacks) = match start {
        _ if described.is_some() => walker.cfi.leave(address, &registers, stack)?,
        // A library that was built without debug information, as Rust's own may be.
        Some(start) if !is_handler => {
            (bare::undo_prologue(code, start..address, &registers, stack)?, false)
        }
        _ => {
            return match bare::run_to_mret(code, registers, stack) {
                // A jump has gone astray, and sp is still the caller's.
                Err(End::NoUnwindInfo) if !is_caller && elf.frames(address).is_empty() => {
                    return_from(walker, None, registers)
                }
                left => left.map(Outer::Trap),
            };
        }
    };
    if is_handler {
        return Ok(Outer::Trap(left));
    }
    if !has_changed_stacks {
        walker.check_frame(position, &left)?;
    }
    return_from(walker, start, left)
}

/// Follows ra out of the function that starts at `callee`, if it is a true return address.
fn return_from(
    walker: &Walker<'_>,
    callee: Option<u32>,
    mut registers: Registers,
) -> Result<Outer, End> {
    match registers.general[RA].take().ok_or(End::UnknownRegister)? {
        // What the start of a task leaves there.
        0 => Err(End::Entry),
        ra if ra % 2 != 0 => Err(End::Corrupt),
        ra => walker.return_to((ra, call_before(walker.elf, ra)), callee, registers),
    }
    .map(Outer::Caller)
}

fn decode(elf: &Elf, address: u32) -> Option<(Op, u32)> {
    code::decode(|address| elf.halfword(address), address)
}

/// The instruction that ends at `address`, if it is a call.
fn call_before(elf: &Elf, address: u32) -> Option<Call> {
    let before = |bytes: u32, length| {
        decode(elf, address.wrapping_sub(bytes)).filter(|it| it.1 == length).map(|it| it.0)
    };
    [4, 2].into_iter().find_map(|length| match (before(length + 4, 4), before(length, length)?) {
        (_, Op::Jump { link: RA, base: ZERO, offset }) => Some(Call::Direct(offset)),
        // `auipc` and `jalr`.
        (
            Some(Op::Set { to: RA, base: ZERO, offset: upper }),
            Op::Jump { link: RA, base: RA, offset },
        ) => Some(Call::Direct(upper.wrapping_add(offset))),
        (_, Op::Jump { link: RA, .. }) => Some(Call::Indirect),
        _ => None,
    })
}

fn has_mret(elf: &Elf, function: Range<u32>) -> bool {
    let bytes = elf.bytes_at(function.start, function.end - function.start).unwrap_or_default();
    bytes.windows(4).step_by(2).any(|word| word == MRET.to_le_bytes())
}

#[cfg(test)]
mod tests;
