//! Each hart's debug mode, which QEMU lacks.

use super::triggers::{TDATA1, TDATA2, TSELECT, Triggers};
use super::{RV32, Request, X0};
use crate::DebugEvent;
use crate::architecture::DebugHardware;
use crate::cores::Cores;
use crate::register_names::RegisterNames;
use crate::transfer::{Fault, Reply, Transfer};

/// In `dmstatus`, where each is a pair of bits: for any of the selected harts, and for all.
pub(super) const HALTED: u32 = 0b11 << 8;
const RUNNING: u32 = 0b11 << 10;
const RESUMED: u32 = 0b11 << 16;
const WAS_RESET: u32 = 0b11 << 18;

const DCSR: u16 = 0x7B0;
/// The version of the specification, and machine mode.
const DCSR_FIXED: u32 = 4 << 28 | 0b11;
const EBREAKM: u32 = 1 << 15;
const STEP: u32 = 1 << 2;
const DPC: u16 = 0x7B1;

/// The CSRs that are QEMU's own. They can only be read.
const MACHINE_CSRS: [(u16, &str); 10] = [
    (0x300, "mstatus"),
    (0x301, "misa"),
    (0x304, "mie"),
    (0x305, "mtvec"),
    (0x340, "mscratch"),
    (0x341, "mepc"),
    (0x342, "mcause"),
    (0x343, "mtval"),
    (0x344, "mip"),
    (0xF14, "mhartid"),
];

/// Why a hart is halted, as `dcsr` says it.
#[derive(Clone, Copy, Debug, Default)]
enum Cause {
    Ebreak = 1,
    Trigger = 2,
    #[default]
    Request = 3,
    Step = 4,
}

#[derive(Debug)]
pub(super) struct Harts {
    harts: Vec<Hart>,
    /// The harts are all alike.
    names: RegisterNames,
}

#[derive(Clone, Debug, Default)]
struct Hart {
    /// The bits of `dcsr` that a debugger sets.
    control: u32,
    cause: Cause,
    /// Those bits of `dmstatus` that stay set.
    history: u32,
    triggers: Triggers,
    file: Option<RegisterFile>,
}

/// A halted hart's x0 to x31 and pc. A debugger borrows one of them for each CSR that it touches,
/// and the stub would pause every hart each time.
#[derive(Clone, Debug)]
struct RegisterFile {
    found: Vec<u32>,
    now: Vec<u32>,
}

impl Harts {
    pub fn new(count: usize) -> Self {
        Self { harts: vec![Hart::default(); count], names: RegisterNames::default() }
    }

    fn answer(&mut self, cores: &mut Cores, core: usize, request: Request) -> Reply {
        let (hart, is_halted) = (&mut self.harts[core], cores.is_halted(core));
        match request {
            Request::Status => {
                return Ok(vec![hart.history | if is_halted { HALTED } else { RUNNING }]);
            }
            Request::AcknowledgeReset => hart.history &= !WAS_RESET,
            Request::Halt => self.halt(cores, core, Cause::Request),
            Request::Resume if is_halted => self.resume(cores, core)?,
            Request::Resume => hart.history &= !RESUMED,
            _ if !is_halted => return Err(Fault::Bus),
            Request::Read(register) => return Ok(vec![self.read(cores, core, register)?]),
            Request::Write(register, value) => self.write(cores, core, register, value)?,
        }
        Ok(Vec::new())
    }

    fn halt(&mut self, cores: &mut Cores, core: usize, cause: Cause) {
        if !cores.is_halted(core) {
            self.harts[core].cause = cause;
            cores.halt(core);
        }
    }

    fn resume(&mut self, cores: &mut Cores, core: usize) -> Result<(), Fault> {
        let hart = &mut self.harts[core];
        hart.history |= RESUMED;
        if let Some(RegisterFile { found, now }) = hart.file.take() {
            let mut changed = (0..).zip(now).filter(|&(at, now)| found[at as usize] != now);
            changed.try_for_each(|(number, now)| cores.stub.write_register(core, number, now))?;
        }
        if hart.control & STEP == 0 {
            cores.resume(core);
            return Ok(());
        }
        let pc = cores.stub.pc(core)?;
        if self.breakpoints(cores, core).contains(&pc) {
            self.harts[core].cause = self.cause_at(core, pc);
            return Ok(());
        }
        self.harts[core].cause = Cause::Step;
        cores.step(core)
    }

