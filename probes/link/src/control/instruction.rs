//! The instructions that call for a debugger.

use ipcscope_model::Architecture;

use super::Halt;

const C_EBREAK: u16 = 0x9002;
const EBREAK: u32 = 0x0010_0073;
/// `slli x0, x0, 0x1f` and `srai x0, x0, 7`, which do nothing but mark a semihosting call.
const BEFORE_CALL: u32 = 0x01F0_1013;
const AFTER_CALL: u32 = 0x4070_5013;

/// That of the instruction at which a semihosting call halts.
pub(super) fn call_length(architecture: Architecture) -> u32 {
    match architecture {
        Architecture::Arm => 2,
        Architecture::Riscv => 4,
    }
}

/// What the one at `pc` asks for, and its length. `half_at` reads the code.
pub(super) fn decode(
    architecture: Architecture,
    pc: u32,
    mut half_at: impl FnMut(u32) -> Option<u16>,
) -> Option<(Halt, u32)> {
    let first = half_at(pc)?;
    let mut is_at = |offset: i32, word: u32| {
        let [low, high] = [0, 2].map(|half| half_at(pc.wrapping_add_signed(offset + half)));
        (low, high) == (Some(word as u16), Some((word >> 16) as u16))
    };
    match (architecture, first) {
        (Architecture::Arm, 0xBEAB) => Some((Halt::Semihosting, 2)),
        (Architecture::Arm, 0xBE00..=0xBEFF) | (Architecture::Riscv, C_EBREAK) => {
            Some((Halt::Instruction, 2))
        }
        (Architecture::Riscv, _) if is_at(0, EBREAK) => {
            let is_call = is_at(-4, BEFORE_CALL) && is_at(4, AFTER_CALL);
            Some((if is_call { Halt::Semihosting } else { Halt::Instruction }, 4))
        }
        _ => None,
    }
}
