//! The registers of the selected hart, which is halted.

use ipcscope_model::Architecture;

use super::Harts;
use super::module::X0;
use crate::Register;
use crate::control::{ControlError, Result};

const DPC: u16 = 0x7B1;

const CSRS: [(&str, u16); 8] = [
    ("pc", DPC),
    ("mstatus", 0x300),
    ("mie", 0x304),
    ("mip", 0x344),
    ("mtvec", 0x305),
    ("mepc", 0x341),
    ("mcause", 0x342),
    ("mtval", 0x343),
];

pub(super) fn number(register: Register) -> u16 {
    match register {
        Register::Pc => DPC,
        Register::Sp => X0 + 2,
        Register::FirstArgument => X0 + 10,
        Register::SecondArgument => X0 + 11,
    }
}

impl Harts {
    /// x1 to x31, pc, and the CSRs that tell of traps, as far as the hart has them.
    pub(super) fn all_registers(&mut self) -> Result<Vec<(String, u32)>> {
        let general = Architecture::Riscv.register_names().iter().copied().zip(X0..X0 + 32);
        let mut all = Vec::new();
        for (name, number) in general.skip(1).chain(CSRS) {
            all.extend(self.module.register(number)?.map(|value| (name.to_owned(), value)));
        }
        Ok(all)
    }

    /// A register that every hart has.
    pub(super) fn get(&mut self, number: u16) -> Result<u32> {
        self.module.register(number)?.ok_or(ControlError::NoRegister)
    }

    pub(super) fn set(&mut self, number: u16, value: u32) -> Result {
        self.module.set_register(number, value)?.then_some(()).ok_or(ControlError::NoRegister)
    }
}
