//! What is at the address that a fault used.

use ipcscope_model::stack::{Cause, Fault, Region, Unit};
use ipcscope_wire::layout::Stack;

use crate::Elf;

/// The largest offset from a null pointer that is taken for one.
const NULL_REACH: u32 = 0x100;
/// The most that one instruction pushes: Arm's s0 to s31.
const PUSH_REACH: u32 = 128;
/// How far below its stack a function's frame is taken to reach.
const FRAME_REACH: u32 = 4096;

/// What is at a fault's address. `is_memory` says whether the probe can read an address.
pub(super) fn of(
    elf: &Elf,
    fault: &Fault,
    (stack, sp): (Stack, u32),
    is_memory: impl FnOnce(u32) -> bool,
) -> Option<Region> {
    let address = fault.address?;
    let is_below = |end: u32, reach: u32| (1..=reach).contains(&end.wrapping_sub(address));
    let is_stack_spent = stack.painted != 0 && sp < stack.bottom.saturating_add(PUSH_REACH);
    if address < NULL_REACH {
        Some(Region::Null)
    } else if is_below(sp, PUSH_REACH) || is_stack_spent && is_below(stack.bottom, FRAME_REACH) {
        Some(Region::BelowStack)
    } else if let Some(symbol) = elf.symbol_at(address).filter(|it| !it.name.starts_with('.')) {
        Some(Region::Named(symbol.demangled()))
    } else if elf.bytes_at(address, 1).is_some() {
        Some(Region::ReadOnly)
    } else if elf.isa().is_device(address) {
        Some(Region::Device)
    } else {
        let (Cause::Access(unit) | Cause::Fetch(unit)) = fault.cause else { return None };
        let region = match unit {
            Unit::Bus => Region::Unmapped,
            Unit::Physical => Region::NoMemory,
            _ => return None,
        };
        (!is_memory(address & !3)).then_some(region)
    }
}
