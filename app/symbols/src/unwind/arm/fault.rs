//! From the handler that reported a fault to the code that met it.

use ipcscope_model::stack::{Backtrace, End, Exception};
use ipcscope_wire::tables::CortexMFault;

use super::exception::{self, Return};
use super::{Outer, R7, SP, cross, leave, pop_frame_record, return_from};
use crate::unwind::stack::Stack;
use crate::unwind::walk::{MAX_HANDLER_CALLS, Position, Step, Walker};
use crate::unwind::{Registers, rows};

/// The backtrace, and the registers at the faulting instruction.
pub(in crate::unwind) fn unwind_fault(
    walker: &Walker<'_>,
    fault: &CortexMFault,
    origin: Option<Position>,
    stack: &mut dyn Stack,
) -> (Backtrace, Registers) {
    let entry = match origin {
        Some(origin) => leave_handler(walker, origin, stack),
        None => find_handlers_record(fault, stack),
    };
    let mut registers = Registers { psp: Some(fault.psp), ..Registers::default() };
    let mut exception = Exception {
        number: fault.ipsr as u16,
        is_on_process_stack: fault.is_on_process_stack(),
        has_fpu_state: false,
    };
    // A handler that never returns need not keep any other register for its caller.
    if let Ok((exc_return, r7)) = entry {
        (exception, registers.general[R7]) = (exc_return.describe(Some(fault.ipsr)), r7);
    }

    let mut steps = vec![Step::Exception(exception)];
    let start = if fault.is_frame_lost() {
        steps.push(Step::Lost);
        follow_frame_pointer(walker, registers, stack, &mut steps)
    } else {
        registers = exception::restore(registers, fault.frame, fault.frame_address, exception);
        // Without EXC_RETURN, the size of the frame is not known.
        registers.general[SP].take_if(|_| entry.is_err());
        Ok(Position::stopped(registers))
    };
    let end = match (start.map(|start| walker.walk(start, stack, &mut steps)), entry) {
        (Ok(End::UnknownRegister) | Err(End::UnknownRegister), Err(cause)) => cause,
        (Ok(end) | Err(end), _) => end,
    };
    (Backtrace { rows: rows::of(walker.elf, &steps), end }, registers)
}

/// EXC_RETURN and r7, as the handler was entered.
type Entry = Result<(Return, Option<u32>), End>;

fn leave_handler(walker: &Walker<'_>, mut position: Position, stack: &mut dyn Stack) -> Entry {
    for _ in 0..MAX_HANDLER_CALLS {
        match leave(walker, &position, stack)? {
            Outer::Caller(caller) => position = caller,
            Outer::Exception(exc_return, left) => return Ok((exc_return, left.general[R7])),
        }
    }
    Err(End::TooDeep)
}

/// With no snapshot: a handler in Rust first pushes r7 and lr, next to a frame on the main stack.
fn find_handlers_record(fault: &CortexMFault, stack: &mut dyn Stack) -> Entry {
    if fault.is_on_process_stack() {
        return Err(End::UnknownRegister);
    }
    let [r7, lr] = stack.words(fault.frame_address.wrapping_sub(8))?;
    Ok((Return::new(lr).ok_or(End::UnknownRegister)?, Some(r7)))
}

/// With no pc: r7 points to the r7 and lr that the innermost function with a frame has pushed.
fn follow_frame_pointer(
    walker: &Walker<'_>,
    registers: Registers,
    stack: &mut dyn Stack,
    steps: &mut Vec<Step>,
) -> Result<Position, End> {
    let registers = pop_frame_record(&registers, stack)?;
    cross(return_from(walker, None, registers)?, stack, steps)
}
