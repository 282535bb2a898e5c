//! How a Cortex-M core leaves a function or a handler.

mod access;
mod exception;
mod fault;
mod thumb;

use ipcscope_model::stack::{End, Instruction, THUMB_STATE};
use ipcscope_wire::layout::Snapshot;

use super::stack::Stack;
use super::walk::{Position, Step, Walker};
use super::{Isa, Registers};
use crate::Elf;
use exception::Return;
pub(super) use fault::unwind_fault;

const R7: usize = 7;
const SP: usize = 13;
const LR: usize = 14;
/// The return address of a function that secure code called.
const FNC_RETURN: u32 = 0xfeff_ffff;

pub(super) struct Arm;

/// What a function returns to.
enum Outer {
    Caller(Position),
    /// With the registers that the handler leaves.
    Exception(Return, Registers),
}

impl Isa for Arm {
    fn sp_and_link(&self) -> (usize, usize) {
        (SP, LR)
    }

    fn origin(&self, &Snapshot { origin, ipsr, psp, .. }: &Snapshot) -> Registers {
        let mut general = [None; _];
        [general[SP], general[LR], general[R7]] = [origin.sp, origin.lr, origin.r7].map(Some);
        let [pc, xpsr, psp] = [origin.pc, THUMB_STATE | ipsr, psp].map(Some);
        Registers { general, pc, xpsr, psp, ..Registers::default() }
    }

    fn step_out(
        &self,
        walker: &Walker<'_>,
        position: &Position,
        stack: &mut dyn Stack,
        steps: &mut Vec<Step>,
    ) -> Result<Position, End> {
        cross(leave(walker, position, stack)?, stack, steps)
    }

    fn call_length(&self, elf: &Elf, address: u32) -> Option<u32> {
        thumb::call_length(elf, address)
    }

    fn instruction(&self, elf: &Elf, address: u32, registers: &Registers) -> Option<Instruction> {
        access::decode(elf.halfword(address)?.into(), registers)
    }

    fn is_device(&self, address: u32) -> bool {
        matches!(address, 0x4000_0000..0x6000_0000 | 0xe000_0000..0xe010_0000)
    }
}

/// The function that `outer` stands for, which may be beyond an exception's frame.
fn cross(outer: Outer, stack: &mut dyn Stack, steps: &mut Vec<Step>) -> Result<Position, End> {
    match outer {
        Outer::Caller(position) => Ok(position),
        Outer::Exception(exc_return, handler) => {
            steps.push(Step::Exception(exc_return.describe(handler.xpsr)));
            exc_return.unstack(&handler, stack).map(Position::stopped)
        }
    }
}

fn leave(walker: &Walker<'_>, position: &Position, stack: &mut dyn Stack) -> Result<Outer, End> {
    let (address, Position { mut registers, is_caller }) = (position.address()?, *position);
    let (elf, start) = (walker.elf, walker.cfi.start(address));
    let is_astray = registers.xpsr.is_some_and(|xpsr| xpsr & THUMB_STATE == 0)
        || start.is_none() && elf.frames(address).is_empty();
    if !is_caller && (is_astray || thumb::is_leaving(elf, address)) {
        return return_from(walker, None, registers);
    }
    if walker.is_entry(start) {
        return Err(End::Entry);
    }
    if !is_caller && start.is_none() {
        // Assembly, which may have moved sp. A caller with a frame pointer does not need that.
        registers.general[SP] = None;
        return return_from(walker, None, registers).or(Err(End::NoUnwindInfo));
    }
    let (left, has_changed_stacks) = match start {
        // A library that was built without debug information, as Rust's own may be.
        None if thumb::has_frame_record(elf, address) => {
            (pop_frame_record(&registers, stack)?, false)
        }
        _ => walker.cfi.leave(address, &registers, stack)?,
    };
    if !has_changed_stacks {
        walker.check_frame(position, &left)?;
    }
    return_from(walker, start, left)
}

/// Follows lr out of the function that starts at `callee`, if it is a true return address.
fn return_from(
    walker: &Walker<'_>,
    callee: Option<u32>,
    mut registers: Registers,
) -> Result<Outer, End> {
    let lr = registers.general[LR].take().ok_or(End::UnknownRegister)?;
    if let Some(exc_return) = Return::new(lr) {
        return Ok(Outer::Exception(exc_return, registers));
    }
    let address = lr & !1;
    match lr {
        // What a reset, or the start of a task, leaves in lr.
        0 | u32::MAX => Err(End::Entry),
        FNC_RETURN => Err(End::OtherSecurityState),
        _ if lr == address && walker.cfi.start(address) == Some(address) => Err(End::Entry),
        _ if lr == address => Err(End::Corrupt),
        _ => {
            let call = thumb::call_before(walker.elf, address);
            walker.return_to((address, call), callee, registers).map(Outer::Caller)
        }
    }
}

/// What is known of the registers once a function has returned whose r7 points to the r7 and lr
/// that it pushed.
fn pop_frame_record(inner: &Registers, stack: &mut dyn Stack) -> Result<Registers, End> {
    let record = inner.general[R7].ok_or(End::UnknownRegister)?;
    let mut general = [None; _];
    [general[R7], general[LR]] = stack.words(record)?.map(Some);
    general[SP] = Some(record.wrapping_add(8));
    Ok(Registers { general, ..*inner })
}
