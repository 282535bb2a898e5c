//! The Cortex-M debug registers, which QEMU lacks.

mod fpb;
mod registers;
mod restart;

use std::ops::Range;

use crate::DebugEvent;
use crate::architecture::{Architecture, DebugHardware};
use crate::cores::Cores;
use crate::register_names::RegisterNames;
use crate::stub::Stub;
use crate::transfer::{Fault, Reply, Transfer};
use fpb::{FP_COMP, FP_CTRL, Fpb};
pub(crate) use restart::restart_an521_core;

pub(crate) const CORTEX_M: Architecture = Architecture {
    pc: 15,
    // A plain `bkpt`, and the one that calls for semihosting. Halves of other instructions often
    // look like the rest, and QEMU runs slowly near every breakpoint.
    break_instructions: &[&[0xBE00], &[0xBEAB]],
    sleep_length,
    has_debug_module: false,
    hardware: |count| {
        Box::new(DebugUnit(vec![Registers { control: C_DEBUGEN, ..Registers::default() }; count]))
    },
};

/// Where a core keeps its breakpoint unit, and its system and debug registers.
const SYSTEM_CONTROL: Range<u32> = 0xE000_2000..0xE000_F000;

const AIRCR: u32 = 0xE000_ED0C;
const AIRCR_KEY: u32 = 0x05FA;
const SYSRESETREQ: u32 = 1 << 2;

const DFSR: u32 = 0xE000_ED30;
const HALTED: u32 = 1 << 0;
const BKPT: u32 = 1 << 1;
const VCATCH: u32 = 1 << 3;

const DHCSR: u32 = 0xE000_EDF0;
const DHCSR_KEY: u32 = 0xA05F;
const C_DEBUGEN: u32 = 1 << 0;
const C_HALT: u32 = 1 << 1;
const C_STEP: u32 = 1 << 2;
const C_MASKINTS: u32 = 1 << 3;
const S_REGRDY: u32 = 1 << 16;
const S_HALT: u32 = 1 << 17;
const S_RESET_ST: u32 = 1 << 25;

const DCRSR: u32 = 0xE000_EDF4;
const REGWNR: u32 = 1 << 16;
const DCRDR: u32 = 0xE000_EDF8;

const DEMCR: u32 = 0xE000_EDFC;
const VC_CORERESET: u32 = 1 << 0;
const TRCENA: u32 = 1 << 24;

const DWT_PCSR: u32 = 0xE000_101C;

/// The debug registers of every core. As on silicon they outlast resets.
#[derive(Debug)]
struct DebugUnit(Vec<Registers>);

#[derive(Clone, Debug, Default)]
struct Registers {
    /// DHCSR's control bits, less `C_HALT`, which is set exactly while the core is halted.
    control: u32,
    was_reset: bool,
    /// Whether any debugger has looked at it. One whose description lacks the core never does.
    is_known: bool,
    dfsr: u32,
    dcrdr: u32,
    demcr: u32,
    fpb: Fpb,
    names: RegisterNames,
}

impl DebugHardware for DebugUnit {
    fn perform(&mut self, cores: &mut Cores, transfer: &Transfer) -> Option<Reply> {
        Some(match *transfer {
            Transfer::Read { core, address: DWT_PCSR, count: 1 } => {
                self.sample_pc(cores, core).map(|pc| vec![pc])
            }
            Transfer::Read { core, address, count } if SYSTEM_CONTROL.contains(&address) => {
                let addresses = (address..).step_by(4).take(count);
                addresses.map(|address| self.read(cores, core, address)).collect()
            }
            Transfer::Write { core, address, ref words, lanes }
                if SYSTEM_CONTROL.contains(&address) =>
            {
                let mut stores = (address..).step_by(4).zip(words);
                let store = |(address, word)| self.write(cores, core, address, word & lanes);
                stores.try_for_each(store).map(|()| Vec::new())
            }
            _ => return None,
        })
    }

    fn breakpoints(&self, cores: &Cores, core: usize) -> Vec<u32> {
        let Registers { control, fpb, .. } = &self.0[core];
        let all = fpb.addresses().chain(cores.break_instructions.addresses());
        if control & C_DEBUGEN != 0 { all.collect() } else { Vec::new() }
    }

    fn on_breakpoint(&mut self, cores: &mut Cores, core: usize, _: u32) {
        self.halt(cores, core, BKPT);
    }

    /// Only DEMCR catches a core at reset.
    fn reset(&mut self, cores: &mut Cores, _: &[usize]) -> Result<(), Fault> {
        self.reset_for(cores, None)
    }
}

impl DebugUnit {
    fn read(&mut self, cores: &mut Cores, core: usize, address: u32) -> Result<u32, Fault> {
        let registers = &mut self.0[core];
        let flag = |set, bit| if set { bit } else { 0 };
        Ok(match address {
            DHCSR => {
                registers.is_known = true;
                let reset = flag(std::mem::take(&mut registers.was_reset), S_RESET_ST);
                registers.control | S_REGRDY | flag(cores.is_halted(core), C_HALT | S_HALT) | reset
            }
            DFSR => registers.dfsr,
            DCRDR => registers.dcrdr,
            DEMCR => registers.demcr,
            FP_CTRL => registers.fpb.control(),
            _ if FP_COMP.contains(&address) => *registers.fpb.comparator(address).0,
            _ => cores.stub.read(core, address, 1)?[0],
        })
    }

