//! The few Thumb instructions that a backtrace depends on.

use crate::Elf;
use crate::thumb::branch;
use crate::unwind::walk::Call;

const BX_LR: u16 = 0x4770;
const MOV_R7_SP: u16 = 0x466f;
/// With a number of words in its low byte.
const ADD_R7_SP: u16 = 0xaf00;
/// With more registers in its low seven bits.
const PUSH_R7_LR: u16 = 0xb580;
const POP_WIDE: u16 = 0xe8bd;
/// Tells a `bl` from a `b.w`, in its second half.
const LINKS: u32 = 1 << 14;

/// The length of the instruction at `address`, if it is a `bl` or a `blx`.
pub(super) fn call_length(elf: &Elf, address: u32) -> Option<u32> {
    match elf.halfword(address)? {
        first if first & 0xff87 == 0x4780 => Some(2),
        0xf000..0xf800 if elf.halfword(address.wrapping_add(2))? & 0xd000 == 0xd000 => Some(4),
        _ => None,
    }
}

/// The instruction that ends at `address`, if it is a call.
pub(super) fn call_before(elf: &Elf, address: u32) -> Option<Call> {
    let second = u32::from(elf.halfword(address.wrapping_sub(2))?);
    if second & 0xff83 == 0x4780 {
        return Some(Call::Indirect);
    }
    let start = address.wrapping_sub(4);
    let target = branch(start, second << 16 | u32::from(elf.halfword(start)?))?;
    (second & LINKS != 0).then_some(Call::Direct(target))
}

/// Whether the function at `address` begins by pushing r7 and lr, and pointing r7 at them.
pub(super) fn has_frame_record(elf: &Elf, address: u32) -> bool {
    let start = elf.symbol_at(address).filter(|it| it.is_function).map(|it| it.address);
    let at = |offset| elf.halfword(start?.wrapping_add(offset));
    at(0).zip(at(2)).is_some_and(|(push, point)| {
        let below = (push & 0x7f).count_ones() as u16;
        push & !0x7f == PUSH_R7_LR
            && (point == ADD_R7_SP | below || point == MOV_R7_SP && below == 0)
    })
}

/// Whether a function at `address` has put back all that it saved, and only has to branch. LLVM
/// leaves that out of its call frame information.
pub(super) fn is_leaving(elf: &Elf, address: u32) -> bool {
    let before = |bytes| elf.halfword(address.wrapping_sub(bytes));
    let has_popped_lr =
        before(4) == Some(POP_WIDE) && before(2).is_some_and(|list| list & 0xc000 == 0x4000);
    has_popped_lr || before(0) == Some(BX_LR)
}
