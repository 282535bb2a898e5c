//! Leaving code that has no call frame information, by reading its instructions.

use std::collections::HashMap;
use std::ops::Range;

use ipcscope_model::stack::End;

use super::code::{Op, Place};
use super::{RA, S0, SP, ZERO};
use crate::unwind::Registers;
use crate::unwind::stack::Stack;

const MEPC: u32 = 0x341;
const MCAUSE: u32 = 0x342;
/// Enough for a trap's entry that saves and restores every register, the FPU's too.
const MAX_INSTRUCTIONS: usize = 256;

/// Gives the instruction at an address, and its length.
pub(super) type Code<'a> = &'a dyn Fn(u32) -> Option<(Op, u32)>;

/// The registers as a trap's entry will leave them at its `mret`, if it comes to one with no branch
/// taken. So any layout of frame is understood, and mepc is found if the entry has saved it.
pub(super) fn run_to_mret(
    code: Code<'_>,
    mut registers: Registers,
    stack: &mut dyn Stack,
) -> Result<Registers, End> {
    let mut pc = registers.pc.ok_or(End::UnknownRegister)?;
    let mut stored = HashMap::new();
    for _ in 0..MAX_INSTRUCTIONS {
        let (op, length) = code(pc).ok_or(End::NoUnwindInfo)?;
        pc = pc.wrapping_add(length);
        registers.general[ZERO] = Some(0);
        let general = registers.general;
        let sum = |base: usize, offset| Some(general[base]?.wrapping_add(offset));
        let word = |it: Place| sum(it.base, it.offset).filter(|_| it.size == 4);
        let (to, value) = match op {
            Op::Mret => return Ok(registers),
            Op::Set { to, base, offset } => (to, sum(base, offset)),
            Op::Store { from, place } => {
                stored.extend(word(place).map(|address| (address, general[from])));
                continue;
            }
            Op::Load { to, place } => match word(place) {
                Some(address) if let Some(&value) = stored.get(&address) => (to, value),
                // Any other address may be a device's.
                Some(address) if place.base == SP => (to, Some(stack.word(address)?)),
                _ => (to, None),
            },
            // This is no trap's entry.
            Op::Jump { link: ZERO, base: RA, .. } => break,
            Op::Jump { link: ZERO, base, offset } => {
                pc = sum(base, offset).ok_or(End::NoUnwindInfo)?;
                continue;
            }
            Op::Jump { link: to, .. } | Op::Other { to } => (to, None),
            Op::Read { to, csr } => (to, tracked(&mut registers, csr).and_then(|it| *it)),
            Op::Swap { to, csr, from } => {
                let known = tracked(&mut registers, csr);
                (to, known.and_then(|it| std::mem::replace(it, general[from])))
            }
        };
        registers.general[to] = value;
    }
    Err(End::NoUnwindInfo)
}

fn tracked(registers: &mut Registers, csr: u32) -> Option<&mut Option<u32>> {
    match csr {
        MEPC => Some(&mut registers.mepc),
        MCAUSE => Some(&mut registers.mcause),
        _ => None,
    }
}

/// The registers as a compiled function will leave them, from what its instructions in `before` did to
/// make its frame. Those that free it are passed over, as they are on the way to some other return.
pub(super) fn undo_prologue(
    code: Code<'_>,
    before: Range<u32>,
    registers: &Registers,
    stack: &mut dyn Stack,
) -> Result<Registers, End> {
    let (mut pc, mut depth, mut saved) = (before.start, 0_u32, HashMap::new());
    while pc < before.end {
        let (op, length) = code(pc).ok_or(End::NoUnwindInfo)?;
        pc = pc.saturating_add(length);
        match op {
            Op::Set { to: SP, base: SP, offset } if (offset as i32) < 0 => {
                depth = depth.wrapping_sub(offset);
            }
            Op::Set { to: SP, base: SP, .. } => {}
            Op::Set { to: SP, .. } | Op::Other { to: SP } => return Err(End::NoUnwindInfo),
            // A later store of either is a spill.
            Op::Store { from: from @ (RA | S0), place: Place { base: SP, offset, .. } } => {
                saved.entry(from).or_insert(offset.wrapping_sub(depth));
            }
            _ => {}
        }
    }
    let (top, mut left) = (registers.general[SP].ok_or(End::UnknownRegister)?, *registers);
    let top = top.wrapping_add(depth);
    for (register, offset) in saved {
        left.general[register] = Some(stack.word(top.wrapping_add(offset))?);
    }
    left.general[SP] = Some(top);
    Ok(left)
}
