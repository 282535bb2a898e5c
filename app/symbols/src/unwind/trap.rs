//! Explains a trap that the agent has reported.

use ipcscope_model::stack::{Backtrace, End, Exception, Explanation, Fault, Row, THUMB_STATE};
use ipcscope_model::{Memory, Tables};
use ipcscope_wire::layout::Snapshot;
use ipcscope_wire::tables::CortexMFault;
use ipcscope_wire::vocabulary::TrapKind;

use super::exception::{self, Return};
use super::panic::PANIC_HANDLER;
use super::remains::{CoreMemory, Remains};
use super::stack::Stack;
use super::walk::{Outer, Position, Step, Walker, pop_frame_record};
use super::{LR, PC, R7, Registers, SP, access, rows};
use crate::Elf;

/// The most calls between a fault's handler and the agent.
const MAX_HANDLER_CALLS: usize = 32;
/// How the names start of the functions through which the C library records a panic.
const RECORDERS: [&str; 3] =
    ["ipcscope_agent::", "ipcscope_panic", "ipcscope_freertos_stack_overflow"];

impl Elf {
    /// What led to the trap in `tables`. The core may be running, or have been reset since.
    pub fn explain(&self, tables: &Tables, memory: &mut impl Memory) -> Option<Explanation> {
        let (trap, agent) = (tables.trap.as_ref()?, CoreMemory::new(self, &tables.status));
        let fault: Option<CortexMFault> = match TrapKind::from_code(trap.kind.try_into().ok()?)? {
            TrapKind::CortexMFault => Some(bytemuck::cast(trap.registers)),
            TrapKind::Panic => None,
        };
        let (walker, mut remains) =
            (Walker::new(self), Remains::new(agent, &tables.status, memory));
        let unwind = |remains: &mut Remains<'_, _>| {
            let origin = remains.snapshot.as_ref().map(origin);
            match &fault {
                Some(fault) => self.unwind_fault(&walker, fault, origin, remains),
                None => (self.unwind_panic(&walker, origin, remains), Registers::default()),
            }
        };
        let mut unwound = unwind(&mut remains);
        if !remains.confirm(&tables.status, trap, fault.as_ref()) {
            unwound = unwind(&mut remains);
        }
        let (backtrace, registers) = unwound;

        let pc = registers.general[PC];
        let instruction = pc.and_then(|pc| access::instruction(self, pc, &registers));
        let region = fault.and_then(|fault| {
            let sp = registers.general[SP].unwrap_or(fault.frame_address);
            let stack = (agent.stack(memory).unwrap_or_default(), sp);
            let is_memory = |address| memory.read(agent.core, address, &mut [0]).is_ok();
            access::region(self, &Fault::new(&fault, instruction), stack, is_memory)
        });
        Some(Explanation { trap: trap.into(), backtrace, instruction, region })
    }

    fn unwind_panic(
        &self,
        walker: &Walker<'_>,
        origin: Option<Position>,
        stack: &mut impl Stack,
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

    /// Also gives the registers at the faulting instruction.
    fn unwind_fault(
        &self,
        walker: &Walker<'_>,
        fault: &CortexMFault,
        origin: Option<Position>,
        stack: &mut impl Stack,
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
        (Backtrace { rows: rows::of(self, &steps), end }, registers)
    }
}

fn origin(Snapshot { origin, ipsr, psp, .. }: &Snapshot) -> Position {
    let mut general = [None; 16];
    for (register, value) in [(PC, origin.pc), (SP, origin.sp), (LR, origin.lr), (R7, origin.r7)] {
        general[register] = Some(value);
    }
    Position::stopped(Registers { general, xpsr: Some(THUMB_STATE | ipsr), psp: Some(*psp) })
}

/// EXC_RETURN and r7, as the handler was entered.
type Entry = Result<(Return, Option<u32>), End>;

fn leave_handler(walker: &Walker<'_>, mut position: Position, stack: &mut impl Stack) -> Entry {
    for _ in 0..MAX_HANDLER_CALLS {
        match walker.leave(&position, stack)? {
            Outer::Caller(caller) => position = caller,
            Outer::Exception(exc_return, left) => return Ok((exc_return, left.general[R7])),
        }
    }
    Err(End::TooDeep)
}

/// With no snapshot: a handler in Rust first pushes r7 and lr, next to a frame on the main stack.
fn find_handlers_record(fault: &CortexMFault, stack: &mut impl Stack) -> Entry {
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
    stack: &mut impl Stack,
    steps: &mut Vec<Step>,
) -> Result<Position, End> {
    let registers = pop_frame_record(&registers, stack)?;
    walker.cross(walker.return_from(None, registers)?, stack, steps)
}
