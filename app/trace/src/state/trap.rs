//! Puts a captured fault or panic into words.

use ipcscope_model::{SourceId, printable};
use ipcscope_wire::tables::{self, CortexMFault};
use ipcscope_wire::vocabulary::TrapKind;

/// A fault or a panic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    /// When it happened.
    pub time_ns: u64,
    /// The index of the core.
    pub core: usize,
    /// What happened, such as `bus fault at address 0x70000000`. Safe to print.
    pub cause: String,
    /// The function and line.
    pub source: Option<SourceId>,
    /// The registers that show it, by name.
    pub registers: Vec<(&'static str, u32)>,
}

/// The causes in CFSR, by bit.
const FAULTS: [(u32, &str); 17] = [
    (20, "stack overflow"),
    (4, "memory protection fault while entering an exception"),
    (12, "bus fault while entering an exception"),
    (3, "memory protection fault while leaving an exception"),
    (11, "bus fault while leaving an exception"),
    (0, "memory protection fault on an instruction fetch"),
    (1, "memory protection fault"),
    (5, "memory protection fault while saving floating-point state"),
    (8, "bus fault on an instruction fetch"),
    (9, "bus fault"),
    (10, "bus fault on an earlier store"),
    (13, "bus fault while saving floating-point state"),
    (16, "undefined instruction"),
    (17, "jump to an address that is not Thumb code"),
    (18, "invalid return from an exception"),
    (19, "use of a coprocessor that is off"),
    (24, "unaligned access"),
];
const DIVIDE_BY_ZERO: u32 = 1 << 25;
const MMFAR_VALID: u32 = 1 << 7;
const BFAR_VALID: u32 = 1 << 15;
const HFSR_VECTOR_TABLE: u32 = 1 << 1;
const HFSR_BREAKPOINT: u32 = 1 << 31;

impl Trap {
    pub(crate) fn new(
        time_ns: u64,
        core: usize,
        raw: &tables::Trap,
        source: Option<SourceId>,
    ) -> Self {
        let (cause, registers) = match u8::try_from(raw.kind).ok().and_then(TrapKind::from_code) {
            Some(TrapKind::Panic) => (panic_cause(raw), Vec::new()),
            Some(TrapKind::CortexMFault) => {
                let fault = bytemuck::cast(raw.registers);
                (fault_cause(&fault), fault_registers(&fault))
            }
            None => (format!("trap of unknown kind {}", raw.kind), Vec::new()),
        };
        Self { time_ns, core, cause, source, registers }
    }
}

fn panic_cause(raw: &tables::Trap) -> String {
    let text = raw.text.get(..raw.text_len.into()).unwrap_or(&raw.text);
    let cut = if text.len() == raw.text.len() { "…" } else { "" };
    format!("panic: {}{cut}", printable(&String::from_utf8_lossy(text)))
}

fn fault_cause(fault: &CortexMFault) -> String {
    let cause = match FAULTS.iter().find(|(bit, _)| fault.cfsr >> bit & 1 != 0) {
        Some((_, cause)) => cause,
        None if fault.cfsr & DIVIDE_BY_ZERO != 0 => "division by zero",
        None if fault.hfsr & HFSR_VECTOR_TABLE != 0 => "bus fault on reading the vector table",
        None if fault.hfsr & HFSR_BREAKPOINT != 0 => "breakpoint with no debugger",
        None => "hard fault",
    };
    match [(BFAR_VALID, fault.bfar), (MMFAR_VALID, fault.mmfar)]
        .iter()
        .find(|(valid, _)| fault.cfsr & valid != 0)
    {
        Some((_, address)) => format!("{cause} at address {address:#010x}"),
        None => cause.to_owned(),
    }
}

fn fault_registers(fault: &CortexMFault) -> Vec<(&'static str, u32)> {
    let [r0, r1, r2, r3, r12, lr, pc, xpsr] = fault.frame;
    let stacked = [
        ("pc", pc),
        ("lr", lr),
        ("r0", r0),
        ("r1", r1),
        ("r2", r2),
        ("r3", r3),
        ("r12", r12),
        ("xpsr", xpsr),
    ];
    [&stacked[..], &[("cfsr", fault.cfsr), ("hfsr", fault.hfsr)]].concat()
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;

    #[test]
    fn an_address_is_given_only_when_the_core_says_it_is_valid() {
        let fault = |cfsr, hfsr| {
            fault_cause(&CortexMFault {
                cfsr,
                hfsr,
                bfar: 0x7000_0000,
                mmfar: 4,
                ..Zeroable::zeroed()
            })
        };
        assert_eq!(fault(0x8200, 0), "bus fault at address 0x70000000");
        assert_eq!(fault(0x0082, 0), "memory protection fault at address 0x00000004");
        assert_eq!(fault(0x0400, 0), "bus fault on an earlier store");
        assert_eq!(fault(0x0200_0000, 0), "division by zero");
        assert_eq!(fault(0, 0), "hard fault");
    }
}