    fn cause_at(&self, core: usize, breakpoint: u32) -> Cause {
        let mut triggers = self.harts[core].triggers.addresses();
        if triggers.any(|it| it == breakpoint) { Cause::Trigger } else { Cause::Ebreak }
    }

    fn read(&mut self, cores: &mut Cores, core: usize, register: u16) -> Result<u32, Fault> {
        let hart = &mut self.harts[core];
        if register == DCSR {
            Ok(DCSR_FIXED | hart.control | (hart.cause as u32) << 6)
        } else if let Some((_, name)) = MACHINE_CSRS.iter().find(|(csr, _)| *csr == register) {
            Ok(self.names.read(&mut cores.stub, core, name)? as u32)
        } else if let Some(value) = hart.triggers.read(register) {
            Ok(value)
        } else {
            hart.general(cores, core, register).copied()
        }
    }

    fn write(
        &mut self,
        cores: &mut Cores,
        core: usize,
        register: u16,
        value: u32,
    ) -> Result<(), Fault> {
        let hart = &mut self.harts[core];
        match register {
            X0 => {}
            DCSR => {
                let before = std::mem::replace(&mut hart.control, value & (EBREAKM | STEP));
                if (before ^ value) & EBREAKM != 0 {
                    cores.log.record(DebugEvent::Ebreak { core, halts: value & EBREAKM != 0 });
                }
            }
            TSELECT => hart.triggers.write(register, value),
            TDATA1 | TDATA2 => {
                let before = hart.triggers.selected_address();
                hart.triggers.write(register, value);
                let (index, address) = (hart.triggers.selected, hart.triggers.selected_address());
                if address != before {
                    cores.log.record(DebugEvent::Trigger { core, index, address });
                }
            }
            _ => *hart.general(cores, core, register)? = value,
        }
        Ok(())
    }
}

impl Hart {
    fn general(
        &mut self,
        cores: &mut Cores,
        core: usize,
        register: u16,
    ) -> Result<&mut u32, Fault> {
        let number = match register {
            DPC => RV32.pc as usize,
            _ if (X0..X0 + 32).contains(&register) => usize::from(register - X0),
            _ => return Err(Fault::Bus),
        };
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                let found = cores.stub.read_registers(core, RV32.pc as usize + 1)?;
                RegisterFile { now: found.clone(), found }
            }
        };
        Ok(&mut self.file.insert(file).now[number])
    }
}

impl DebugHardware for Harts {
    fn perform(&mut self, cores: &mut Cores, transfer: &Transfer) -> Option<Reply> {
        let &Transfer::Hart { core, request } = transfer else { return None };
        Some(self.answer(cores, core, request))
    }

    fn breakpoints(&self, cores: &Cores, core: usize) -> Vec<u32> {
        let Hart { control, triggers, .. } = &self.harts[core];
        let ebreaks = (control & EBREAKM != 0).then(|| cores.break_instructions.addresses());
        triggers.addresses().chain(ebreaks.into_iter().flatten()).collect()
    }

    fn on_breakpoint(&mut self, cores: &mut Cores, core: usize, pc: u32) {
        self.halt(cores, core, self.cause_at(core, pc));
    }

    /// `dcsr` and the triggers are part of the hart, so they are reset with it.
    fn reset(&mut self, cores: &mut Cores, halting: &[usize]) -> Result<(), Fault> {
        cores.reset()?;
        for core in cores.all() {
            self.harts[core] = Hart { history: WAS_RESET, ..Hart::default() };
            if halting.contains(&core) { cores.halt(core) } else { cores.resume(core) }
        }
        Ok(())
    }
}
