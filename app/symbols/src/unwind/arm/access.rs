//! What a faulting Thumb instruction does.

use ipcscope_model::stack::{Access, Instruction};

use super::SP;
use crate::unwind::Registers;

/// A 32-bit instruction's first half says whether it loads or stores. Only cores that latch the
/// address have those, so only a 16-bit one's is worked out.
pub(super) fn decode(code: u32, registers: &Registers) -> Option<Instruction> {
    let bits = |low: u32, count: u32| code >> low & ((1 << count) - 1);
    let (low, sp) = (|at| registers.general[bits(at, 3) as usize], registers.general[SP]);
    let plus = |base: Option<u32>, offset: u32| Some(base?.wrapping_add(offset));
    let is_store = bits(11, 1) == 0;
    let (is_write, size, address) = match code {
        0x4800..0x5000 => (false, 4, None),
        0x5000..0x6000 => {
            let size = [4, 2, 1, 1, 4, 2, 1, 2][bits(9, 3) as usize];
            (bits(9, 3) < 3, size, low(6).and_then(|index| plus(low(3), index)))
        }
        0x6000..0x7000 => (is_store, 4, plus(low(3), 4 * bits(6, 5))),
        0x7000..0x8000 => (is_store, 1, plus(low(3), bits(6, 5))),
        0x8000..0x9000 => (is_store, 2, plus(low(3), 2 * bits(6, 5))),
        0x9000..0xa000 => (is_store, 4, plus(sp, 4 * bits(0, 8))),
        0xb400..0xb600 => (true, 4, plus(sp, (4 * bits(0, 9).count_ones()).wrapping_neg())),
        0xbc00..0xbe00 => (false, 4, sp),
        0xbe00..0xbf00 => return Some(Instruction::Breakpoint),
        0xc000..0xd000 => (is_store, 4, low(8)),
        0xde00..0xdf00 | 0xf7f0..0xf800 => return Some(Instruction::Undefined),
        0xdf00..0xe000 => return Some(Instruction::SupervisorCall),
        // Multiple, dual and exclusive; the FPU's; and single ones.
        0xe800..0xea00 | 0xec00..0xee00 | 0xf800..0xfa00 => (bits(4, 1) == 0, 4, None),
        _ => return None,
    };
    let is_unaligned = address.is_some_and(|address| !address.is_multiple_of(size));
    Some(Instruction::Access(Access { is_write, address, is_unaligned }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loads_and_stores_give_their_direction_and_any_address_that_is_known() {
        let mut registers = Registers::default();
        (registers.general[1], registers.general[2]) = (Some(0x2000_0000), Some(6));
        registers.general[SP] = Some(0x2000_1000);
        // As the GNU assembler encodes them.
        for (text, code, is_write, address, is_unaligned) in [
            ("str r0, [r1, #8]", 0x6088, true, Some(0x2000_0008), false),
            ("ldrb r0, [r1, #3]", 0x78c8, false, Some(0x2000_0003), false),
            ("ldrh r0, [r1, #6]", 0x88c8, false, Some(0x2000_0006), false),
            ("ldr r0, [r1, r2]", 0x5888, false, Some(0x2000_0006), true),
            ("strh r0, [r1, r2]", 0x5288, true, Some(0x2000_0006), false),
            ("ldrsb r0, [r1, r2]", 0x5688, false, Some(0x2000_0006), false),
            ("str r0, [r4]", 0x6020, true, None, false),
            ("str r0, [sp, #16]", 0x9004, true, Some(0x2000_1010), false),
            ("push {r4, r7, lr}", 0xb590, true, Some(0x2000_0ff4), false),
            ("ldm r2!, {r0}", 0xca01, false, Some(6), true),
            ("strd r0, r3, [r1]", 0xe9c1, true, None, false),
            ("ldr.w r8, [r1]", 0xf8d1, false, None, false),
            ("vstr s0, [r1]", 0xed81, true, None, false),
        ] {
            let access = Access { is_write, address, is_unaligned };
            assert_eq!(decode(code, &registers), Some(Instruction::Access(access)), "{text}");
        }
        assert_eq!(decode(0x1888, &registers), None, "adds r0, r1, r2");
    }
}
