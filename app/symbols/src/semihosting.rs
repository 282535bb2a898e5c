//! Whether an image makes semihosting calls.

use ipcscope_model::Architecture;

use crate::Elf;

impl Elf {
    /// Whether any function has the instructions that call for semihosting.
    pub fn calls_semihosting(&self) -> bool {
        let has_call = match self.architecture {
            Architecture::Arm => has_bkpt_call,
            Architecture::Riscv => has_ebreak_call,
        };
        let functions = self.symbols().iter().filter(|symbol| symbol.is_function);
        functions.filter_map(|it| self.bytes_at(it.address, it.size)).any(has_call)
    }
}

fn has_bkpt_call(code: &[u8]) -> bool {
    let mut halves = code.as_chunks().0.iter().copied().map(u16::from_le_bytes);
    while let Some(half) = halves.next() {
        match half {
            0xBEAB => return true,
            // The second half of a branch can look the same.
            0xE800.. => _ = halves.next(),
            _ => {}
        }
    }
    false
}

fn has_ebreak_call(code: &[u8]) -> bool {
    // `slli x0, x0, 0x1f`, `ebreak` and `srai x0, x0, 7`.
    let call = [0x01F0_1013, 0x0010_0073, 0x4070_5013].map(u32::to_le_bytes);
    code.windows(12).step_by(2).any(|it| it == call.as_flattened())
}