    /// What DWT_PCSR reads as.
    fn sample_pc(&self, cores: &mut Cores, core: usize) -> Result<u32, Fault> {
        if self.0[core].demcr & TRCENA == 0 {
            Ok(0)
        } else if cores.is_halted(core) {
            Ok(u32::MAX)
        } else {
            cores.stub.pc(core)
        }
    }

    /// Other addresses in the system control space ignore writes, as they do through the stub.
    fn write(
        &mut self,
        cores: &mut Cores,
        core: usize,
        address: u32,
        value: u32,
    ) -> Result<(), Fault> {
        match address {
            AIRCR if value >> 16 == AIRCR_KEY && value & SYSRESETREQ != 0 => {
                self.reset_for(cores, Some(core))?;
            }
            DFSR => self.0[core].dfsr &= !value,
            DHCSR => self.write_dhcsr(cores, core, value)?,
            DCRSR => self.move_register(cores, core, value)?,
            DCRDR => self.0[core].dcrdr = value,
            DEMCR => {
                cores.log.record(DebugEvent::Demcr { core, value });
                self.0[core].demcr = value;
            }
            FP_CTRL => {
                cores.log.record(DebugEvent::FpCtrl { core, value });
                self.0[core].fpb.set_control(value);
            }
            _ if FP_COMP.contains(&address) => {
                let (comparator, index) = self.0[core].fpb.comparator(address);
                *comparator = value;
                cores.log.record(DebugEvent::FpComp { core, index, value });
            }
            _ => {}
        }
        Ok(())
    }

    /// Resets the chip, at the request of one core's debugger or else of the reset pin.
    ///
    /// A request leaves other halted cores halted, if it knows of them. probe-rs resets through each
    /// core in turn before it loads RAM, and the first must not run off into empty memory.
    fn reset_for(&mut self, cores: &mut Cores, requester: Option<usize>) -> Result<(), Fault> {
        cores.reset()?;
        for core in cores.all() {
            self.0[core].was_reset = true;
            // As on some chips, though not on all.
            self.0[core].fpb.is_enabled = false;
            if self.0[core].demcr & VC_CORERESET != 0 {
                self.halt(cores, core, VCATCH);
            } else if requester.is_none_or(|it| it == core) || !self.0[core].is_known {
                cores.resume(core);
            }
        }
        Ok(())
    }

    fn write_dhcsr(&mut self, cores: &mut Cores, core: usize, value: u32) -> Result<(), Fault> {
        cores.log.record(DebugEvent::Dhcsr { core, value });
        if value >> 16 != DHCSR_KEY {
            return Ok(());
        }
        let wanted = if value & C_DEBUGEN == 0 { 0 } else { value };
        self.0[core].control = wanted & (C_DEBUGEN | C_STEP | C_MASKINTS);
        if wanted & C_HALT != 0 {
            self.halt(cores, core, HALTED);
        } else if wanted & C_STEP != 0 && cores.is_halted(core) {
            self.step(cores, core)?;
        } else {
            cores.resume(core);
        }
        Ok(())
    }

    fn step(&mut self, cores: &mut Cores, core: usize) -> Result<(), Fault> {
        let pc = cores.stub.pc(core)?;
        if self.breakpoints(cores, core).contains(&pc) {
            self.halt(cores, core, BKPT);
            return Ok(());
        }
        self.halt(cores, core, HALTED);
        cores.step(core)
    }

    fn halt(&mut self, cores: &mut Cores, core: usize, reason: u32) {
        cores.halt(core);
        self.0[core].control |= C_DEBUGEN;
        self.0[core].dfsr |= reason;
    }

    /// Copies between DCRDR and one of the core's registers.
    fn move_register(&mut self, cores: &mut Cores, core: usize, dcrsr: u32) -> Result<(), Fault> {
        let (Registers { dcrdr, names, .. }, selector) = (&mut self.0[core], dcrsr & 0xFF);
        if !cores.is_halted(core) {
            Err(Fault::Bus)
        } else if dcrsr & REGWNR == 0 {
            *dcrdr = registers::read(&mut cores.stub, names, core, selector)?;
            Ok(())
        } else {
            registers::write(&mut cores.stub, core, selector, *dcrdr)
        }
    }
}

/// A `wfi` in an IT block is left to QEMU, which moves the block on.
fn sleep_length(stub: &mut Stub, core: usize, pc: u32) -> Result<Option<u32>, Fault> {
    const WFI: u16 = 0xBF30;
    const IT_STATE: u64 = 0x0600_FC00;
    let is_wfi = stub.read(core, pc, 1).is_ok_and(|words| words[0] as u16 == WFI);
    Ok((is_wfi && stub.read_register(core, registers::STUB_XPSR)? & IT_STATE == 0).then_some(2))
}
