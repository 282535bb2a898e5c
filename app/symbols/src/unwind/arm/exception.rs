//! The frame that a core stacks as it takes an exception.

use ipcscope_model::stack::{End, Exception};

use super::{LR, SP};
use crate::unwind::Registers;
use crate::unwind::stack::Stack;

/// The registers of the basic frame, which pc and xPSR follow.
const STACKED: [usize; 6] = [0, 1, 2, 3, 12, LR];
const BASIC_BYTES: u32 = 32;
/// s0 to s15, FPSCR and a spare word.
const FPU_BYTES: u32 = 72;
/// ARMv8-M's additional state: a signature, a spare word, and r4 to r11.
const ADDITIONAL_BYTES: u32 = 40;
/// In the stacked xPSR: a word was left free to align the frame.
const PADDED: u32 = 1 << 9;
const EXCEPTION_NUMBER: u32 = 0x1ff;

/// EXC_RETURN, which is a handler's return address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Return(u32);

impl Return {
    const SECURE_HANDLER: u32 = 1;
    const PROCESS_STACK: u32 = 1 << 2;
    const THREAD_MODE: u32 = 1 << 3;
    const NO_FPU_STATE: u32 = 1 << 4;
    const NO_ADDITIONAL_STATE: u32 = 1 << 5;
    const SECURE_STACK: u32 = 1 << 6;

    pub fn new(address: u32) -> Option<Self> {
        (address & 0xffff_ff82 == 0xffff_ff80).then_some(Self(address))
    }

    fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    pub fn describe(self, xpsr: Option<u32>) -> Exception {
        Exception {
            number: (xpsr.unwrap_or(0) & EXCEPTION_NUMBER) as u16,
            is_on_process_stack: self.has(Self::PROCESS_STACK) && self.has(Self::THREAD_MODE),
            has_fpu_state: !self.has(Self::NO_FPU_STATE),
        }
    }

    /// The registers of what was interrupted, from those that the `handler` leaves.
    pub fn unstack(self, handler: &Registers, stack: &mut dyn Stack) -> Result<Registers, End> {
        // Older cores have both bits set.
        if self.has(Self::SECURE_STACK) != self.has(Self::SECURE_HANDLER) {
            return Err(End::OtherSecurityState);
        }
        let exception = self.describe(None);
        let address = if exception.is_on_process_stack { handler.psp } else { handler.general[SP] };
        let (mut address, mut registers) = (address.ok_or(End::UnknownRegister)?, *handler);
        if !self.has(Self::NO_ADDITIONAL_STATE) {
            let [_signature, _, saved @ ..] = stack.words::<10>(address)?;
            registers.general[4..12].copy_from_slice(&saved.map(Some));
            address = address.wrapping_add(ADDITIONAL_BYTES);
        }
        Ok(restore(registers, stack.words(address)?, address, exception))
    }
}

/// Adds to `registers` those in the basic `frame`, which lies at `address`.
pub(super) fn restore(
    mut registers: Registers,
    frame: [u32; 8],
    address: u32,
    exception: Exception,
) -> Registers {
    let [stacked @ .., pc, xpsr] = frame;
    for (register, value) in STACKED.into_iter().zip(stacked) {
        registers.general[register] = Some(value);
    }
    let fpu = if exception.has_fpu_state { FPU_BYTES } else { 0 };
    let padding = if xpsr & PADDED != 0 { 4 } else { 0 };
    registers.general[SP] = Some(address.wrapping_add(BASIC_BYTES + fpu + padding));
    Registers { pc: Some(pc), xpsr: Some(xpsr), ..registers }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word holds its own address.
    struct Addresses;

    impl Stack for Addresses {
        fn word(&mut self, address: u32) -> Result<u32, End> {
            Ok(address)
        }
    }

    #[test]
    fn each_kind_of_frame_is_found_and_has_its_size() {
        // A frame at 0x1200 has the bit for padding set in its xPSR.
        let mut handler = Registers { psp: Some(0x1200), ..Registers::default() };
        handler.general[SP] = Some(0x1000);
        let unstack = |exc_return| {
            let registers = Return::new(exc_return).unwrap().unstack(&handler, &mut Addresses)?;
            let Registers { pc, general, .. } = registers;
            Ok([pc, general[SP], general[7]].map(|value| value.unwrap_or(0)))
        };
        assert_eq!(unstack(0xffff_fff9), Ok([0x1018, 0x1020, 0]));
        assert_eq!(unstack(0xffff_ffe1), Ok([0x1018, 0x1068, 0]));
        assert_eq!(unstack(0xffff_fffd), Ok([0x1218, 0x1224, 0]));
        assert_eq!(unstack(0xffff_ffbc), Ok([0x1218, 0x1224, 0]));
        assert_eq!(unstack(0xffff_ffd9), Ok([0x1040, 0x1048, 0x1014]));
        assert_eq!(unstack(0xffff_fff8), Err(End::OtherSecurityState));
    }
}
