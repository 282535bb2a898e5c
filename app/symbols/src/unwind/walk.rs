//! Going from each function to its caller, for as long as the stack makes sense.

use ipcscope_model::stack::{End, Exception, THUMB_STATE};
use object::Object;

use super::cfi::Cfi;
use super::exception::Return;
use super::stack::Stack;
use super::thumb::{self, Call};
use super::{LR, PC, R7, Registers, SP};
use crate::Elf;

/// As many of the smallest frames as 512 KiB holds.
const MAX_STEPS: usize = 1 << 16;
/// The return address of a function that secure code called.
const FNC_RETURN: u32 = 0xfeff_ffff;

/// One frame on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// A function, by an address in its present instruction.
    At(u32),
    Exception(Exception),
    /// Calls of which nothing is known.
    Lost,
}

/// A function that is under way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub registers: Registers,
    /// Its pc is a return address.
    pub is_caller: bool,
}

/// What a function returns to.
pub(super) enum Outer {
    Caller(Position),
    /// With the registers that the handler leaves.
    Exception(Return, Registers),
}

pub(super) struct Walker<'a> {
    elf: &'a Elf,
    cfi: Cfi,
    /// The reset handler.
    entry: u32,
}

impl Position {
    pub fn stopped(registers: Registers) -> Self {
        Self { registers, is_caller: false }
    }

    /// A return address may be on the next line, or past the end of the function.
    fn address(&self) -> Result<u32, End> {
        let pc = self.registers.general[PC].ok_or(End::UnknownRegister)? & !1;
        Ok(if self.is_caller { pc.wrapping_sub(2) } else { pc })
    }
}

impl<'a> Walker<'a> {
    pub fn new(elf: &'a Elf) -> Self {
        Self { elf, cfi: Cfi::of(elf), entry: elf.file().entry() as u32 & !1 }
    }

    /// Appends every frame from `position` on.
    pub fn walk(
        &self,
        mut position: Position,
        stack: &mut impl Stack,
        steps: &mut Vec<Step>,
    ) -> End {
        while steps.len() < MAX_STEPS {
            let next = position.address().and_then(|address| {
                steps.push(Step::At(address));
                self.cross(self.leave(&position, stack)?, stack, steps)
            });
            match next {
                Ok(next) => position = next,
                Err(end) => return end,
            }
        }
        End::TooDeep
    }

    /// The function that `outer` stands for, which may be beyond an exception's frame.
    pub fn cross(
        &self,
        outer: Outer,
        stack: &mut impl Stack,
        steps: &mut Vec<Step>,
    ) -> Result<Position, End> {
        match outer {
            Outer::Caller(position) => Ok(position),
            Outer::Exception(exc_return, handler) => {
                steps.push(Step::Exception(exc_return.describe(handler.xpsr)));
                exc_return.unstack(&handler, stack).map(Position::stopped)
            }
        }
    }

    pub fn leave(&self, position: &Position, stack: &mut impl Stack) -> Result<Outer, End> {
        let (address, Position { registers, is_caller }) = (position.address()?, *position);
        let start = self.cfi.start(address);
        let is_astray = registers.xpsr.is_some_and(|xpsr| xpsr & THUMB_STATE == 0)
            || start.is_none() && self.elf.frames(address).is_empty();
        if !is_caller && (is_astray || thumb::is_leaving(self.elf, address)) {
            return self.return_from(None, registers);
        }
        if start == Some(self.entry) {
            return Err(End::Entry);
        }
        if !is_caller && start.is_none() {
            // Assembly, which may have moved sp. A caller with a frame pointer does not need that.
            let mut registers = registers;
            registers.general[SP] = None;
            return self.return_from(None, registers).or(Err(End::NoUnwindInfo));
        }
        let (left, has_changed_stacks) = match start {
            // A library that was built without debug information, as Rust's own may be.
            None if thumb::has_frame_record(self.elf, address) => {
                (pop_frame_record(&registers, stack)?, false)
            }
            _ => self.cfi.leave(address, &registers, stack)?,
        };
        match registers.general[SP].zip(left.general[SP]).filter(|_| !has_changed_stacks) {
            Some((inner, outer)) if outer < inner || outer == inner && is_caller => {
                Err(if left.general[LR].is_some() { End::Corrupt } else { End::NoUnwindInfo })
            }
            _ => self.return_from(start, left),
        }
    }

    /// Follows lr out of the function that starts at `callee`, if it is a true return address.
    pub fn return_from(&self, callee: Option<u32>, mut registers: Registers) -> Result<Outer, End> {
        let lr = registers.general[LR].take().ok_or(End::UnknownRegister)?;
        if let Some(exc_return) = Return::new(lr) {
            return Ok(Outer::Exception(exc_return, registers));
        }
        let address = lr & !1;
        let is_function = self.cfi.start(address) == Some(address);
        match thumb::call_before(self.elf, address).filter(|_| lr != address) {
            // What a reset, or the start of a task, leaves in lr.
            _ if lr == u32::MAX || lr == 0 => Err(End::Entry),
            _ if lr == FNC_RETURN => Err(End::OtherSecurityState),
            // A task returns to the start of a function, which may follow another's last call.
            Some(Call::Direct(target)) if is_function && callee.is_some_and(|it| it != target) => {
                Err(End::Entry)
            }
            Some(_) => {
                registers.general[PC] = Some(address);
                Ok(Outer::Caller(Position { registers, is_caller: true }))
            }
            None if is_function => Err(End::Entry),
            None if lr == address || thumb::halfword(self.elf, address).is_some() => {
                Err(End::Corrupt)
            }
            None => Err(End::Outside(address)),
        }
    }
}

/// What is known of the registers once a function has returned whose r7 points to the r7 and lr
/// that it pushed.
pub(super) fn pop_frame_record(
    inner: &Registers,
    stack: &mut impl Stack,
) -> Result<Registers, End> {
    let record = inner.general[R7].ok_or(End::UnknownRegister)?;
    let mut general = [None; 16];
    [general[R7], general[LR]] = stack.words(record)?.map(Some);
    general[SP] = Some(record.wrapping_add(8));
    Ok(Registers { general, ..*inner })
}
