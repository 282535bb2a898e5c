//! Going from each function to its caller, for as long as the stack makes sense.

use ipcscope_model::stack::{End, Exception, Mcause};
use object::Object;

use super::Registers;
use super::cfi::Cfi;
use super::stack::Stack;
use crate::Elf;

/// The most calls between a fault's handler and the agent.
pub(super) const MAX_HANDLER_CALLS: usize = 32;
/// As many of the smallest frames as 512 KiB holds.
const MAX_STEPS: usize = 1 << 16;

/// One frame on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// A function, by an address in its present instruction.
    At(u32),
    Exception(Exception),
    Trap(Option<Mcause>),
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

/// An instruction that calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Call {
    /// With its target.
    Direct(u32),
    Indirect,
}

pub(super) struct Walker<'a> {
    pub elf: &'a Elf,
    pub cfi: Cfi,
    /// The reset handler.
    entry: u32,
}

impl Position {
    pub fn stopped(registers: Registers) -> Self {
        Self { registers, is_caller: false }
    }

    /// A return address may be on the next line, or past the end of the function.
    pub fn address(&self) -> Result<u32, End> {
        let pc = self.registers.pc.ok_or(End::UnknownRegister)? & !1;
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
        stack: &mut dyn Stack,
        steps: &mut Vec<Step>,
    ) -> End {
        while steps.len() < MAX_STEPS {
            let next = position.address().and_then(|address| {
                steps.push(Step::At(address));
                self.elf.isa().step_out(self, &position, stack, steps)
            });
            match next {
                Ok(next) => position = next,
                Err(end) => return end,
            }
        }
        End::TooDeep
    }

    /// Whether the function that starts at `start` is where the image begins.
    pub fn is_entry(&self, start: Option<u32>) -> bool {
        start == Some(self.entry)
    }

    /// Fails unless `left`, the registers as the function at `position` returns, have freed its frame.
    pub fn check_frame(&self, position: &Position, left: &Registers) -> Result<(), End> {
        let (sp, link) = self.elf.isa().sp_and_link();
        match position.registers.general[sp].zip(left.general[sp]) {
            Some((inner, outer)) if outer < inner || outer == inner && position.is_caller => {
                Err(if left.general[link].is_some() { End::Corrupt } else { End::NoUnwindInfo })
            }
            _ => Ok(()),
        }
    }

    /// Returns to `address` from the function that starts at `callee`, if `call` comes before it.
    pub fn return_to(
        &self,
        (address, call): (u32, Option<Call>),
        callee: Option<u32>,
        registers: Registers,
    ) -> Result<Position, End> {
        let is_function = self.cfi.start(address) == Some(address);
        match call {
            // A task returns to the start of a function, which may follow another's last call.
            Some(Call::Direct(target)) if is_function && callee.is_some_and(|it| it != target) => {
                Err(End::Entry)
            }
            Some(_) => {
                let registers = Registers { pc: Some(address), ..registers };
                Ok(Position { registers, is_caller: true })
            }
            None if is_function => Err(End::Entry),
            None if self.elf.halfword(address).is_some() => Err(End::Corrupt),
            None => Err(End::Outside(address)),
        }
    }
}
